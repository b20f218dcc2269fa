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
	if write.GetTable() != nil {
		result := &Result{}
		r.tables.Change(func() { result.Unordered = r.writeTable(write, mode, root) })
		return result
	}
	if fault.Try(func() { r.optimize(root) }) != nil {
		panic(failingWrite())
	}
	output := files.Prepare(r.settings, files.Write{
		Format: write.GetSource(), Path: write.GetPath(), Mode: mode, PartitionBy: write.GetPartitioningColumns(), Options: write.GetOptions(),
	}, root.Schema())
	if output == nil {
		return &Result{}
	}
	if r.tables.Overlaps(output) {
		panic(fault.Declined("a write to the folder of a table"))
	}
	answer := r.rowsFor(output, root)
	output.Commit(answer.Partitions)
	return &Result{Unordered: mayBeMisplaced(answer), Written: output.Path()}
}

// failingWrite declines because Spark has made or emptied the folder by the time that it fails.
func failingWrite() *fault.Decline { return fault.Declined("a write whose query fails") }

// reads reports whether running a plan reads a table of files that passes a test.
func reads(root *plan.Node, test func(*files.Table) bool) bool {
	return root.Anywhere(func(node *plan.Node) bool {
		scan, isScan := node.Op.(plan.Scan)
		source, isFiles := scan.Source.(*analyze.FileSource)
		if table, ok := scan.Source.(tableSource); ok {
			source, isFiles = table.FileSource, true
		}
		return isScan && (!isFiles || test(source.Table))
	})
}

// rowsFor runs the query of a write, which it declines if Spark would do more than write the rows.
func (r *request) rowsFor(output *files.Output, root *plan.Node) (answer *execute.Result) {
	// Spark then lists the files again for every frame that shares the cache's listing.
	if r.cachesRead(output.Changes) {
		panic(fault.Declined("a write to files that a cached frame reads"))
	}
	if fault.Try(func() {
		query := r.optimize(root)
		if reads(query, output.Destroys) {
			panic(fault.Declined("overwriting files that the same query reads"))
		}
		answer = execute.Run(r.ctx, query, r.settings, r.now)
	}) != nil {
		panic(failingWrite())
	}
	return answer
}

func mayBeMisplaced(answer *execute.Result) bool { return !answer.Placed || answer.Chosen }
