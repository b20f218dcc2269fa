package query

import (
	"os"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for input, want := range map[string]string{
		"a; b ;;":                  "a|b ",
		`a ';' "\";" r'\'; b`:      `a ';' "\";" r'\'|b`,
		"a /* /* ; */ ; */ b; `;`": "a /* /* ; */ ; */ b|`;`",
		"a -- ;\r\n; 'b;":          "a -- ;\r\n|'b;",
		"BEGIN IF a THEN b; END IF; SELECT CASE c END; END; d": "BEGIN IF a THEN b; END IF; SELECT CASE c END; END;|d",
	} {
		var got []string
		for _, s := range split(input) {
			got = append(got, s.text())
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q", input, got)
		}
	}
}

func TestAChangeIsNoQuery(t *testing.T) {
	for input, want := range map[string]bool{
		"with t as (select 1) select update from t":    true,
		"WITH t AS (SELECT 1) INSERT INTO u TABLE t":   false,
		"WITH t AS (SELECT 1) DELETE FROM u":           false,
		"FROM t INSERT OVERWRITE DIRECTORY 'd' SELECT": false,
	} {
		if split(input)[0].isQuery() != want {
			t.Errorf("%s: want %t", input, want)
		}
	}
}

func TestHistoryOutlivesASessionButForSecrets(t *testing.T) {
	t.Setenv("SPARKPROOF_HOME", t.TempDir())
	first := loadHistory()
	first.keep(split("SELECT 1 -- one\n  + 2; SET fs.s3a.secret.key=hunter2;"))
	later := loadHistory()
	if first.Len() != 2 || later.Len() != 1 || later.At(0) != "SELECT 1 + 2;" {
		t.Errorf("got %q, then %q", first.entries, later.entries)
	}
	if info, err := os.Stat(later.path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
