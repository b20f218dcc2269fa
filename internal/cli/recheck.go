package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/sparkproof/sparkproof/internal/gateway"
	"github.com/sparkproof/sparkproof/internal/report"
)

func recheckCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "recheck CASE...",
		Short:   "Run again a disagreement that --engine both has saved",
		Example: "  sparkproof recheck .sparkproof/disagreements/*.json",
		Args:    cobra.MinimumNArgs(1),
	}
	flags := addPlanFlags(command)
	command.Flags().Lookup("engine").Hidden = true
	jsonPath := command.Flags().String("json", "", "write the result as JSON to `FILE` (- is standard output)")
	command.RunE = func(command *cobra.Command, paths []string) error {
		options, err := flags.options()
		if err != nil {
			return err
		}
		if flags.engine != "" && flags.engine != gateway.Both {
			return errors.New("recheck always asks both engines")
		}
		options.Engine = gateway.Both
		tally, err := gateway.Recheck(command.Context(), options, paths)
		if err != nil {
			return err
		}
		for _, reason := range tally.Reasons {
			options.Notify("the embedded engine now leaves to Spark " + reason.Text)
		}
		err = report.Save(*jsonPath, command.OutOrStdout(), func(w io.Writer) error { return report.JSON(w, tally.Checks.Listed()) })
		return checksStatus(command, options, tally.Checks, err)
	}
	return command
}

// checksStatus shows what --engine both found, and returns the error with which the command ends.
func checksStatus(command *cobra.Command, options gateway.Options, checks gateway.Checks, err error) error {
	if options.Engine == gateway.Both {
		report.Checks(command.ErrOrStderr(), &checks)
	}
	if err == nil && checks.Disagreed > 0 {
		return statusFound
	}
	return err
}
