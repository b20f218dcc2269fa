package engine_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var recordedDir = flag.String("recorded", "testdata/recorded", "the folder of recordings to replay")

// recording is a case's plans and classic Spark's answer.
type recording struct {
	Case       string
	MayDecline string `json:"may_decline"`
	Conf       map[string]string
	Steps      [][]byte
	Files      map[string][]byte
	Answer     answer
}

type answer struct {
	Schema                       string
	Rows                         []any
	Error, Class, SQLState, When string
}

func families(t testing.TB) []string {
	files, err := filepath.Glob(filepath.Join(*recordedDir, "*.jsonl"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings in %s: %v", *recordedDir, err)
	}
	return plan.Map(files, func(file string) string { return strings.TrimSuffix(filepath.Base(file), ".jsonl") })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(family string) (recordings []recording) {
	base := filepath.Join(*recordedDir, family)
	answers := json.NewDecoder(bytes.NewReader(must(os.ReadFile(base + ".jsonl"))))
	answers.UseNumber()
	plans := json.NewDecoder(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(base + ".plans.gz"))))))
	for {
		var r recording
		if err := errors.Join(answers.Decode(&r), plans.Decode(&r)); errors.Is(err, io.EOF) {
			return recordings
		} else if err != nil {
			panic(err)
		}
		recordings = append(recordings, r)
	}
}

func (r recording) plans() []*pb.Plan {
	return plan.Map(r.Steps, func(step []byte) *pb.Plan {
		message := &pb.Plan{}
		return must(message, proto.Unmarshal(step, message))
	})
}

func (r recording) writes() bool {
	return slices.ContainsFunc(r.plans(), func(step *pb.Plan) bool { return step.GetCommand().GetWriteOperation() != nil })
}

// TestRecorded holds the engine to every answer that was recorded from classic Spark.
func TestRecorded(t *testing.T) {
	for _, family := range families(t) {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			recordings, declines, guessed, guessedRight := load(family), map[string]int{}, 0, 0
			scratch := t.TempDir()
			for i, r := range recordings {
				result, when, err := replay(t, r, filepath.Join(scratch, strconv.Itoa(i)))
				var problem string
				var decline *fault.Decline
				switch {
				case errors.As(err, &decline):
					if declines[decline.Reason]++; r.MayDecline == "" {
						problem = fmt.Sprintf("declined %s\nSpark: %s%s", decline.Reason, r.Answer.Error, r.Answer.Schema)
					}
				case err != nil || r.Answer.Error != "":
					problem = compareErrors(err, when, r.Answer)
				default:
					// Spark reads the largest file first, and files that we write differ from its own in size.
					problem = compareRows(result, r.Answer, !result.OrderGuessed && (!result.Unordered || !r.writes()))
					if result.OrderGuessed {
						if guessed++; compareRows(result, r.Answer, true) == "" {
							guessedRight++
						}
					}
				}
				if problem != "" {
					t.Errorf("%s.jsonl:%d: %s %v\n%s", family, i+1, r.Case, r.Conf, problem)
				}
			}
			t.Logf("%d cases; %d of %d guessed orders were right", len(recordings), guessedRight, guessed)
			for _, reason := range slices.Sorted(maps.Keys(declines)) {
				t.Logf("%5d declined: %s", declines[reason], reason)
			}
		})
	}
}

// replay sends a case as the shim does: each frame is pinned when it is built.
func replay(t testing.TB, r recording, dir string) (result *engine.Result, when string, err error) {
	for name, content := range r.Files {
		path := filepath.Join(dir, name)
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)))
	}
	session := engine.NewSession()
	settings := map[string]string{"sparkproof.classic": "true", "sparkproof.cwd": dir}
	maps.Copy(settings, r.Conf)
	session.Configure(settings)

	frames := map[int64]*pb.Relation{}
	var results []*pb.Relation // of the steps so far
	for _, step := range r.plans() {
		// The root of WithRelations is no frame of its own, and one with an outer reference cannot be analyzed alone.
		roots, lazy := map[*pb.Relation]bool{}, strings.Contains(r.Case, ".outer()")
		walk(step.ProtoReflect(), func(message proto.Message) proto.Message {
			if with, ok := message.(*pb.WithRelations); ok {
				roots[with.GetRoot()] = true
			}
			return message
		})
		walk(step.ProtoReflect(), func(message proto.Message) proto.Message {
			relation, ok := message.(*pb.Relation)
			id := relation.GetCommon().GetPlanId()
			switch {
			case !ok || err != nil || relation.GetCommon() == nil || roots[relation] || lazy:
				return message
			case frames[id] != nil:
				return frames[id]
			case relation.GetCachedRemoteRelation() != nil:
				relation.RelType = results[must(strconv.Atoi(relation.GetCachedRemoteRelation().GetRelationId()))].GetRelType()
			}
			frames[id] = relation
			_, err = session.Pin(t.Context(), relation)
			return relation
		})
		if when = "built"; err == nil {
			if result, err = session.Execute(t.Context(), step); step.GetRoot() != nil && step.GetRoot().GetShowString() == nil {
				when = "run"
			}
		}
		if err != nil {
			return nil, when, err
		}
		results = append(results, result.Relation)
	}
	return result, when, nil
}

