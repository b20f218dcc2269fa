package parse

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// What text means is checked against Spark by the recorded cases. These tests
// cover what a recording cannot: wording, spans and limits.

var settings = conf.Read(nil)

func attempt(read func()) (err error) {
	defer fault.Catch(&err)
	read()
	return nil
}

func TestSyntaxErrorPointsAtTheToken(t *testing.T) {
	err := attempt(func() { Expression(settings, "a +\n\t'é' = = 2\n+ 3") })
	want := "[PARSE_SYNTAX_ERROR] = is out of place (line 2, column 8):\n 'é' = = 2\n       ^\n SQLSTATE: 42601"
	if err == nil || err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}

func TestSpans(t *testing.T) {
	text := "'é' = x /* why */ AND f(y[1]) >= -2 AS z"
	and := Expression(settings, text).GetAlias().GetExpr()
	sides := and.GetUnresolvedFunction().GetArguments()
	operands := sides[1].GetUnresolvedFunction().GetArguments()
	want := []string{"'é' = x", "f(y[1]) >= -2", "f(y[1])", "-2", "'é' = x /* why */ AND f(y[1]) >= -2"}
	for i, e := range append(append(sides, operands...), and) {
		if start, end := Span(e); text[start:end] != want[i] {
			t.Errorf("got the span %q, want %q", text[start:end], want[i])
		}
	}
}

func TestSchemaForms(t *testing.T) {
	for text, want := range map[string]string{
		"a int, `b c` array<map<string,dec(5,2)>>": "struct<a:int,b c:array<map<string,decimal(5,2)>>>",
		"a: long, b: struct<>":                     "struct<a:bigint,b:struct<>>",
		"interval day to second":                   "interval day to second",
	} {
		if got := types.FromProto(Schema(text)).String(); got != want {
			t.Errorf("Schema(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestTextPastALimitIsDeclined(t *testing.T) {
	const n = 100_000
	for name, text := range map[string]string{
		"brackets":  strings.Repeat("(", n) + "1" + strings.Repeat(")", n),
		"signs":     strings.Repeat("~", n) + "a",
		"negations": strings.Repeat("NOT ", n) + "a",
		"sums":      strings.Repeat("a + ", n) + "a",
		"fields":    strings.Repeat("a.", n) + "a",
		"lambdas":   strings.Repeat("x -> ", n) + "x",
		"types":     "a::" + strings.Repeat("array<", n),
		"subjects":  strings.Repeat("CASE ", 40) + "a" + strings.Repeat(" WHEN 1 THEN 1 WHEN 2 THEN 2 END", 40),
		"digits":    strings.Repeat("9", n),
		"exponent":  "1e999999999BD",
	} {
		var decline *fault.Decline
		if err := attempt(func() { Expression(settings, text) }); !errors.As(err, &decline) {
			t.Errorf("%s: got %.100v, want a decline", name, err)
		}
	}
}

func TestQueriesPastALimitAreDeclined(t *testing.T) {
	const n = 10_000
	for name, text := range map[string]string{
		"unions": strings.Repeat("SELECT 1 UNION ALL ", n) + "SELECT 1",
		"joins":  "SELECT 1 FROM t" + strings.Repeat(" JOIN t", n),
		"cube":   "SELECT 1 FROM t GROUP BY CUBE (a" + strings.Repeat(", a", 60) + ")",
		"sets":   "SELECT 1 FROM t GROUP BY a" + strings.Repeat(", ROLLUP (a)", 60),
	} {
		var decline *fault.Decline
		if err := attempt(func() { new(Tree).Query(settings, text) }); !errors.As(err, &decline) {
			t.Errorf("%s: got %.100v, want a decline", name, err)
		}
	}
}

func TestLongListsAreRead(t *testing.T) {
	for _, text := range []string{"a IN (" + strings.Repeat("1, ", 20_000) + "1)", strings.Repeat("a = 1 OR ", 20_000) + "b"} {
		if err := attempt(func() { Expression(settings, text) }); err != nil {
			t.Errorf("%.20s: %v", text, err)
		}
	}
}

var samples = []string{
	"CASE a WHEN 1 THEN -2.5e3 ELSE cast ( b AS decimal ( 5 , 2 ) ) END AS `c d`",
	"sum ( DISTINCT a ) FILTER ( WHERE b IS NOT NULL ) OVER ( PARTITION BY c ORDER BY d DESC ROWS BETWEEN 1 PRECEDING AND CURRENT ROW )",
	"transform ( a , ( x , i ) -> x . f [ i ] :: string ) NOT LIKE ANY ( 'a\\u00e9' , r'\\' ) /* c */ OR ! b BETWEEN 1Y AND 2BD",
	"INTERVAL - '1 2' DAY TO HOUR + INTERVAL 1 WEEK 2 DAYS < DATE '2020-01-01' - X 'ab' -- c",
	"trim ( BOTH 'a' FROM substring ( b FROM 1 FOR position ( 'x' IN c ) ) ) || extract ( year FROM timestampadd ( DAY , 1 , t . * ) )",
	"WITH w ( a ) AS ( VALUES ( 1 ) , ( 2 ) ) SELECT /*+ BROADCAST ( t ) */ DISTINCT * EXCEPT ( a ) , f ( ) OVER v FROM w t , LATERAL ( TABLE u ) WINDOW v AS ( ) LIMIT ? ;",
	"SELECT a FROM ( t NATURAL LEFT JOIN range ( 1 ) u ) LATERAL VIEW OUTER f ( a ) v AS b GROUP BY a , CUBE ( ( b , c ) , d ) HAVING a IN ( SELECT :n ) ORDER BY 1",
	"( SELECT * FROM t PIVOT ( f ( a ) FOR b IN ( 1 x ) ) UNPIVOT ( v FOR k IN ( x y ) ) ) EXCEPT ALL SELECT 1 FROM IDENTIFIER ( 't' ) WHERE EXISTS ( SELECT 1 )",
	"a struct < b : array < int > NOT NULL COMMENT 'c' > , d interval year to month , e map < string , varchar ( 3 ) >",
}

func TestDamagedTextIsNeverABug(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pool := append(strings.Fields(strings.Join(samples, " ")), "'", "`", `\`, "/*", "?", "\xff", ".5", "1e", "")
	for range 10_000 {
		words := strings.Fields(samples[random.IntN(len(samples))])
		for range random.IntN(4) {
			words[random.IntN(len(words))] = pool[random.IntN(len(pool))]
		}
		text := strings.Join(words, choose(random.IntN(10) == 0, "", " "))
		if random.IntN(3) == 0 {
			text = text[:random.IntN(len(text))]
		}
		for _, read := range []func(){
			func() { Expression(settings, text) }, func() { Schema(text) }, func() { Identifier(text) },
			func() { new(Tree).Query(settings, Substitute(text, map[string]string{"n": "-1"}, []string{"2"})) },
		} {
			if bug, ok := errors.AsType[*fault.Bug](attempt(read)); ok {
				t.Fatalf("%q: %v\n%s", text, bug, bug.Stack)
			}
		}
	}
}
