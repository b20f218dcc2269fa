package functions

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	picked := all(exact(anyType, withDefault(types.Boolean, false)), constant(1))
	declare([]function{
		{Name: "count", Args: args(anyType, repeated(anyType)), Result: is(types.Long), Null: never,
			Aggregate: &expr.Aggregate{New: func(*call) expr.Accumulator { return new(counter) }}},

		{Name: "first", Aliases: []string{"first_value", "any_value"}, Args: picked, Result: likeArg(0), Null: always,
			Display: displayPick, Aggregate: picking(false)},
		{Name: "last", Aliases: []string{"last_value"}, Args: picked, Result: likeArg(0), Null: always,
			Display: displayPick, Aggregate: picking(true)},

		{Name: "max", Args: all(args(anyType), orderable), Result: likeArg(0), Null: always, Aggregate: extremum(1)},
		{Name: "min", Args: all(args(anyType), orderable), Result: likeArg(0), Null: always, Aggregate: extremum(-1)},
	})
}

// bufferOfArgs is the buffer of a function that keeps values of its arguments.
func bufferOfArgs(c *call) expr.Buffer {
	if slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool {
		return arg.Type.IsNested() || arg.Type == types.String || arg.Type == types.Binary
	}) {
		return expr.VariableBuffer
	}
	return expr.FixedBuffer
}

type counter int64

func (n *counter) Add(args types.Row) {
	if !slices.ContainsFunc(args, isNull) {
		*n++
	}
}

func (n *counter) Merge(other expr.Accumulator) { *n += *other.(*counter) }

func (n *counter) Result() any { return int64(*n) }

func isNull(value any) bool { return value == nil }

// keeper holds one of the values that it is given.
type keeper struct {
	value     any
	has       bool
	skipNulls bool
	replaces  func(kept, next any) bool
}

func (k *keeper) Add(args types.Row) {
	if next := args[0]; (next != nil || !k.skipNulls) && (!k.has || k.replaces(k.value, next)) {
		k.value, k.has = next, true
	}
}

func (k *keeper) Merge(other expr.Accumulator) {
	if other := other.(*keeper); other.has {
		k.Add(types.Row{other.value})
	}
}

func (k *keeper) Result() any { return k.value }

// keeping is an aggregate that keeps one value. It is steady if every value
// that could be the one is the same.
func keeping(newKeeper func(*call) *keeper, rivals func(kept, other any) bool) *expr.Aggregate {
	return &expr.Aggregate{
		New:    func(c *call) expr.Accumulator { return newKeeper(c) },
		Buffer: bufferOfArgs,
		Steady: func(c *call, rows []types.Row) bool {
			k := newKeeper(c)
			for _, row := range rows {
				k.Add(row)
			}
			return !slices.ContainsFunc(rows, func(row types.Row) bool {
				return (row[0] != nil || !k.skipNulls) && rivals(k.value, row[0]) && !types.Identical(k.value, row[0])
			})
		},
	}
}

func picking(last bool) *expr.Aggregate {
	replaces := func(_, _ any) bool { return last }
	return keeping(func(c *call) *keeper {
		skipNulls, ok := c.Args[1].Fold().(bool)
		if !ok {
			panic(fault.Declined("the function %s with a NULL option", c.Name))
		}
		return &keeper{skipNulls: skipNulls, replaces: replaces}
	}, func(_, _ any) bool { return true })
}

func displayPick(c *call) string {
	shown := c.WithArgs(c.Args[0])
	return shownAs(c.Name)(shown)
}

func extremum(sign int) *expr.Aggregate {
	replaces := func(kept, next any) bool { return types.Compare(next, kept)*sign > 0 }
	return keeping(func(*call) *keeper { return &keeper{skipNulls: true, replaces: replaces} },
		func(kept, other any) bool { return types.Compare(kept, other) == 0 })
}