// walk replaces each message inside another, innermost first.
func walk(message protoreflect.Message, replace func(proto.Message) proto.Message) {
	visit := func(value protoreflect.Value) protoreflect.Value {
		walk(value.Message(), replace)
		return protoreflect.ValueOfMessage(replace(value.Message().Interface()).ProtoReflect())
	}
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil, field.IsMap():
		case field.IsList():
			for i := range value.List().Len() {
				value.List().Set(i, visit(value.List().Get(i)))
			}
		default:
			message.Set(field, visit(value))
		}
		return true
	})
}

// pythonClasses are the exceptions that classic PySpark raises for each JVM class. For the rest it raises Py4JJavaError.
var pythonClasses = map[fault.Class]string{
	fault.Analysis: "AnalysisException", fault.Parse: "ParseException", fault.Arithmetic: "ArithmeticException",
	fault.NumberFormat: "NumberFormatException", fault.DateTime: "DateTimeException", fault.ArrayIndex: "ArrayIndexOutOfBoundsException",
	fault.IllegalArgument: "IllegalArgumentException", fault.UnsupportedOperation: "UnsupportedOperationException",
	fault.NoSuchElement: "SparkNoSuchElementException", fault.Runtime: "SparkRuntimeException", fault.Upgrade: "SparkUpgradeException",
}

func compareErrors(err error, when string, spark answer) string {
	ours := "no error"
	var raised *fault.Error
	var bug *fault.Bug
	switch {
	case errors.As(err, &bug):
		return bug.Error() + "\n" + bug.Stack
	case errors.As(err, &raised):
		ours = fmt.Sprint(cmp.Or(pythonClasses[raised.Class], "Py4JJavaError"), " ", raised.Name, " ", raised.SQLState, " when ", when)
	}
	theirs := fmt.Sprint(spark.Class, " ", spark.Error, " ", spark.SQLState, " when ", spark.When)
	if spark.Error == "" {
		theirs = fmt.Sprint(spark.Schema, " ", spark.Rows)
	}
	if ours == theirs {
		return ""
	}
	return fmt.Sprintf("ours:  %s (%v)\nSpark: %s", ours, err, theirs)
}

func compareRows(result *engine.Result, spark answer, ordered bool) string {
	schema := types.FromProto(result.Schema)
	if ours := typeText(schema); ours != spark.Schema {
		at := 0
		for at < min(len(ours), len(spark.Schema)) && ours[at] == spark.Schema[at] {
			at++
		}
		around := func(text string) string { return text[max(0, at-100):min(len(text), at+100)] }
		return fmt.Sprintf("the schemas differ\nours:  %s\nSpark: %s", around(ours), around(spark.Schema))
	}
	var ours []any
	for _, batch := range result.Batches {
		_, rows := formats.DecodeArrow(batch.Data, plan.MaxCells)
		ours = append(ours, plan.Map(rows, func(row types.Row) any { return sortMaps(row) })...)
	}
	theirs := plan.Map(spark.Rows, func(row any) any { return sortMaps(recordedValue(row, schema)) })
	if !ordered && schema.Equal(types.StructOf(types.Field{Name: "show_string", Type: types.String})) {
		lines := func(rows []any) []any {
			return plan.Map(strings.Split(rows[0].([]any)[0].(string), "\n"), func(line string) any { return []any{line} })
		}
		ours, theirs = lines(ours), lines(theirs)
	}
	byKey := func(a, b any) int { return strings.Compare(types.ExactKey(a), types.ExactKey(b)) }
	if types.Identical(ours, theirs) {
		return ""
	}
	sortedOurs, sortedTheirs := slices.SortedFunc(slices.Values(ours), byKey), slices.SortedFunc(slices.Values(theirs), byKey)
	switch sameRows := types.Identical(sortedOurs, sortedTheirs); {
	case sameRows && !ordered:
		return ""
	case sameRows:
		return fmt.Sprintf("the order differs\nours:  %.400s\nSpark: %.400s", fmt.Sprint(ours), fmt.Sprint(theirs))
	case len(ours) != len(theirs) || !ordered:
		return fmt.Sprintf("the rows differ\nours:  %.600s\nSpark: %.600s", fmt.Sprint(sortedOurs), fmt.Sprint(sortedTheirs))
	}
	var differences []string
	for i, row := range ours {
		for j, value := range row.([]any) {
			if want := theirs[i].([]any)[j]; !types.Identical(value, want) {
				differences = append(differences, fmt.Sprintf("row %d, %.100s: ours %q, Spark %q", i, schema.Fields[j].Name, fmt.Sprint(value), fmt.Sprint(want)))
			}
		}
	}
	return strings.Join(differences[:min(len(differences), 8)], "\n")
}

