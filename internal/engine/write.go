package engine

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/execute"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

var saveModes = map[pb.WriteOperation_SaveMode]files.Mode{
	pb.WriteOperation_SAVE_MODE_UNSPECIFIED:     files.ErrorIfExists,
	pb.WriteOperation_SAVE_MODE_ERROR_IF_EXISTS: files.ErrorIfExists,
	pb.WriteOperation_SAVE_MODE_APPEND:          files.Append,
	pb.WriteOperation_SAVE_MODE_OVERWRITE:       files.Overwrite,
	pb.WriteOperation_SAVE_MODE_IGNORE:          files.Ignore,
}

func (r *request) write(write *pb.WriteOperation) *Result {
	analyze.Understood(write)
	mode, known := saveModes[write.GetMode()]
	if !known {
		panic(fault.Declined("the save mode %s", write.GetMode()))
	}
	root := r.analyzer.Relation(write.GetInput()).Node
	var query *plan.Node
	if fault.Try(func() { query = r.optimize(root) }) != nil {
		panic(failingWrite())
	}
	output := files.Prepare(r.settings, files.Write{
		Format: write.GetSource(), Path: write.GetPath(), Mode: mode, PartitionBy: write.GetPartitioningColumns(), Options: write.GetOptions(),
	}, root.Schema())
	if output == nil {
		return &Result{}
	}
	// Spark then lists the files again for every frame that shares the cache's listing.
	if r.cachesRead(output.Changes) {
		panic(fault.Declined("a write to files that a cached frame reads"))
	}
	if reads(query, output.Destroys) {
		panic(fault.Declined("overwriting files that the same query reads"))
	}

	var answer *execute.Result
	if fault.Try(func() { answer = execute.Run(r.ctx, query, r.settings, r.now) }) != nil {
		panic(failingWrite())
	}
	output.Commit(answer.Partitions)
	return &Result{Unordered: !answer.Placed || answer.Chosen, Written: output.Path()}
}

// failingWrite declines because Spark has made or emptied the folder by the time that it fails.
func failingWrite() *fault.Decline { return fault.Declined("a write whose query fails") }

// reads reports whether running a plan reads a table of files that passes a test.
func reads(root *plan.Node, test func(*files.Table) bool) bool {
	return root.Anywhere(func(node *plan.Node) bool {
		scan, isScan := node.Op.(plan.Scan)
		source, isFiles := scan.Source.(*analyze.FileSource)
		return isScan && (!isFiles || test(source.Table))
	})
}
