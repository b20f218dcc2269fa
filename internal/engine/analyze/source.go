package analyze

import (
	"math/big"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Schema reads a schema in JSON or in DDL.
func Schema(text string) *types.Type {
	if strings.HasPrefix(text, "{") {
		return types.FromJSON([]byte(text))
	}
	return types.FromProto(parse.Schema(text))
}

func (a *Analyzer) local(local *pb.LocalRelation) *Frame {
	var schema *types.Type
	var rows []types.Row
	if local.Data != nil {
		schema, rows = formats.DecodeArrow(local.GetData(), plan.MaxCells)
	}
	if local.Schema != nil {
		declared := Schema(local.GetSchema())
		if declared.Kind != types.StructKind || schema != nil && !schema.SameShape(declared) {
			panic(fault.Declined("inline data that must be cast to its schema"))
		}
		if slices.ContainsFunc(rows, func(row types.Row) bool { return !allows(declared, row) }) {
			panic(fault.Declined("inline data with a NULL where its schema allows none"))
		}
		schema = declared
	}
	if schema == nil {
		panic(fault.Declined("inline data without a schema"))
	}
	return newFrame(plan.New(plan.Local{Rows: rows}, nil, plan.Columns(schema)))
}

// allows reports whether a value has NULLs only where its type may.
func allows(t *types.Type, value any) bool {
	elements, _ := value.([]any)
	if entries, ok := value.(types.Map); ok {
		elements = entries.Values
	}
	for i, element := range elements {
		if element == nil && !t.ContainsNull && (t.Kind != types.StructKind || !t.Fields[i].Nullable) || !allows(t.At(i), element) {
			return false
		}
	}
	return true
}

// sliced resolves the shim's createDataFrame.
func (a *Analyzer) sliced(data *pb.Relation, count int) *Frame {
	input := a.Relation(data).Node
	local, ok := input.Op.(plan.Local)
	if !ok || count > conf.MaxPartitions {
		panic(fault.Declined("slices of what is not inline data"))
	}
	rest := local.Rows
	partitions := plan.Map(connect.SliceSizes(len(rest), count), func(size int) (partition []types.Row) {
		partition, rest = rest[:size:size], rest[size:]
		return partition
	})
	return newFrame(plan.New(plan.Sliced{Partitions: partitions}, nil, input.Defines))
}

func (a *Analyzer) numbers(r *pb.Range) *Frame {
	op := plan.Range{Start: r.GetStart(), Step: r.GetStep(), Slices: a.settings.Parallelism}
	if r.NumPartitions != nil {
		op.Slices = int(r.GetNumPartitions())
	}
	if op.Step == 0 || op.Slices <= 0 || op.Slices > conf.MaxPartitions {
		panic(fault.Declined("a range with an odd step or partition count"))
	}
	span := new(big.Int).Sub(big.NewInt(r.GetEnd()), big.NewInt(op.Start))
	count, rest := span.QuoRem(span, big.NewInt(op.Step), new(big.Int))
	if !count.IsInt64() || count.Int64() > 1<<62 {
		panic(fault.Declined("a range of more than %d values", plan.MaxCells))
	}
	if op.Count = count.Int64(); rest.Sign() == big.NewInt(op.Step).Sign() {
		op.Count++
	}
	op.Count = max(op.Count, 0)
	return newFrame(plan.New(op, nil, plan.Columns(types.StructOf(types.Field{Name: "id", Type: types.Long}))))
}

func (a *Analyzer) read(read *pb.Read) *Frame {
	if table := read.GetNamedTable(); table != nil {
		return a.table(parse.Identifier(table.GetUnparsedIdentifier()))
	}
	return a.files(read.GetDataSource())
}

func (a *Analyzer) table(name []string) *Frame {
	if files := a.filesByName(name); files != nil {
		return files
	}
	if common := a.commonTable(name[0]); common != nil && len(name) == 1 {
		return common.aliased(name[0])
	}
	if len(name) == 1 {
		if view := a.session.View(name[0]); view != nil {
			return view.aliased(name[0])
		}
	}
	if a.inText { // where Spark may know the name from a clause that the engine has not reached
		return orDecline("the name of a table", func() *Frame { return newFrame(a.session.Table(name)) }).aliased(name[len(name)-1])
	}
	return newFrame(a.session.Table(name)).aliased(name[len(name)-1])
}

// joinHints are the hints that choose how to join. Spark ignores names that it does not know.
var joinHints = map[string]plan.Hint{
	"BROADCAST": plan.Broadcast, "BROADCASTJOIN": plan.Broadcast, "MAPJOIN": plan.Broadcast,
	"MERGE": plan.OtherHint, "MERGEJOIN": plan.OtherHint, "SHUFFLE_MERGE": plan.OtherHint,
	"SHUFFLE_HASH": plan.OtherHint, "SHUFFLE_REPLICATE_NL": plan.OtherHint,
}

func (a *Analyzer) hint(relation *pb.Relation) *Frame {
	if data, count, ok := connect.Sliced(relation); ok {
		return a.sliced(data, count)
	}
	input := a.Relation(relation.GetHint().GetInput())
	hint, ok := joinHints[strings.ToUpper(relation.GetHint().GetName())]
	if !ok || len(relation.GetHint().GetParameters()) > 0 {
		panic(fault.Declined("the hint %s", relation.GetHint().GetName()))
	}
	hinted := input.then(input.Node)
	hinted.hint = hint
	return hinted
}
