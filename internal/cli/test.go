package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sparkproof/sparkproof/internal/report"
	"github.com/sparkproof/sparkproof/internal/test/suite"
)

func testCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "test [PATH...] [pytest's flags] | test -- COMMAND...",
		Short: "Run PySpark tests, unedited, without waiting for Spark",
		Long: "Run pytest, or any other command, with its Spark queries answered by the embedded\n" +
			"engine where that gives exactly Spark's answer, and by real Spark otherwise.\n" +
			"Arguments that are not listed below go to pytest.",
		Example: "  sparkproof test\n" +
			"  sparkproof test tests/test_orders.py -k refund -x\n" +
			"  sparkproof test -- python -m unittest",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
	}
	flags := addPlanFlags(command)
	jsonPath := command.Flags().String("json", "", "write the result as JSON to `FILE` (- is standard output)")
	junitPath := command.Flags().String("junit", "", "write the verdicts as JUnit XML to `FILE`")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		options := suite.Options{Stdin: command.InOrStdin(), Stdout: command.OutOrStdout(), Stderr: command.ErrOrStderr()}
		if options.Pytest, options.Command, err = parseSuite(command.Flags(), args); err != nil {
			return command.FlagErrorFunc()(command, err)
		}
		if help, _ := command.Flags().GetBool("help"); help {
			return command.Help()
		}
		if options.Gateway, err = flags.options(); err != nil {
			return err
		}
		// The test runner is likely to be in the middle of a line.
		options.Gateway.Notify = func(text string) { fmt.Fprintln(command.ErrOrStderr(), "\nsparkproof:", text) }
		if *jsonPath == "-" || *junitPath == "-" {
			options.Stdout = options.Stderr // so that the report can be piped
		}
		result, err := suite.Run(command.Context(), options)
		if err != nil {
			return err
		}
		report.Summary(command.ErrOrStderr(), &result)
		err = errors.Join(
			report.Save(*jsonPath, command.OutOrStdout(), func(w io.Writer) error { return report.JSON(w, result) }),
			report.Save(*junitPath, command.OutOrStdout(), func(w io.Writer) error { return report.JUnit(w, &result) }),
		)
		switch {
		case err != nil:
			return err
		case !result.Complete():
			return statusCannot
		case result.ExitStatus != 0 || result.Checks != nil && result.Checks.Disagreed > 0:
			return statusFound
		}
		return nil
	}
	return command
}

// parseSuite sets our own flags, and returns the other arguments, which are
// pytest's, and the command that follows "--".
func parseSuite(flags *pflag.FlagSet, args []string) (pytest, command []string, err error) {
	end := slices.Index(args, "--")
	if end >= 0 {
		args, command = args[:end], args[end+1:]
	}
	var ours []string
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		name, long := strings.CutPrefix(name, "--")
		flag := flags.Lookup(name)
		switch {
		case args[i] == "-h":
			ours = append(ours, args[i])
		case !long || flag == nil:
			pytest = append(pytest, args[i])
		case !hasValue && flag.NoOptDefVal == "" && i+1 < len(args):
			ours = append(ours, args[i], args[i+1])
			i++
		default:
			ours = append(ours, args[i])
		}
	}
	switch {
	case end >= 0 && len(command) == 0:
		return nil, nil, errors.New("no command follows --")
	case end >= 0 && len(pytest) > 0:
		return nil, nil, errors.New(pytest[0] + " is not a flag of sparkproof's; a command's own arguments go after it")
	}
	return pytest, command, flags.Parse(ours)
}
