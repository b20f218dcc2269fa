package analyze

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// understood lists, by message, the fields that the engine reads or that
// cannot matter. Any other field that is set is a decline, so a newer client's
// option is never silently ignored. A star allows every field that the bindings
// know: those of a oneof, whose switch declines the cases that it lacks. A dash allows none.
var understood = map[protoreflect.Name]string{
	"Relation":       "*",
	"RelationCommon": "source_info plan_id origin",

	"LocalRelation": "data schema",
	"Range":         "start end step num_partitions",
	"Read":          "named_table data_source",
	"DataSource":    "format schema options paths",
	"NamedTable":    "unparsed_identifier",
	"Parse":         "input format schema options",
	"SubqueryAlias": "input alias",
	"Hint":          "input name parameters",

	"SQL":                           "query named_arguments pos_arguments",
	"WithRelations":                 "root references",
	"UnresolvedTableValuedFunction": "function_name arguments",
	"LateralJoin":                   "left right join_condition join_type",
	"SubqueryExpression":            "plan_id subquery_type in_subquery_values",
	"SqlCommand":                    "input",

	"Project":            "input expressions",
	"WithColumns":        "input aliases",
	"WithColumnsRenamed": "input renames",
	"Rename":             "col_name new_col_name",
	"ToDF":               "input column_names",
	"ToSchema":           "input schema",
	"Drop":               "input columns column_names",
	"Filter":             "input condition",

	"Aggregate":    "input group_type grouping_expressions aggregate_expressions pivot grouping_sets",
	"Pivot":        "col values",
	"GroupingSets": "grouping_set",
	"Deduplicate":  "input column_names all_columns_as_keys within_watermark",
	"Unpivot":      "input ids values variable_column_name value_column_name",
	"Values":       "values",
	"Join":         "left right join_condition join_type using_columns",
	"SetOperation": "left_input right_input set_op_type is_all by_name allow_missing_columns",

	"Sort":                    "input order is_global",
	"Limit":                   "input limit",
	"Offset":                  "input offset",
	"Tail":                    "input limit",
	"Sample":                  "input lower_bound upper_bound with_replacement seed deterministic_order",
	"Repartition":             "input num_partitions shuffle",
	"RepartitionByExpression": "input partition_exprs num_partitions",
	"ShowString":              "input num_rows truncate vertical",

	"NAFill":       "input cols values",
	"NADrop":       "input cols min_non_nulls",
	"NAReplace":    "input cols replacements",
	"Replacement":  "old_value new_value",
	"StatDescribe": "input cols",
	"StatSummary":  "input statistics",
	"StatCorr":     "input col1 col2 method",
	"StatCov":      "input col1 col2",
	"StatCrosstab": "input col1 col2",

	"Catalog":            "*",
	"CurrentCatalog":     "-",
	"CurrentDatabase":    "-",
	"SetCurrentDatabase": "db_name",
	"DatabaseExists":     "db_name",
	"TableExists":        "table_name db_name",
	"ListDatabases":      "pattern",
	"ListTables":         "db_name pattern",
	"ListColumns":        "table_name",
	"DropTempView":       "view_name",
	"ClearCache":         "-",

	"Expression":                    "*",
	"ExpressionCommon":              "origin",
	"Literal":                       "*",
	"Decimal":                       "value precision scale",
	"CalendarInterval":              "months days microseconds",
	"Array":                         "element_type elements",
	"UnresolvedAttribute":           "unparsed_identifier plan_id is_metadata_column",
	"UnresolvedFunction":            "function_name arguments is_distinct is_user_defined_function is_internal",
	"CallFunction":                  "function_name arguments",
	"ExpressionString":              "expression",
	"UnresolvedStar":                "unparsed_target plan_id",
	"UnresolvedExtractValue":        "child extraction",
	"UpdateFields":                  "struct_expression field_name value_expression",
	"Alias":                         "expr name metadata",
	"Cast":                          "expr type type_str eval_mode",
	"SortOrder":                     "child direction null_ordering",
	"LambdaFunction":                "function arguments",
	"UnresolvedNamedLambdaVariable": "name_parts",
	"Window":                        "window_function partition_spec order_spec frame_spec",
	"WindowFrame":                   "frame_type lower upper",
	"FrameBoundary":                 "current_row unbounded value",

	"CommonInlineUserDefinedFunction": "function_name deterministic arguments python_udf",
	"PythonUDF":                       "output_type eval_type command python_ver",
	"MapPartitions":                   "input func is_barrier",
	"GroupMap":                        "input grouping_expressions func",

	"WriteOperation":             "input source path table mode partitioning_columns options",
	"SaveTable":                  "table_name save_method",
	"CheckpointCommand":          "relation local eager storage_level",
	"StorageLevel":               "*",
	"CreateDataFrameViewCommand": "input name replace",
}

// friendlyNames are what users call the messages that are declined most.
var friendlyNames = map[protoreflect.Name]string{
	"CoGroupMap":           "cogroup",
	"MlRelation":           "ML",
	"CachedRemoteRelation": "a frame that Spark holds",
}

var understoodFields = func() map[protoreflect.Name][]string {
	fields := map[protoreflect.Name][]string{}
	for message, list := range understood {
		fields[message] = strings.Fields(list)
	}
	return fields
}()

// Understood declines a message that has anything which the engine does not
// read. The relations inside it are checked when they are resolved.
func Understood(message proto.Message) { checkFields(message.ProtoReflect(), 0) }

func checkFields(message protoreflect.Message, depth int) {
	name := message.Descriptor().Name()
	fields, known := understoodFields[name]
	switch {
	case depth > 0 && name == "Relation", name == "Origin", name == "DataType":
		return
	case !known && friendlyNames[name] != "":
		panic(fault.Declined("%s", friendlyNames[name]))
	case !known:
		panic(fault.Declined("the plan element %s", name))
	case len(message.GetUnknown()) > 0:
		panic(fault.Declined("an unknown field of %s", name))
	case depth > MaxDepth:
		panic(fault.Declined("an expression more than %d levels deep", MaxDepth))
	}
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case fields[0] != "*" && !slices.Contains(fields, string(field.Name())):
			panic(fault.Declined("%s in %s", field.Name(), name))
		case field.IsMap():
			if field.MapValue().Message() != nil {
				value.Map().Range(func(_ protoreflect.MapKey, entry protoreflect.Value) bool {
					checkFields(entry.Message(), depth+1)
					return true
				})
			}
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				checkFields(value.List().Get(i).Message(), depth+1)
			}
		default:
			checkFields(value.Message(), depth+1)
		}
		return true
	})
}
