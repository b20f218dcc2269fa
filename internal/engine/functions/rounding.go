package functions

import (
	"math"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	scaled := all(args(numeric, withDefault(types.Integer, int64(0))), checkScale)
	declare([]function{
		{Name: "round", Args: scaled, Result: roundedType, Null: always, Compile: rounding(types.Decimal.Round, nil)},
		{Name: "bround", Args: scaled, Result: roundedType, Null: always, Compile: rounding(types.Decimal.RoundBank, nil)},
		{Name: "floor", Args: directedArgs, Result: directedType, Null: always, Display: displayDirected, NullIntolerant: true,
			Compile: rounding(types.Decimal.RoundFloor, math.Floor)},
		{Name: "ceil", Aliases: []string{"ceiling"}, Args: directedArgs, Result: directedType, Null: always, Display: displayDirected,
			NullIntolerant: true, Compile: rounding(types.Decimal.RoundCeil, math.Ceil)},
	})
}

// requireFoldable raises Spark's error for an argument that must be a constant.
func requireFoldable(c *call, i int, role string) {
	if !c.Args[i].Foldable() {
		panic(mismatch("NON_FOLDABLE_INPUT", "The %s of %s must be a constant, which %s is not.", role, c.Name, Text(c.Args[i])))
	}
}

func checkScale(c *call) {
	const maxScale = 1000
	requireFoldable(c, 1, "scale")
	if scale := scaleOf(c); scale > maxScale || scale < -maxScale {
		panic(fault.Declined("the function %s with a scale beyond %d", c.Name, maxScale))
	}
}

// scaleOf returns how many digits after the point a call keeps.
func scaleOf(c *call) int {
	if len(c.Args) == 1 {
		return 0
	}
	scale, _ := c.Args[1].Fold().(int64)
	return int(scale)
}

// directedArgs is the signature of floor and ceil, which round a decimal if they are given a scale.
func directedArgs(c *call) {
	if len(c.Args) != 2 {
		args(oneOf(types.Double, anyDecimal, types.Long))(c)
		return
	}
	if scale := c.Args[1]; scale.Type != types.Integer || !scale.Foldable() || scale.Fold() == nil {
		panic(fault.Declined("the function %s with a scale that is not a constant int", c.Name))
	}
	all(args(anyDecimal, types.Integer), checkScale)(c)
}

func displayDirected(c *call) string {
	if len(c.Args) == 1 && c.Name != "ceiling" {
		return displayUpper(c)
	}
	return shownAs(c.Name)(c)
}

func directedType(c *call) *types.Type {
	switch t := c.Args[0].Type; {
	case !t.IsDecimal():
		return types.Long
	case len(c.Args) == 1 && t.Scale == 0:
		return t
	}
	return roundedType(c)
}

func roundedType(c *call) *types.Type {
	t, scale := c.Args[0].Type, scaleOf(c)
	if !t.IsDecimal() {
		return t
	}
	kept := min(max(scale, 0), t.Scale)
	return boundedDecimal(max(wholeDigits(t), -scale)+1+kept, kept)
}

// rounding compiles a rounding to a scale. If toWhole is given, it turns doubles into bigints.
func rounding(round func(types.Decimal, int32) types.Decimal, toWhole func(float64) float64) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		if len(c.Args) == 2 && c.Args[1].Fold() == nil {
			return func(types.Row) any { return nil }
		}
		scale := scaleOf(c)
		toScale := func(d types.Decimal) types.Decimal { return round(d, int32(scale)) }
		return compiler.Strict(c, func(v []any) any {
			switch value := v[0].(type) {
			case int64:
				if scale >= 0 {
					return value
				}
				n, fits := toIntegral(toScale(decimal.NewFromInt(value)), c.Type, LegacyCast)
				if !fits && c.Settings.ANSI {
					panic(arithmeticOverflow.New("Rounding %d overflows %s.", value, c.Type))
				}
				return n
			case float64:
				switch {
				case toWhole != nil:
					return doubleToLong(toWhole(value))
				case !isFinite(value), scale >= 0 && value == math.Trunc(value):
					return value + 0 // a decimal has no -0.0
				}
				return toFloating(roundDouble(value, toScale), c.Type)
			}
			rounded, fits := c.Type.Fit(toScale(v[0].(types.Decimal)))
			if !fits {
				panic(fault.Declined("the function %s when its result overflows", c.Name))
			}
			return rounded
		})
	}
}
