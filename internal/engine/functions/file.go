package functions

import (
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		// The optimizer replaces it with a column of the scan.
		{Name: "input_file_name", Args: args(), Result: is(types.String), Positional: true,
			Eval: func(*call, []any) any { panic(fault.Declined("input_file_name outside a query")) }},
	})
}
