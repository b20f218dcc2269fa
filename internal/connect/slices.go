// Package connect builds, walks and carries Spark Connect plans.
package connect

import "github.com/sparkproof/sparkproof/internal/connect/pb"

// SlicesHint names the hint with which the shim marks createDataFrame input.
// Classic PySpark makes such input an RDD, not a LocalRelation: it has fixed
// partitions and no size, and the optimizer cannot evaluate it early. The
// hint's input is the inline data; its one parameter is the slice count.
const SlicesHint = "sparkproof_slices"

// Sliced returns the data and slice count of a relation that has the mark.
func Sliced(relation *pb.Relation) (data *pb.Relation, slices int, ok bool) {
	hint := relation.GetHint()
	if hint.GetName() != SlicesHint || len(hint.GetParameters()) != 1 {
		return nil, 0, false
	}
	slices = int(hint.GetParameters()[0].GetLiteral().GetInteger())
	return hint.GetInput(), slices, slices > 0
}

// SliceSizes returns how many rows PySpark's parallelize puts in each
// partition. It deals out pickled batches of rows, not single rows.
func SliceSizes(rows, slices int) []int {
	const largestBatch = 1024
	batch := max(1, min(rows/slices, largestBatch))
	batches := (rows + batch - 1) / batch
	sizes := make([]int, slices)
	for i := range sizes {
		start, end := i*batches/slices, (i+1)*batches/slices
		sizes[i] = min(end*batch, rows) - min(start*batch, rows)
	}
	return sizes
}

// Slice marks inline data as an RDD of that many partitions.
func Slice(data *pb.Relation, slices int) *pb.Relation {
	count := &pb.Expression_Literal{LiteralType: &pb.Expression_Literal_Integer{Integer: int32(slices)}}
	hint := &pb.Hint{Input: data, Name: SlicesHint, Parameters: []*pb.Expression{{ExprType: &pb.Expression_Literal_{Literal: count}}}}
	return &pb.Relation{RelType: &pb.Relation_Hint{Hint: hint}}
}
