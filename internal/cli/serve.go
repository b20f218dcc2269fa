package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sparkproof/sparkproof/internal/gateway"
)

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the Spark Connect endpoint alone, for notebooks and IDEs",
		Long: "Run the Spark Connect endpoint until Ctrl-C. The first line of output is its\n" +
			"sc:// URL, secret included: give it to SparkSession.builder.remote or SPARK_REMOTE.",
		Args: cobra.NoArgs,
	}
	flags := addPlanFlags(command)
	port := command.Flags().Uint16("port", 0, "listen on this loopback port (default: any free one)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		options, err := flags.options()
		if err != nil {
			return err
		}
		options.Address = fmt.Sprintf("127.0.0.1:%d", *port)
		endpoint, err := gateway.Start(options)
		if err != nil {
			return err
		}
		fmt.Fprintln(command.OutOrStdout(), endpoint.URL())
		<-command.Context().Done()
		err = endpoint.Close()
		tally := endpoint.Tally()
		fmt.Fprintf(command.ErrOrStderr(), "queries: %d embedded, %d on Spark\n", tally.Embedded, tally.Spark)
		for _, reason := range tally.Reasons {
			fmt.Fprintf(command.ErrOrStderr(), "%6d  %s\n", reason.Count, reason.Text)
		}
		return checksStatus(command, options, tally.Checks, err)
	}
	return command
}
