package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparkproof/sparkproof/internal/gateway"
	"github.com/sparkproof/sparkproof/internal/spark"
)

func sparkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "spark",
		Short: "Start, list or stop the warm local Spark",
		Long:  "Local Spark starts when a plan first needs it, stays warm between runs, and\nleaves after 15 idle minutes.",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(sparkStartCommand(), sparkStatusCommand(), &cobra.Command{
		Use:   "stop",
		Short: "Stop every local Spark that sparkproof started for you",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			stopped, err := spark.Stop()
			if stopped == 0 {
				fmt.Fprintln(command.OutOrStdout(), "Spark is not running.")
			} else {
				fmt.Fprintf(command.OutOrStdout(), "Stopped %d.\n", stopped)
			}
			return err
		},
	})
	return command
}

func sparkStartCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "start",
		Short: "Start Spark ahead of need, as local[2] unless --conf spark.master says otherwise",
		Args:  cobra.NoArgs,
	}
	flags := &planFlags{command: command}
	flags.addConf()
	report := addSparkReport(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		options, err := flags.options()
		if err == nil {
			err = gateway.Warm(command.Context(), options)
		}
		if err != nil {
			return err
		}
		return report()
	}
	return command
}

func sparkStatusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "List the local Sparks that are running", Args: cobra.NoArgs}
	report := addSparkReport(command)
	command.RunE = func(*cobra.Command, []string) error { return report() }
	return command
}

// addSparkReport adds --json, and returns the function that lists the JVMs.
func addSparkReport(command *cobra.Command) func() error {
	path := command.Flags().String("json", "", "write the list as JSON to `FILE` (- is standard output)")
	return func() error {
		running, err := spark.Running()
		if err != nil {
			return err
		}
		if *path != "" {
			data, err := json.MarshalIndent(map[string]any{"running": running}, "", "  ")
			if err != nil {
				return err
			}
			if *path == "-" {
				_, err = fmt.Fprintf(command.OutOrStdout(), "%s\n", data)
				return err
			}
			if err := os.WriteFile(*path, append(data, '\n'), 0o666); err != nil {
				return err
			}
		}
		return printSparks(command.OutOrStdout(), running)
	}
}

func printSparks(out io.Writer, running []spark.Status) error {
	if len(running) == 0 {
		_, err := fmt.Fprintln(out, "Spark is not running. It starts when needed, or with `sparkproof spark start`.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PID\tSPARK\tMASTER\tSTATE\tLAST USED\tLOG")
	for _, jvm := range running {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%v ago\t%s\n", jvm.PID, jvm.Version, jvm.Master, jvm.State, time.Since(jvm.Used).Round(time.Second), jvm.Log)
	}
	return table.Flush()
}
