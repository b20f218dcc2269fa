package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sparkproof/sparkproof/internal/gateway"
)

// planFlags are the flags of every command that runs plans.
type planFlags struct {
	command *cobra.Command
	engine  gateway.Engine
	remote  string
	conf    []string
}

// addPlanFlags gives a command --engine, --remote and --conf.
func addPlanFlags(command *cobra.Command) *planFlags {
	f := &planFlags{command: command}
	flags := command.Flags()
	flags.Var(&f.engine, "engine", "who answers: auto (default), embedded, spark, or both, which checks one against the other")
	flags.StringVar(&f.remote, "remote", "", "hand over to the cluster at this sc:// `URL`, not to local Spark")
	f.addConf()
	return f
}

func (f *planFlags) addConf() {
	f.command.Flags().StringArrayVar(&f.conf, "conf", nil, "a Spark setting for every session, as `KEY=VALUE` (repeatable)")
}

// options lays the flags over the project's defaults. Progress goes to the
// command's standard error.
func (f *planFlags) options() (gateway.Options, error) {
	defaults, err := loadProject(".")
	if err != nil {
		return gateway.Options{}, err
	}
	options := gateway.Options{
		Engine: cmp.Or(f.engine, defaults.engine, gateway.Auto),
		Remote: defaults.remote,
		Conf:   defaults.conf,
		Notify: func(text string) { fmt.Fprintln(f.command.ErrOrStderr(), "sparkproof:", text) },
	}
	if f.command.Flags().Changed("remote") {
		options.Remote = f.remote
	}
	for _, pair := range f.conf {
		key, value, ok := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return options, fmt.Errorf("--conf %q is not KEY=VALUE", pair)
		}
		options.Conf[key] = value
	}
	return options, nil
}
