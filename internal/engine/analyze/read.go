package analyze

import (
	"slices"
	"time"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// FileSource is the [plan.Source] of a table of files.
type FileSource struct {
	*files.Table
	places   plan.Layout // in the table's schema
	fileName *expr.Expr
}

func (a *Analyzer) files(source *pb.Read_DataSource) *Frame {
	var schema *types.Type
	if source.GetSchema() != "" {
		if schema = Schema(source.GetSchema()); schema.Kind != types.StructKind {
			panic(fault.Declined("reading files with a schema that is not a struct"))
		}
	}
	table := files.Open(a.settings, source.GetFormat(), source.GetPaths(), source.GetOptions(), schema)
	a.Listings[source] = table.Listing
	return Scan(table)
}

// Scan returns the frame that reads a table of files.
func Scan(table *files.Table) *Frame {
	columns := plan.Columns(table.Schema)
	s := &FileSource{table, plan.LayoutOf(columns), plan.NewColumn(types.Field{Type: types.String})}
	s.places[s.fileName.ID] = files.FileName
	return newFrame(plan.New(plan.Scan{Source: s}, nil, columns))
}

var parseFormats = map[pb.Parse_ParseFormat]string{pb.Parse_PARSE_FORMAT_CSV: "csv", pb.Parse_PARSE_FORMAT_JSON: "json"}

// parse resolves read.json or read.csv of an RDD of strings, which gives an RDD of rows.
func (a *Analyzer) parse(message *pb.Parse) *Frame {
	input := a.Relation(message.GetInput()).Node
	lines, isInline := input.Op.(plan.Sliced)
	var schema *types.Type
	if message.Schema != nil {
		schema = types.FromProto(message.GetSchema())
	}
	format := parseFormats[message.GetFormat()]
	if !isInline || format == "" || len(input.Columns) != 1 || schema != nil && schema.Kind != types.StructKind {
		panic(fault.Declined("parsing what is not an RDD of JSON or CSV"))
	}
	partitions := plan.Map(lines.Partitions, func(rows []types.Row) []string {
		return plan.Map(rows, func(row types.Row) string {
			line, ok := row[0].(string)
			if !ok {
				panic(fault.Declined("parsing what is not a string"))
			}
			return line
		})
	})
	schema, rows := files.Parse(a.settings, format, partitions, message.GetOptions(), schema)
	return newFrame(plan.New(plan.Sliced{Partitions: rows}, nil, plan.Columns(schema)))
}

// FileName implements [plan.Source].
func (s *FileSource) FileName() *expr.Expr { return s.fileName }

// Read implements [plan.Source].
func (s *FileSource) Read(now time.Time, columns, filters []*expr.Expr) ([]func() []types.Row, bool) {
	request := files.Request{Columns: plan.Map(columns, func(c *expr.Expr) int { return s.places[c.ID] })}
	var pruning []*expr.Expr
	for _, filter := range filters {
		if !filter.Deterministic() || filter.Any(s.fileName.Equal) || plan.HasSubquery(filter) {
			continue
		}
		if implied := s.onPartitions(filter); implied != nil {
			pruning = append(pruning, implied)
		}
		filter.Columns(func(column *expr.Expr) {
			if s.isData(column) {
				request.Filtered = append(request.Filtered, column.Name)
			}
		})
		if filter.Kind == expr.CallKind && (filter.Is("isnotnull") || filter.Function.Strict()) && len(filter.Args) > 0 && s.isData(filter.Args[0]) {
			request.NotNull = append(request.NotNull, filter.Args[0].Name)
		}
	}
	conditions := (&expr.Compiler{Layout: plan.LayoutOf(columns), Now: now}).All(pruning)
	request.Keep = func(row types.Row) (keep bool) {
		fails := func(condition expr.Evaluator) bool { return condition(row) != true }
		if fault.Try(func() { keep = !slices.ContainsFunc(conditions, fails) }) != nil {
			panic(fault.Declined("an error in a filter on partition columns"))
		}
		return keep
	}
	partitions, exact := s.Scan(request)
	// Spark moves no filter below input_file_name, so it may not have pruned these partitions.
	return partitions, exact && (pruning == nil || !slices.Contains(request.Columns, files.FileName))
}

func (s *FileSource) isData(e *expr.Expr) bool {
	return e.Kind == expr.ColumnKind && !s.IsPartition(s.places[e.ID])
}

// onPartitions returns what a condition implies of the partition columns alone, or nil.
func (s *FileSource) onPartitions(condition *expr.Expr) *expr.Expr {
	if !condition.Any(s.isData) {
		return condition
	}
	if !condition.Is("and") && !condition.Is("or") {
		return nil
	}
	switch left, right := s.onPartitions(condition.Args[0]), s.onPartitions(condition.Args[1]); {
	case left != nil && right != nil:
		return functions.Call(condition.Settings, condition.Function.Name, left, right)
	case condition.Is("or"):
		return nil
	case left != nil:
		return left
	default:
		return right
	}
}
