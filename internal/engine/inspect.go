package engine

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Analyze answers an AnalyzePlan request. The response has only its result set.
func (s *Session) Analyze(ctx context.Context, message *pb.AnalyzePlanRequest) (_ *pb.AnalyzePlanResponse, err error) {
	defer fault.Catch(&err)
	r, response := s.begin(ctx), &pb.AnalyzePlanResponse{}
	schema := func(p *pb.Plan) *types.Type { return r.analyzer.Relation(p.GetRoot()).Node.Schema() }
	switch m := message.GetAnalyze().(type) {
	case *pb.AnalyzePlanRequest_Schema_:
		response.Result = &pb.AnalyzePlanResponse_Schema_{Schema: &pb.AnalyzePlanResponse_Schema{Schema: schema(m.Schema.GetPlan()).Proto()}}
	case *pb.AnalyzePlanRequest_TreeString_:
		text := treeString(schema(m.TreeString.GetPlan()), int(m.TreeString.GetLevel()))
		response.Result = &pb.AnalyzePlanResponse_TreeString_{TreeString: &pb.AnalyzePlanResponse_TreeString{TreeString: text}}
	case *pb.AnalyzePlanRequest_IsStreaming_:
		schema(m.IsStreaming.GetPlan()) // the engine resolves nothing that streams
		response.Result = &pb.AnalyzePlanResponse_IsStreaming_{IsStreaming: &pb.AnalyzePlanResponse_IsStreaming{}}
	case *pb.AnalyzePlanRequest_DdlParse:
		parsed := types.FromProto(parse.Schema(m.DdlParse.GetDdlString())).Proto()
		response.Result = &pb.AnalyzePlanResponse_DdlParse{DdlParse: &pb.AnalyzePlanResponse_DDLParse{Parsed: parsed}}
	case *pb.AnalyzePlanRequest_Persist_:
		r.persist(m.Persist)
		response.Result = &pb.AnalyzePlanResponse_Persist_{Persist: &pb.AnalyzePlanResponse_Persist{}}
	case *pb.AnalyzePlanRequest_Unpersist_:
		r.unpersist(m.Unpersist)
		response.Result = &pb.AnalyzePlanResponse_Unpersist_{Unpersist: &pb.AnalyzePlanResponse_Unpersist{}}
	case *pb.AnalyzePlanRequest_GetStorageLevel_:
		level := &pb.AnalyzePlanResponse_GetStorageLevel{StorageLevel: r.storageLevel(m.GetStorageLevel.GetRelation())}
		response.Result = &pb.AnalyzePlanResponse_GetStorageLevel_{GetStorageLevel: level}
	default:
		panic(analyze.DeclineKind("the request", message))
	}
	return response, nil
}

// treeString draws a schema as printSchema does, to a depth if that is positive.
func treeString(schema *types.Type, depth int) string {
	if depth <= 0 {
		depth = math.MaxInt
	}
	var text strings.Builder
	var draw func(t *types.Type, level int)
	draw = func(t *types.Type, level int) {
		line := func(name string, inner *types.Type, flag string, value bool) {
			fmt.Fprintf(&text, " |%s-- %s: %s", strings.Repeat("    |", level), name, inner.Name())
			if flag != "" {
				fmt.Fprintf(&text, " (%s = %t)", flag, value)
			}
			text.WriteByte('\n')
			draw(inner, level+1)
		}
		switch {
		case level >= depth:
		case t.Kind == types.ArrayKind:
			line("element", t.Elem, "containsNull", t.ContainsNull)
		case t.Kind == types.MapKind:
			line("key", t.Key, "", false)
			line("value", t.Elem, "valueContainsNull", t.ContainsNull)
		default:
			for _, field := range t.Fields {
				line(types.EscapeControls(field.Name), field.Type, "nullable", field.Nullable)
			}
		}
	}
	text.WriteString("root\n")
	draw(schema, 0)
	return text.String()
}
