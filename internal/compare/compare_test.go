package compare

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

type row = types.Row

func table(schema string, rows ...row) Table {
	return Table{types.FromProto(parse.Columns(schema)), rows}
}

// column returns a table of one column, x.
func column(t string, values ...any) Table {
	result := table("x " + t)
	for _, value := range values {
		if n, ok := value.(int); ok {
			value = int64(n)
		}
		result.Rows = append(result.Rows, row{value})
	}
	return result
}

func entries(keys string, values ...any) types.Map {
	m := types.Map{Values: values}
	for _, key := range keys {
		m.Keys = append(m.Keys, string(key))
	}
	return m
}

func TestTables(t *testing.T) {
	const lone = "expected row 1 is missing, and actual row 1 is extra:\n  "
	nan, inf, exact := math.NaN(), math.Inf(1), decimal.RequireFromString
	within := func(x float64) Options { return Options{Tolerance: Tolerance{Absolute: x}} }
	keyed, kv := Options{Key: []string{"k"}}, "k string, v double"
	wide := "k string, s struct<a:double, b:array<struct<c:double, d:string>>, m:map<string,double>>"
	for name, test := range map[string]struct {
		expected, actual Table
		options          Options
		want             string
	}{
		"NaN is not near a number": {column("double", nan), column("double", 2.0), within(1e300), lone + "x: expected NaN, got 2"},
		"nor a number near NaN":    {column("double", 2.0), column("double", nan), within(1e300), lone + "x: expected 2, got NaN"},
		"infinities differ":        {column("double", inf), column("double", -inf), Options{Tolerance: Tolerance{Relative: 5}}, lone + "x: expected +Inf, got -Inf"},
		"NaN equals NaN":           {column("double", nan, inf, nil), column("double", nil, inf, types.NaN), within(1), ""},
		"NaN in an array":          {column("array<double>", row{nan}), column("array<double>", row{types.NaN}), Options{}, ""},
		"zeros":                    {column("double", 0.0), column("double", math.Copysign(0, -1)), Options{}, ""},
		"signed zeros":             {column("double", 0.0), column("double", math.Copysign(0, -1)), Options{SignedZeros: true}, lone + "x: expected 0, got -0"},
		"map order":                {column("map<string,double>", entries("ab", 1.0, 2.0)), column("map<string,double>", entries("ba", 2.0, 1.0)), Options{}, ""},
		"map order in a struct": {
			column("struct<m:map<string,double>>", nil, row{entries("ab", 1.0, 2.0)}),
			column("struct<m:map<string,double>>", row{entries("ba", 2.5, 1.0)}, nil), within(0.5), "",
		},
		"inner nullability ignored": {column("array<struct<a:int not null>>"), column("array<struct<a:int>>"), Options{}, ""},
		"inner nullability": {
			column("array<struct<a:int not null>>"), column("array<struct<a:int>>"), Options{Nullability: true},
			"nullability of x.element.a: expected not null; got nullable",
		},
		"metadata ignored": {column("int comment 'a'"), column("int"), Options{}, ""},
		"metadata":         {column("int comment 'a'"), column("int"), Options{Metadata: true}, `metadata of x: expected {"comment":"a"}; got {}`},
		"repeated key":     {table(kv, row{"k", 5.0}, row{"k", 6.0}), table(kv, row{"k", 6.0}, row{"k", 5.0}), keyed, ""},
		"NULL key": {
			table(kv, row{nil, 5.0}), table(kv, row{nil, 6.0}), keyed,
			"changed (k=NULL):\n  v: expected 5, got 6\nchanged rows by column: v 1",
		},
		"no key in common": {table(kv, row{"a", 5.0}), table(kv, row{"b", 5.0}), keyed, "missing row 1: (k=\"a\", v=5)\nextra row 1: (k=\"b\", v=5)"},
		"keys are exact": {
			column("double", 1.0), column("double", 1.5), Options{Key: []string{"x"}, Tolerance: Tolerance{Absolute: 1}},
			"missing row 1: (x=1)\nextra row 1: (x=1.5)",
		},
		"the most alike of a repeated key": {
			table(kv+", w double", row{"k", 1.0, 1.0}), table(kv+", w double", row{"k", 2.0, 2.0}, row{"k", 1.0, 3.0}), keyed,
			"extra row 1: (k=\"k\", v=2, w=2)\nchanged (k=\"k\"):\n  w: expected 1, got 3\nchanged rows by column: w 1",
		},
		"only the changed leaves": {
			table(wide, row{"k", row{1.0, row{row{1.0, "p"}, row{2.0, "q"}}, entries("ab", 1.0, 2.0)}}),
			table(wide, row{"k", row{1.0, row{row{1.0, "p"}, row{2.0, "q "}}, entries("cb", 1.0, 2.0)}}), keyed,
			"changed (k=\"k\"):\n  s.b[1].d: expected \"q\", got \"q \"\n  s.m[\"a\"]: expected 1, got nothing\n  s.m[\"c\"]: expected nothing, got 1\nchanged rows by column: s 1",
		},
		"duplicates count":    {column("int", 1, 1, 2), column("int", 1, 2), Options{}, "missing row 2: (x=1)"},
		"limit":               {column("int"), column("int", 1, 2, 3, 4, 5), Options{}, "extra row 1: (x=1)\nextra row 2: (x=2)\nextra row 3: (x=3)\nand 2 more extra rows"},
		"order":               {column("int", 0, 1, 2), column("int", 0, 2, 1), Options{Ordered: true}, "the order differs from row 2: expected (x=1), got (x=2)"},
		"a true matching":     {column("int", 2, 1), column("int", 2, 3), within(1), ""},
		"big integers":        {column("bigint", math.MaxInt64), column("bigint", math.MaxInt64-2), within(1), lone + "x: expected 9223372036854775807, got 9223372036854775805"},
		"exact decimal slack": {column("decimal(3,1)", exact("0.7")), column("decimal(3,1)", exact("0.8")), within(0.1), ""},
		"relative":            {column("double", 1000.0, 1.0), column("double", 1009.0, 1.1), Options{Tolerance: Tolerance{Relative: 0.01}}, "expected row 2 is missing, and actual row 2 is extra:\n  x: expected 1, got 1.1"},
		"by column": {
			table("a double, b double", row{1.0, 1.0}), table("a double, b double", row{1.5, 1.5}),
			Options{Tolerance: Tolerance{Absolute: 1}, Tolerances: map[string]Tolerance{"b": {}}}, lone + "b: expected 1, got 1.5",
		},
		"timestamps":            {column("timestamp", 0), column("timestamp", 1_000_000), Options{Tolerance: Tolerance{Time: time.Second}}, ""},
		"dates are not numbers": {column("date", 0), column("date", 1), within(5), lone + "x: expected 1970-01-01, got 1970-01-02"},
		"columns by name": {
			table("a double, b string, c int", row{1.0, "x", nil}), table("d int, b string, a double", row{nil, "x", 1.0}), Options{},
			"missing column c (int)\nextra column d (int)\norder of columns: expected a, b; got b, a",
		},
		"repeated names":   {table("a double, a double", row{1.0, 2.0}), table("a double, a double", row{1.0, 3.0}), Options{}, lone + "a: expected 2, got 3"},
		"kinds of number":  {column("int", 1, 2), column("double", 2.0, 1.0), Options{}, "type of x: expected int; got double"},
		"007 is not 7":     {column("string", "007"), column("int", 7), Options{}, "type of x: expected string; got int\n" + lone + `x: expected "007" (string), got 7 (int)`},
		"a column of void": {column("void", nil), column("array<int>", nil), Options{}, "type of x: expected void; got array<int>"},
		"ignored": {
			table("s struct<a:double, b:double>, at int", row{row{1.0, 2.0}, nil}), table("s struct<a:double, b:string>", row{row{1.0, "x"}}),
			Options{Ignore: []string{"at", "s.b"}}, "",
		},
	} {
		result, err := Tables(test.expected, test.actual, test.options)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := strings.Join(Lines(result, 3), "\n"); got != test.want || result.Equal() != (got == "") {
			t.Errorf("%s: equal is %t, and got\n%s\nwant\n%s", name, result.Equal(), got, test.want)
		}
	}
}

func TestOptionsThatDoNotFit(t *testing.T) {
	for want, options := range map[string]Options{
		`column "y"`:       {Ignore: []string{"y"}},
		`column "X"`:       {Tolerances: map[string]Tolerance{"X": {}}},
		"one whole column": {Key: []string{"x"}, Ignore: []string{"x"}},
		"not negative":     {Tolerance: Tolerance{Absolute: math.NaN()}},
	} {
		if _, err := Tables(column("int"), column("int"), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
