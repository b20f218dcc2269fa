// Sparkproof makes Apache Spark pipelines quick to test and debug.
package main

import (
	"os"

	"github.com/sparkproof/sparkproof/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
