package engine_test

import (
	"errors"
	"testing"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// A cache cannot be recorded, so this follows Spark's rule: an overwrite deletes
// its path first, and only a cache that is already filled survives that.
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

	if _, declined := errors.AsType[*fault.Decline](overwrite("t", cached())); !declined {
		t.Error("an empty cache was written over its own files")
	}
	frame := cached()
	for _, path := range []string{"a", "b", "t"} {
		if err := overwrite(path, frame); err != nil {
			t.Fatalf("writing to %s: %v", path, err)
		}
	}
	expect(t, session, selecting(cached(), "count(*)"), "[[3]]")
}