// typeText writes a type as the recorder does.
func typeText(t *types.Type) string {
	flag := map[bool]string{false: "!"}
	switch t.Kind {
	case types.ArrayKind:
		return "array<" + typeText(t.Elem) + flag[t.ContainsNull] + ">"
	case types.MapKind:
		return "map<" + typeText(t.Key) + "," + typeText(t.Elem) + flag[t.ContainsNull] + ">"
	case types.StructKind:
		fields := plan.Map(t.Fields, func(f types.Field) string { return f.Name + ":" + typeText(f.Type) + flag[f.Nullable] + f.Metadata })
		return "struct<" + strings.Join(fields, ",") + ">"
	}
	return t.Name()
}

// sortMaps puts entries in one order: classic PySpark does not keep theirs.
func sortMaps(value any) any {
	switch v := value.(type) {
	case []any:
		return plan.Map(v, sortMaps)
	case types.Map:
		entries := make([]any, len(v.Keys))
		for i, key := range v.Keys {
			entries[i] = sortMaps([]any{key, v.Values[i]})
		}
		slices.SortFunc(entries, func(a, b any) int { return strings.Compare(types.ExactKey(a), types.ExactKey(b)) })
		return entries
	}
	return value
}

func recordedValue(value any, t *types.Type) any {
	text := fmt.Sprint(value)
	_, isNumber := value.(json.Number)
	switch {
	case value == nil, t == types.Boolean, t == types.String:
		return value
	case t.Kind == types.MapKind:
		var entries types.Map
		for _, entry := range value.([]any) {
			entries.Keys = append(entries.Keys, recordedValue(entry.([]any)[0], t.Key))
			entries.Values = append(entries.Values, recordedValue(entry.([]any)[1], t.Elem))
		}
		return entries
	case t.IsNested():
		elements := slices.Clone(value.([]any))
		for i, element := range elements {
			elements[i] = recordedValue(element, t.At(i))
		}
		return elements
	case t.IsFloating():
		return must(strconv.ParseFloat(text, 64))
	case t.IsDecimal():
		return must(decimal.NewFromString(text))
	case t == types.Binary:
		return string(must(hex.DecodeString(text)))
	case isNumber:
		return must(strconv.ParseInt(text, 10, 64))
	case t == types.Date:
		return must(time.Parse(time.DateOnly, text)).Unix() / (24 * 60 * 60)
	}
	return must(time.Parse(time.DateTime, text)).UnixMicro()
}

// TestEveryFunctionIsRecorded keeps the engine from answering for a function that Spark was never asked about.
func TestEveryFunctionIsRecorded(t *testing.T) {
	used := map[string]bool{}
	token := regexp.MustCompile(`\w+|[^\w\s'"(),]+`)
	note := func(text string) {
		for _, name := range token.FindAllString(strings.ToLower(text), -1) {
			used[name] = true
		}
	}
	for _, family := range families(t) {
		for _, r := range load(family) {
			for _, step := range r.plans() {
				walk(step.ProtoReflect(), func(message proto.Message) proto.Message {
					switch m := message.(type) {
					case interface{ GetFunctionName() string }:
						note(m.GetFunctionName())
					case *pb.Expression_ExpressionString:
						note(m.GetExpression())
					case *pb.SQL:
						note(m.GetQuery())
					}
					return message
				})
			}
		}
	}
	for _, name := range functions.Names() {
		if !used[name] {
			t.Errorf("no recording calls %s", name)
		}
	}
}
