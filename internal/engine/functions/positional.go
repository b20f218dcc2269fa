package functions

import (
	encoding "encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/google/uuid"
	"gonum.org/v1/gonum/mathext/prng"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/javamath"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "spark_partition_id", Args: args(), Result: is(types.Integer), Display: displayUpper, Positional: true,
			Compile: func(_ *call, compiler *expr.Compiler) expr.Evaluator {
				partition := int64(compiler.Partition)
				return func(types.Row) any { return partition }
			}},
		{Name: "monotonically_increasing_id", Args: args(), Result: is(types.Long), Positional: true,
			Compile: func(_ *call, compiler *expr.Compiler) expr.Evaluator {
				last := int64(compiler.Partition)<<33 - 1
				return func(types.Row) any { last++; return last }
			}},

		{Name: "rand", Aliases: []string{"random"}, Args: seededArgs(), Result: is(types.Double), Null: never, Display: shownAs("rand"),
			Positional: true, Compile: drawing(func(_ *call, seed int64) func() float64 { return NewRandom(seed).Float })},
		{Name: "randn", Args: seededArgs(), Result: is(types.Double), Null: never, Positional: true, Compile: drawing(gaussians)},
		{Name: "uuid", Args: seededArgs(), Result: is(types.String), Null: never, Display: func(*call) string { return "uuid()" },
			Positional: true, Compile: drawing(uuids)},
		{Name: "randstr", Args: seededArgs(integral), Result: is(types.String), Null: never, Positional: true, Compile: drawing(randomStrings)},
		{Name: "uniform", Args: seededArgs(numeric, numeric), Rewrite: rewriteUniform},
	})
}

// seededArgs is a signature of constants and then an optional seed, which it keeps as the call's Option.
func seededArgs(params ...param) func(*call) {
	return func(c *call) {
		spread(c, append(slices.Clip(params), optional(anyType)))
		if len(c.Args) == len(params) && c.Settings.Classic {
			// A classic DataFrame keeps its seed from one action to the next, while each of our requests would draw its own.
			panic(fault.Declined("the function %s in SQL without a seed", c.Name))
		}
		c.Option = rand.Int64()
		for i, arg := range c.Args {
			switch {
			case !arg.Foldable() || arg.Fold() == nil:
				panic(fault.Declined("the function %s when argument %d is NULL or not a constant", c.Name, i+1))
			case i < len(params) && accepts(params[i], arg.Type):
			case i == len(params) && arg.Kind == expr.LiteralKind && (arg.Type == types.Integer || arg.Type == types.Long):
				c.Option = arg.Value
			default:
				panic(declineTypes(c))
			}
		}
	}
}

// drawing compiles a function that draws from a generator of its own in each partition.
func drawing[T any](start func(c *call, seed int64) func() T) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		draw := start(c, c.Option.(int64)+int64(compiler.Partition))
		return func(types.Row) any { return draw() }
	}
}

// gaussians draws by the polar method, which yields two at a time.
func gaussians(_ *call, seed int64) func() float64 {
	random, spare, hasSpare := NewRandom(seed), 0.0, false
	return func() float64 {
		if hasSpare = !hasSpare; !hasSpare {
			return spare
		}
		for {
			x, y := 2*random.Float()-1, 2*random.Float()-1
			if s := float64(x*x) + float64(y*y); s > 0 && s < 1 {
				scale := math.Sqrt(-2 * javamath.Log(s) / s)
				spare = y * scale
				return x * scale
			}
		}
	}
}

func uuids(_ *call, seed int64) func() string {
	twister := prng.NewMT19937()
	twister.SeedFromKeys([]uint32{uint32(seed >> 32), uint32(seed)})
	return func() string {
		var id uuid.UUID
		for i := 0; i < len(id); i += 4 {
			encoding.BigEndian.PutUint32(id[i:], twister.Uint32())
		}
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4, and the standard variant
		return id.String()
	}
}

func randomStrings(c *call, seed int64) func() string {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	random, length := NewRandom(seed), c.Args[0].Fold().(int64)
	if length < 0 {
		panic(fault.Declined("the function randstr with a negative length"))
	}
	checkLength(length)
	return func() string {
		text := make([]byte, length)
		for i := range text {
			n := int(int32(random.next(32))) % len(alphabet)
			text[i] = alphabet[max(n, -n)]
		}
		return string(text)
	}
}

func rewriteUniform(c *call) *expr.Expr {
	a, b := c.Args[0].Type, c.Args[1].Type
	if a.IsDecimal() || b.IsDecimal() {
		panic(declineTypes(c))
	}
	low, high := Coerce(c.Settings, c.Args[0], types.Double), Coerce(c.Settings, c.Args[1], types.Double)
	offset := sibling(c, "*", sibling(c, "-", high, low), sibling(c, "rand", c.Args[2:]...))
	result := *Coerce(c.Settings, sibling(c, "+", low, offset), tightest(false)(a, b))
	result.Nullable = false
	return &result
}
