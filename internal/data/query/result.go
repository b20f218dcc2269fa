package query

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/gateway"
)

// Result is what one statement gave. It has Text, or else the values that [Options] asked for.
type Result struct {
	Text string `json:"-"`

	Schema    []Column `json:"schema"`
	Rows      [][]any  `json:"rows"`
	Truncated bool     `json:"truncated"` // the limit left some out
	Plan      string   `json:"plan,omitempty"`
	PlanOf    string   `json:"plan_of,omitempty"` // spark or embedded

	Checks *gateway.Checks `json:"both,omitempty"`
}

// Column describes a column. Its type is as dtypes shows it.
type Column struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable"`
}

// mostRows is the most that Spark's show takes.
const mostRows = math.MaxInt32 - 16

// fetch runs a relation. Spark's own show draws the table, so every type that Spark has can be seen.
func (s *Session) fetch(ctx context.Context, relation *pb.Relation) (*Result, error) {
	limit := min(s.options.Limit, mostRows)
	if limit == 0 {
		limit = mostRows
	}
	if !s.options.Values {
		show := &pb.ShowString{Input: relation, NumRows: int32(limit)}
		_, rows, err := s.collect(ctx, &pb.Relation{RelType: &pb.Relation_ShowString{ShowString: show}})
		if err != nil {
			return nil, err
		} else if len(rows) != 1 || len(rows[0]) != 1 {
			return nil, errors.New("the server sent no table")
		}
		text, _ := rows[0][0].(string)
		if strings.HasPrefix(text, "++\n") { // no columns, as from CREATE
			return &Result{}, nil
		}
		if !strings.HasSuffix(text, "\n") {
			text += "; --limit 0 shows all\n"
		}
		return &Result{Text: text}, nil
	}

	if limit < mostRows {
		relation = limited(relation, int32(limit+1))
	}
	schema, rows, err := s.collect(ctx, relation)
	if err != nil {
		return nil, err
	}
	result := described(schema)
	result.Truncated = len(rows) > limit
	for _, row := range rows[:min(len(rows), limit)] {
		for i, field := range schema.Fields {
			row[i] = jsonValue(row[i], field.Type)
		}
		result.Rows = append(result.Rows, row)
	}
	return result, nil
}

func described(schema *types.Type) *Result {
	result := &Result{Schema: []Column{}, Rows: [][]any{}}
	for _, field := range schema.Fields {
		result.Schema = append(result.Schema, Column{field.Name, field.Type.String(), field.Nullable})
	}
	return result
}

// decode runs work that may meet a type which the engine has no values for.
func decode(work func()) (err error) {
	defer func() {
		if decline, ok := errors.AsType[*fault.Decline](err); ok {
			err = fmt.Errorf("--json cannot hold %s: cast the column to a string", decline.Reason)
		}
	}()
	defer fault.Catch(&err)
	work()
	return nil
}

func (s *Session) collect(ctx context.Context, relation *pb.Relation) (schema *types.Type, rows []types.Row, err error) {
	schema = types.StructOf()
	err = s.spark.Execute(ctx, &pb.ExecutePlanRequest{Plan: connect.Query(relation)}, func(response *pb.ExecutePlanResponse) error {
		return decode(func() {
			if response.GetSchema() != nil {
				schema = types.FromProto(response.GetSchema())
			}
			if batch := response.GetArrowBatch(); batch != nil {
				_, more := formats.DecodeArrow(batch.GetData(), math.MaxInt)
				rows = append(rows, more...)
			}
		})
	})
	return schema, rows, err
}

// inspect gives a query's schema, its plan or both, and does not run it.
func (s *Session) inspect(ctx context.Context, relation *pb.Relation) (result *Result, err error) {
	request := connect.SchemaOf(relation)
	if !s.options.Values {
		request.Analyze = &pb.AnalyzePlanRequest_TreeString_{TreeString: &pb.AnalyzePlanRequest_TreeString{Plan: connect.Query(relation)}}
	}
	response, err := s.spark.Analyze(ctx, request)
	if err != nil {
		return nil, err
	}
	if result = (&Result{}); s.options.Values {
		err = decode(func() { result = described(types.FromProto(response.GetSchema().GetSchema())) })
	} else if s.options.Schema {
		result.Text = response.GetTreeString().GetTreeString()
	}
	if err != nil || !s.options.Explain {
		return result, err
	}

	explain := &pb.AnalyzePlanRequest_Explain{Plan: connect.Query(relation), ExplainMode: pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_SIMPLE}
	response, err = s.spark.Analyze(ctx, &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Explain_{Explain: explain}})
	result.Plan, result.PlanOf = strings.TrimRight(response.GetExplain().GetExplainString(), "\n")+"\n", "spark"
	if refused(err) && s.options.Gateway.Remote == "" && s.options.Gateway.Engine != gateway.Spark {
		s.options.Log.Info(message(err))
		result.PlanOf = "embedded"
		result.Text += "== sparkproof's embedded plan (not Spark's) ==\n"
		result.Plan, err = s.gateway.EmbeddedPlan(ctx, s.spark, relation)
	}
	result.Text += result.Plan
	return result, err
}

// jsonValue returns a value in a form that JSON holds without loss.
func jsonValue(value any, t *types.Type) any {
	switch v := value.(type) {
	case float64:
		switch {
		case math.IsNaN(v):
			return "NaN"
		case math.IsInf(v, 0):
			return map[bool]string{true: "Infinity", false: "-Infinity"}[v > 0]
		case t == types.Float:
			return float32(v)
		}
	case types.Decimal:
		return json.Number(v.StringFixed(int32(t.Scale)))
	case string:
		if t == types.Binary {
			return base64.StdEncoding.EncodeToString([]byte(v))
		}
	case int64:
		switch {
		case t == types.Date:
			return temporal.DateText(v)
		case t.IsTimestamp():
			return strings.Replace(temporal.TimestampText(v, time.UTC), " ", "T", 1) + map[*types.Type]string{types.Timestamp: "Z"}[t]
		case t.IsInterval():
			return temporal.IntervalText(v, t)
		}
	case types.Interval:
		return temporal.CalendarText(v)
	case types.Map:
		entries := object{}
		for i, key := range v.Keys {
			name, isText := jsonValue(key, t.Key).(string)
			if !isText {
				text, _ := json.Marshal(jsonValue(key, t.Key)) // all that this function returns can be encoded
				name = string(text)
			}
			entries = append(entries, member{name, jsonValue(v.Values[i], t.Elem)})
		}
		return entries
	case []any:
		elements, fields := []any{}, object{}
		for i, part := range v {
			if t.Kind == types.ArrayKind {
				elements = append(elements, jsonValue(part, t.Elem))
			} else {
				fields = append(fields, member{t.Fields[i].Name, jsonValue(part, t.Fields[i].Type)})
			}
		}
		if t.Kind == types.ArrayKind {
			return elements
		}
		return fields
	}
	return value
}

// object is a JSON object that keeps its order, and names that repeat.
type object []member

type member struct {
	name  string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([]string, len(o))
	for i, m := range o {
		name, _ := json.Marshal(m.name) // a string always encodes
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		members[i] = string(name) + ":" + string(value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// Printable escapes the characters with which data could steer a terminal.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
