package cli

import (
	"slices"
	"strings"
	"testing"
)

func TestParseSuite(t *testing.T) {
	for _, test := range []struct{ args, pytest, command, json string }{
		{args: "tests -k a --json out -x --junitxml=j --engine=spark", pytest: "tests -k a -x --junitxml=j", json: "out"},
		{args: "--json - -- pytest --json theirs --", command: "pytest --json theirs --", json: "-"},
		{args: "json --json-report", pytest: "json --json-report"},
	} {
		flags := testCommand().Flags()
		pytest, command, err := parseSuite(flags, strings.Fields(test.args))
		json, _ := flags.GetString("json")
		if err != nil || json != test.json ||
			!slices.Equal(pytest, strings.Fields(test.pytest)) || !slices.Equal(command, strings.Fields(test.command)) {
			t.Errorf("%s: got pytest %q, command %q, --json %q, error %v", test.args, pytest, command, json, err)
		}
	}
	for _, args := range []string{"--", "-x -- pytest", "--json", "--engine fast"} {
		if _, _, err := parseSuite(testCommand().Flags(), strings.Fields(args)); err == nil {
			t.Errorf("%s: no error", args)
		}
	}
}
