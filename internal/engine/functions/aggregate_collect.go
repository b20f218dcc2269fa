package functions

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Aggregates that gather their values.
func init() {
	gathered := func(c *call) *types.Type { return types.ArrayOf(c.Args[0].Type, false) }
	declare([]function{
		{Name: "collect_list", Aliases: []string{"array_agg"}, Args: args(anyType), Result: gathered, Null: never, Display: shownAs("collect_list"),
			Aggregate: listing(func(_ *call, values []any) any { return values })},
		{Name: "listagg", Aliases: []string{"string_agg"}, Args: listArgs, Result: likeArg(0), Null: always,
			Aggregate: listing(func(c *call, values []any) any {
				separator, _ := c.Args[1].Fold().(string)
				return orNull(joinTexts(values, separator, nil), len(values) > 0)
			})},
		{Name: "collect_set", Args: all(args(anyType), checkSetElements), Result: gathered, Null: never,
			Aggregate: &expr.Aggregate{New: func(c *call) expr.Accumulator { return newScalaSet(c) }, Buffer: objectBuffer, Steady: isSetSteady}},
	})
}

func listArgs(c *call) {
	args(stringOrBinary, optional(oneOf(types.String, types.Binary, types.Null)))(c)
	if len(c.Args) == 1 {
		c.Args = append(c.Args, expr.Literal(nil, types.Null))
	}
	if foldedArg(c, 1); c.Args[1].Type != types.Null {
		sameTypes(0, 2)(c)
	}
}

type valueList struct {
	values []any
	finish func(values []any) any
}

func (l *valueList) Add(args types.Row) {
	if args[0] != nil {
		l.values = append(l.values, args[0])
	}
}

func (l *valueList) Merge(other expr.Accumulator) {
	l.values = append(l.values, other.(*valueList).values...)
}

func (l *valueList) Held() []any { return l.values }

func (l *valueList) Result() any { return l.finish(slices.Clip(l.values)) }

// listing is an aggregate over the values that are not NULL, in their order.
func listing(finish func(c *call, values []any) any) *expr.Aggregate {
	return &expr.Aggregate{
		New: func(c *call) expr.Accumulator {
			return &valueList{values: []any{}, finish: func(values []any) any { return finish(c, values) }}
		},
		Buffer: objectBuffer,
		Steady: func(_ *call, rows []types.Row) bool {
			var list valueList
			for _, row := range rows {
				list.Add(row)
			}
			return !slices.ContainsFunc(list.values, func(value any) bool { return !types.Identical(value, list.values[0]) })
		},
	}
}

func checkSetElements(c *call) {
	if t := c.Args[0].Type; t.Has(types.MapKind) {
		panic(mismatch("UNSUPPORTED_INPUT_TYPE", "collect_set cannot tell maps apart, and %s is %s.", Text(c.Args[0]), t))
	}
}

// scalaSet gives its members in the order of Scala's mutable.HashSet: by bucket, then by hash.
type scalaSet struct {
	elem    *types.Type
	members []any
	has     map[string]bool
	buckets int
	merged  bool // its members have been through Spark's serializer
}

const fewestBuckets = 16

func newScalaSet(c *call) *scalaSet {
	return &scalaSet{elem: c.Args[0].Type, has: map[string]bool{}, buckets: fewestBuckets}
}

// Add may grow the table even for a value that is already there.
func (s *scalaSet) Add(args types.Row) {
	if args[0] == nil {
		return
	}
	if len(s.members)+1 >= s.buckets*3/4 {
		s.buckets *= 2
	}
	s.insert(types.Normalize(args[0]))
}

func (s *scalaSet) insert(value any) {
	if key := types.Key(value); !s.has[key] {
		s.has[key], s.members = true, append(s.members, value)
	}
}

// Merge makes room for the other set, not for the two together.
func (s *scalaSet) Merge(other expr.Accumulator) {
	members := other.(*scalaSet).members
	s.merged = true
	s.buckets = max(s.buckets, 1<<bits.Len(uint((len(members)+1)*4/3-1)))
	for _, member := range members {
		s.insert(member)
	}
}

func (s *scalaSet) Held() []any { return s.members }

func (s *scalaSet) Result() any {
	if len(s.members) < 2 {
		return append([]any{}, s.members...)
	}
	type hashed struct {
		value any
		hash  int32
	}
	entries := make([]hashed, len(s.members))
	for i, member := range s.members {
		entries[i] = hashed{member, s.hash(member)}
	}
	mask := int32(s.buckets - 1)
	slices.SortStableFunc(entries, func(a, b hashed) int {
		return cmp.Or(cmp.Compare(a.hash&mask, b.hash&mask), cmp.Compare(a.hash, b.hash))
	})
	ordered := make([]any, len(entries))
	for i, entry := range entries {
		ordered[i] = entry.value
	}
	return ordered
}

func (s *scalaSet) hash(value any) int32 {
	t := s.elem
	if t == types.Binary || t.IsNested() && s.merged {
		if data, ok := types.UnsafeBytes(value, t); ok {
			value, t = string(data), types.String
		}
	}
	code := scalaHash(value, t)
	return code ^ int32(uint32(code)>>16)
}

// isSetSteady tries the members backwards, in every table that some split of the rows could give.
func isSetSteady(c *call, rows []types.Row) bool {
	s := newScalaSet(c)
	for _, row := range rows {
		s.Add(row)
	}
	s.merged = true
	expected, most := s.Result(), 2*s.buckets
	if len(s.members)+1 < s.buckets*3/4 {
		most = s.buckets
	}
	slices.Reverse(s.members)
	for s.buckets = fewestBuckets; s.buckets <= most; s.buckets *= 2 {
		if !types.Identical(expected, s.Result()) {
			return false
		}
	}
	return true
}

// scalaHash is the ## of the object in which collect_set keeps a value.
func scalaHash(value any, t *types.Type) int32 {
	fold := func(n int64) int32 { return int32(n ^ n>>32) }
	switch v := value.(type) {
	case bool:
		return map[bool]int32{true: 1231, false: 1237}[v]
	case int64:
		if v == int64(int32(v)) {
			return int32(v)
		}
		return fold(v)
	case float64:
		if t == types.Float {
			return int32(math.Float32bits(float32(v)))
		}
		return scalaHash(int64(math.Float64bits(v)), types.Long)
	case types.Decimal:
		const exactDigits = 15 // any decimal of so few digits comes back from a double
		switch x := v.InexactFloat64(); {
		case v.IsInteger() && v.BigInt().IsInt64():
			return scalaHash(v.IntPart(), types.Long)
		case v.NumDigits() > exactDigits:
		case x == float64(float32(x)):
			return scalaHash(x, types.Float)
		default:
			return fold(int64(math.Float64bits(x)))
		}
	case string:
		if t == types.String {
			return int32(types.Hash(types.Murmur3{}, v, t, types.HashSeed))
		}
	}
	panic(fault.Declined("the order of collect_set on %s", t.Name()))
}
