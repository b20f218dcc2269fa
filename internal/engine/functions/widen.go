package functions

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// A widening finds a type that holds the values of two others, or nil.
type widening func(a, b *types.Type) *types.Type

// tightest is the widening that loses nothing.
func tightest(ansi bool) widening {
	return func(a, b *types.Type) *types.Type {
		if a.Kind > b.Kind {
			a, b = b, a
		}
		switch {
		case a == types.Null, a.Equal(b):
			return b
		case a.IsIntegral() && b.IsDecimal() && holds(b, types.DecimalFor(a)):
			return b
		case ansi && a.IsIntegral() && b == types.Float:
			return types.Double
		case a.IsNumeric() && b.IsNumeric() && !b.IsDecimal():
			return b
		case a == types.Date && b.IsTimestamp():
			return b
		case a.IsTimestamp() && b.IsTimestamp():
			return types.Timestamp
		case a.IsInterval() && a.Kind == b.Kind:
			return &types.Type{Kind: a.Kind, Start: min(a.Start, b.Start), End: max(a.End, b.End)}
		}
		return widenNested(a, b, tightest(ansi))
	}
}

// holds reports whether every value of one decimal type fits in another.
func holds(wide, narrow *types.Type) bool {
	return wide.Scale >= narrow.Scale && wide.Precision-wide.Scale >= narrow.Precision-narrow.Scale
}

// wider is the widening that may round decimals and, if promote is set, convert strings.
func wider(ansi, promote bool) widening {
	return func(a, b *types.Type) *types.Type {
		if t := tightest(ansi)(a, b); t != nil {
			return t
		}
		switch {
		case a.IsNumeric() && b.IsNumeric() && (a.IsFloating() || b.IsFloating()):
			return types.Double
		case a.IsNumeric() && b.IsNumeric():
			return widerDecimal(types.DecimalFor(a), types.DecimalFor(b))
		case promote && a == types.String:
			return withString(ansi, b)
		case promote && b == types.String:
			return withString(ansi, a)
		}
		return widenNested(a, b, wider(ansi, promote))
	}
}

// widerDecimal gives up digits after the point before those in front of it.
func widerDecimal(a, b *types.Type) *types.Type {
	scale, whole := max(a.Scale, b.Scale), max(a.Precision-a.Scale, b.Precision-b.Scale)
	return types.DecimalOf(min(whole+scale, types.MaxPrecision), min(scale, types.MaxPrecision-whole))
}

// withString returns the type in which a string meets another type. In ANSI
// mode the string gives way; otherwise the other type does.
func withString(ansi bool, other *types.Type) *types.Type {
	switch {
	case !other.IsAtomic():
		return nil
	case !ansi && (other == types.Binary || other == types.Boolean), ansi && other.IsInterval():
		return nil
	case !ansi:
		return types.String
	case other.IsIntegral():
		return types.Long
	case other.IsNumeric():
		return types.Double
	}
	return other
}

func widenNested(a, b *types.Type, widen widening) *types.Type {
	if a.Kind != b.Kind || !a.IsNested() || len(a.Fields) != len(b.Fields) {
		return nil
	}
	inner := func(x, y *types.Type) (t *types.Type, nullable bool) {
		t = widen(x, y)
		return t, t != nil && (mayCastToNull(x, t) || mayCastToNull(y, t))
	}
	if a.Kind == types.StructKind {
		fields := make([]types.Field, len(a.Fields))
		for i, x := range a.Fields {
			y := b.Fields[i]
			t, nullable := inner(x.Type, y.Type)
			if t == nil || !strings.EqualFold(x.Name, y.Name) {
				return nil
			}
			fields[i] = types.Field{Name: x.Name, Type: t, Nullable: nullable || x.Nullable || y.Nullable}
		}
		return types.StructOf(fields...)
	}
	elem, nullable := inner(a.Elem, b.Elem)
	nullable = nullable || a.ContainsNull || b.ContainsNull
	switch {
	case elem == nil:
		return nil
	case a.Kind == types.ArrayKind:
		return types.ArrayOf(elem, nullable)
	}
	if key, nullKey := inner(a.Key, b.Key); key != nil && !nullKey {
		return types.MapOf(key, elem, nullable)
	}
	return nil
}

func widenAll(each []*types.Type, widen widening) *types.Type {
	common := types.Null
	for _, t := range each {
		if common = widen(common, t); common == nil {
			break
		}
	}
	return common
}

// CommonType returns the type in which a union, CASE or array holds all of
// these, or nil.
func CommonType(ansi bool, each ...*types.Type) *types.Type {
	if !ansi { // strings go first, so that a date and a number can meet in one
		rank := func(t *types.Type) int {
			for t.Kind == types.ArrayKind {
				t = t.Elem
			}
			return types.Compare(t != types.String, false)
		}
		each = slices.SortedStableFunc(slices.Values(each), func(a, b *types.Type) int { return rank(a) - rank(b) })
	}
	return widenAll(each, wider(ansi, true))
}

// CommonTypeWithoutStrings is like [CommonType], but converts nothing to or from a string.
func CommonTypeWithoutStrings(ansi bool, each ...*types.Type) *types.Type {
	return widenAll(each, wider(ansi, false))
}

// unify casts each of c's given arguments, in place, to their common type, and
// reports whether they have one.
func unify(c *call, some []*expr.Expr) bool {
	return unifyTo(c, some, CommonType(c.Settings.ANSI, typesOf(some)...))
}

func unifyTo(c *call, some []*expr.Expr, common *types.Type) bool {
	for i, arg := range some {
		if common != nil && !arg.Type.Same(common) {
			some[i] = Coerce(c.Settings, arg, common)
		}
	}
	return common != nil
}

func differentTypes(c *call) error {
	return mismatch("DATA_DIFF_TYPES", "The arguments of %s have no common type: %v.", c.Name, typesOf(c.Args))
}

// alike is a signature for arguments that are cast to their common type.
func alike(c *call) {
	if !unify(c, c.Args) {
		panic(differentTypes(c))
	}
}

// merged returns the type of expressions that differ in null flags at most.
func merged(same []*expr.Expr) *types.Type { return widenAll(typesOf(same), tightest(false)) }
