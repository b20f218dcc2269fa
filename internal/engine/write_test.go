package engine_test

import (
	"errors"
	"testing"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// A cache cannot be recorded, so this follows Spark's rule: a write refreshes
// the caches of its path, which the engine leaves to Spark.
func TestWritingACachedInput(t *testing.T) {
	session := engine.NewSession()
	session.Configure(map[string]string{"sparkproof.classic": "true", "sparkproof.cwd": t.TempDir()})
	overwrite := func(path string, input *pb.Relation) error {
		write := &pb.WriteOperation{Input: input, SaveType: &pb.WriteOperation_Path{Path: path}, Mode: pb.WriteOperation_SAVE_MODE_OVERWRITE}
		command := &pb.Command{CommandType: &pb.Command_WriteOperation{WriteOperation: write}}
		_, err := session.Execute(t.Context(), &pb.Plan{OpType: &pb.Plan_Command{Command: command}})
		return err
	}
	cached := func() *pb.Relation {
		source := &pb.Read{ReadType: &pb.Read_DataSource_{DataSource: &pb.Read_DataSource{Paths: []string{"t"}}}}
		frame := &pb.Relation{RelType: &pb.Relation_Read{Read: source}}
		must(session.Pin(t.Context(), frame))
		persist := &pb.AnalyzePlanRequest_Persist_{Persist: &pb.AnalyzePlanRequest_Persist{Relation: frame}}
		must(session.Analyze(t.Context(), &pb.AnalyzePlanRequest{Analyze: persist}))
		return frame
	}
	must(0, overwrite("t", &pb.Relation{RelType: &pb.Relation_Range{Range: &pb.Range{End: 3, Step: 1}}}))

	frame := cached()
	for _, path := range []string{"a", "b"} {
		if _, declined := errors.AsType[*fault.Decline](overwrite("t", frame)); !declined {
			t.Error("a cache was written over its own files")
		}
		if filled := session.CachedRows(frame) != nil; filled != (path == "b") {
			t.Errorf("before the write to %s, the cache is filled: %t", path, filled)
		}
		must(0, overwrite(path, frame))
	}
	expect(t, session, selecting(must(session.CachedRows(frame)()), "count(*)"), "[[3]]")
}
