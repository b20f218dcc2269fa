package query

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// Sample is a number or a share of a query's rows, chosen at random. Its zero
// value is all of them. It is a pflag.Value.
type Sample struct {
	text     string
	rows     int32
	fraction float64
}

func (s *Sample) String() string { return s.text }

// Type names the flag's value in help text.
func (s *Sample) Type() string { return "SIZE" }

// Set reads 100, 0.1 or 10%.
func (s *Sample) Set(text string) error {
	if rows, err := strconv.ParseInt(text, 10, 32); err == nil && rows > 0 {
		*s = Sample{text: text, rows: int32(rows)}
		return nil
	}
	number, percent := strings.CutSuffix(text, "%")
	fraction, err := strconv.ParseFloat(number, 64)
	if percent {
		fraction /= 100
	}
	if valid := err == nil && fraction > 0 && fraction <= 1; !valid {
		return fmt.Errorf("%q is neither a number of rows, such as 100, nor a share, such as 0.1 or 10%%", text)
	}
	*s = Sample{text: text, fraction: fraction}
	return nil
}

func (s *Sample) of(input *pb.Relation, seed int64) *pb.Relation {
	switch {
	case s.fraction > 0:
		return &pb.Relation{RelType: &pb.Relation_Sample{Sample: &pb.Sample{Input: input, UpperBound: s.fraction, Seed: &seed}}}
	case s.rows > 0:
		random := &pb.Expression_ExpressionString{Expression: fmt.Sprintf("rand(%dL)", seed)}
		order := &pb.Expression_SortOrder{
			Child:     &pb.Expression{ExprType: &pb.Expression_ExpressionString_{ExpressionString: random}},
			Direction: pb.Expression_SortOrder_SORT_DIRECTION_ASCENDING, NullOrdering: pb.Expression_SortOrder_SORT_NULLS_FIRST,
		}
		sort := &pb.Sort{Input: input, Order: []*pb.Expression_SortOrder{order}, IsGlobal: new(true)}
		return limited(&pb.Relation{RelType: &pb.Relation_Sort{Sort: sort}}, s.rows)
	}
	return input
}

func limited(input *pb.Relation, rows int32) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Limit{Limit: &pb.Limit{Input: input, Limit: rows}}}
}
