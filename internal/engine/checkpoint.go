package engine

import (
	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/execute"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// maxCheckpointPartitions keeps a checkpoint small enough to be sent to Spark as a union.
const maxCheckpointPartitions = 32

// checkpoint runs a frame, and returns a pinned relation that holds its rows
// inline, partition by partition, so that Spark too can read them.
func (r *request) checkpoint(command *pb.CheckpointCommand) *Result {
	analyze.Understood(command)
	if !command.GetLocal() {
		panic(fault.Declined("a checkpoint in a folder"))
	}
	frame := r.analyzer.Relation(command.GetRelation())
	kept := &plan.Cache{Settings: r.settings, Checkpoint: true}
	node := plan.New(plan.Cached{Cache: kept}, nil, frame.Node.Columns)
	var answer *execute.Result
	err := fault.Try(func() {
		kept.Plan = r.optimize(frame.Node)
		answer = execute.Run(r.ctx, node, r.settings, r.now)
	})
	switch {
	case err != nil && command.GetEager():
		panic(err)
	case err != nil || !command.GetEager() && frame.Node.Anywhere(plan.Is[plan.Scan]):
		panic(fault.Declined("a lazy checkpoint that fails or reads files"))
	case len(answer.Partitions) > maxCheckpointPartitions || len(node.Columns) == 0:
		panic(fault.Declined("a checkpoint of no columns, or of more than %d partitions", maxCheckpointPartitions))
	}
	relation := inline(node.Schema(), answer.Partitions)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pinned[relation] = outcome[*analyze.Frame]{value: frame.Detached(node)}
	return &Result{Checkpoint: relation}
}

// inline returns a relation that holds rows, partition by partition.
func inline(schema *types.Type, partitions [][]types.Row) (relation *pb.Relation) {
	if len(partitions) == 0 {
		partitions = [][]types.Row{nil}
	}
	for _, rows := range partitions {
		relation = connect.Chain(relation, connect.Slice(localRelation(schema, rows), 1))
	}
	return relation
}

func localRelation(schema *types.Type, rows []types.Row) *pb.Relation {
	data := &pb.LocalRelation{Data: formats.EncodeArrow(schema, rows, "UTC"), Schema: new(string(schema.JSON()))}
	return &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: data}}
}
