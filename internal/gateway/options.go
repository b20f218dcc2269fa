package gateway

import (
	"fmt"
	"slices"
)

// Engine says who answers plans. It is a pflag.Value.
type Engine string

// The choices of engine.
const (
	Auto     Engine = "auto"     // the embedded engine, and Spark for what it declines
	Embedded Engine = "embedded" // a decline is an error
	Spark    Engine = "spark"    // real Spark answers every plan
	Both     Engine = "both"     // as Auto, and what the engine answers is checked against Spark
)

func (e *Engine) String() string { return string(*e) }

// Type names the flag's value in help text.
func (e *Engine) Type() string { return "ENGINE" }

// Set chooses an engine by name.
func (e *Engine) Set(name string) error {
	if !slices.Contains([]Engine{Auto, Embedded, Spark, Both}, Engine(name)) {
		return fmt.Errorf("%q is not auto, embedded, spark or both", name)
	}
	*e = Engine(name)
	return nil
}

// Options configure a gateway. The zero value is ready to use.
type Options struct {
	Engine  Engine
	Remote  string            // sc:// URL of a cluster that stands in for local Spark
	Conf    map[string]string // the defaults of every session
	Python  string            // interpreter whose pyspark is used, unless a session names its own
	Address string            // loopback; default 127.0.0.1:0
	Notify  func(string)      // progress for the user, such as "starting Spark for the function soundex"

	rechecking bool // disagreements are saved already
}
