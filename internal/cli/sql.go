package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sparkproof/sparkproof/internal/data/query"
	"github.com/sparkproof/sparkproof/internal/gateway"
	"github.com/sparkproof/sparkproof/internal/report"
)

const shownRows = 100

func sqlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sql [QUERY]",
		Short: "Look at files and tables with Spark SQL",
		Long: "Run Spark SQL: the statements given, or else those on standard input, or at a\n" +
			"prompt on a terminal. A file, folder or glob in quotes can stand for a table.",
		Example: "  sparkproof sql \"SELECT country, sum(total) FROM 'orders.csv' GROUP BY country\"\n" +
			"  sparkproof sql --schema \"TABLE 'out/orders'\"\n" +
			"  sparkproof sql --view orders=out/orders < report.sql",
		Args: cobra.MaximumNArgs(1),
	}
	var options query.Options
	plans, flags := addPlanFlags(command), command.Flags()
	flags.StringArrayVar(&options.Views, "view", nil, "give a file or folder a name, as `NAME=PATH` (repeatable)")
	flags.BoolVar(&options.Schema, "schema", false, "show each query's schema, and do not run it")
	flags.BoolVar(&options.Explain, "explain", false, "show each query's plan, and do not run it")
	flags.Var(&options.Sample, "sample", "take random rows of each query: a number (100) or a share (0.1, 10%)")
	seed := flags.Int64("seed", 0, "make --sample repeatable")
	limit := flags.Uint32("limit", 0, "give at most `N` rows; 0 is all (default 100, and all with --json)")
	level := flags.String("log-level", "warn", "what goes to standard error: error, warn, info or debug")
	jsonPath := flags.String("json", "", "write the last statement's result as JSON to `FILE` (- is standard output)")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if options.Gateway, err = plans.options(); err != nil {
			return err
		}
		if options.Log, err = query.NewLog(command.ErrOrStderr(), *level); err != nil {
			return err
		}
		if options.Values, options.Limit = *jsonPath != "", int(*limit); !flags.Changed("limit") && !options.Values {
			options.Limit = shownRows
		}
		if flags.Changed("seed") {
			options.Seed = seed
		}
		interactive := len(args) == 0 && term.IsTerminal(int(os.Stdin.Fd()))
		if interactive && options.Values {
			return errors.New("--json needs a query, as an argument or on standard input")
		}
		input := ""
		if len(args) == 1 && args[0] != "-" {
			input = args[0]
		} else if !interactive {
			if input, err = readInput(command); err != nil {
				return err
			}
		}

		session, err := query.Open(command.Context(), options)
		if err != nil {
			return err
		}
		out, last := command.OutOrStdout(), &query.Result{}
		show := func(result *query.Result) (err error) {
			if last = result; !options.Values {
				_, err = fmt.Fprint(out, query.Printable(result.Text))
			}
			return err
		}
		if interactive {
			err = session.Prompt(command.Context(), os.Stdin, command.ErrOrStderr(), show)
		} else {
			err = session.Run(command.Context(), input, show)
		}
		if options.Gateway.Engine == gateway.Both {
			last.Checks = session.Checks().Listed()
		}
		if err = errors.Join(err, session.Close()); err == nil {
			err = report.Save(*jsonPath, out, func(w io.Writer) error { return report.JSON(w, last) })
		}
		return checksStatus(command, options.Gateway, session.Checks(), err)
	}
	return command
}

// readInput returns standard input as text, unless Ctrl-C comes first.
func readInput(command *cobra.Command) (string, error) {
	var text []byte
	read := make(chan error, 1)
	go func() {
		var err error
		text, err = io.ReadAll(transform.NewReader(command.InOrStdin(), unicode.BOMOverride(transform.Nop)))
		read <- err
	}()
	select {
	case err := <-read:
		return string(text), err
	case <-command.Context().Done():
		return "", errors.New("interrupted")
	}
}
