package functions

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/json"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/formats/scalar"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "to_json", Args: all(withOptions(1), exact(anyType), checkToJSON), Result: is(types.String), Null: always,
			NullIntolerant: true, Compile: toJSON},
		{Name: "from_json", Args: all(withOptions(2), withSchema, exact(types.String), checkFromJSON), Result: func(c *call) *types.Type { return c.Type },
			Null: always, Display: displayFromJSON, NullIntolerant: true, Compile: fromJSON},
		{Name: "schema_of_json", Args: all(withOptions(1), exact(types.String), sampleRecord), Result: is(types.String), Null: never,
			Eval: func(c *call, v []any) any { return jsonCodec(c).TypeOf(v[0].(string)).SQL() }},
		{Name: "get_json_object", Args: exact(types.String, types.String), Result: is(types.String), Null: always, Compile: getJSONObject},
		{Name: "json_tuple", Args: checkJSONTuple, Result: jsonTupleColumns, Null: never, Generator: expr.Rows, Compile: jsonTuple},
		{Name: "json_array_length", Args: exact(types.String), Result: is(types.Integer), Null: always, Eval: unary(json.Length)},
		{Name: "json_object_keys", Args: exact(types.String), Result: is(types.ArrayOf(types.String, true)), Null: always, Eval: unary(json.Keys)},
	})
}

// TextCasts returns the conversions that CSV and JSON share with casts.
func TextCasts() scalar.Casts {
	return scalar.Casts{Format: Format, ParseFloat: ParseJavaFloat, ParseDecimal: ParseJavaDecimal}
}

// textOptions is a function's options, as keys and values with NULs between
// them, so that two calls can be compared.
type textOptions string

// withOptions moves the map of options, which may follow so many arguments, into the call's Option.
func withOptions(count int) func(*call) {
	return func(c *call) {
		c.Option = textOptions("")
		if len(c.Args) != count+1 {
			return
		}
		given := c.Args[count]
		if c.Args = c.Args[:count]; !given.Is("map") || !given.Foldable() || !given.Type.Same(types.MapOf(types.String, types.String, true)) {
			panic(fault.Declined("options of %s that are not a constant map of strings", c.Name))
		}
		var parts []string
		entries := given.Fold().(types.Map)
		for i, key := range entries.Keys {
			value, ok := entries.Values[i].(string)
			if parts = append(parts, key.(string), value); !ok || strings.Contains(key.(string)+value, "\x00") {
				panic(fault.Declined("an option of %s that is NULL or holds a NUL", c.Name))
			}
		}
		c.Option = textOptions(strings.Join(parts, "\x00"))
	}
}

func optionsOf(c *call) *option.Set {
	given := map[string]string{}
	if text, _ := c.Option.(textOptions); text != "" {
		for pair := range slices.Chunk(strings.Split(string(text), "\x00"), 2) {
			given[pair[0]] = pair[1]
		}
	}
	return option.New(c.Name, given)
}

// withSchema moves the second argument, a type in DDL or JSON, into the call's Type.
func withSchema(c *call) {
	if len(c.Args) != 2 {
		panic(declineArity(c))
	}
	constant(1)(c)
	text, ok := c.Args[1].Fold().(string)
	switch {
	case !ok || c.Args[1].Type != types.String:
		panic(declineTypes(c))
	case strings.HasPrefix(text, "{"):
		c.Type = types.FromJSON([]byte(text))
	case fault.Try(func() { c.Type = types.FromProto(parse.ColumnsOrType(text)) }) != nil:
		panic(fault.Declined("%s with a schema that does not parse", c.Name)) // Spark wraps one of its attempts' errors
	}
	c.Type, c.Args = c.Type.AsNullable(), c.Args[:1]
}

// sampleRecord checks the argument from which a schema is inferred.
func sampleRecord(c *call) {
	if !c.Args[0].Foldable() {
		panic(mismatch("NON_FOLDABLE_INPUT", "The argument of %s must be a constant, but it is %s.", c.Name, Text(c.Args[0])))
	}
	if c.Args[0].Fold() == nil {
		panic(mismatch("UNEXPECTED_NULL", "The argument of %s cannot be NULL.", c.Name))
	}
}

func jsonCodec(c *call) *json.Codec {
	options := optionsOf(c)
	options.Ignore("multiLine")
	codec := json.New(TextCasts(), c.Settings, options)
	options.Close()
	return codec
}

func checkJSONRoot(c *call, t *types.Type) {
	if !t.IsNested() {
		panic(mismatch("INVALID_JSON_SCHEMA", "%s needs a struct, an array or a map, not %s.", c.Name, t))
	}
}

func checkToJSON(c *call) {
	checkJSONRoot(c, c.Args[0].Type)
	jsonCodec(c)
}

func toJSON(c *call, compiler *expr.Compiler) expr.Evaluator {
	codec := jsonCodec(c)
	return compiler.Strict(c, func(v []any) any { return string(codec.Append(nil, v[0], c.Args[0].Type)) })
}

func checkFromJSON(c *call) {
	checkJSONRoot(c, c.Type)
	if !json.HasStringKeys(c.Type) {
		panic(mismatch("INVALID_JSON_MAP_KEY_TYPE", "The keys of a map in JSON are strings, so it cannot be read as %s.", c.Type))
	}
	checkParseMode(c, jsonCodec(c).Malformed)
}

func checkParseMode(c *call, malformed option.Malformed) {
	if malformed.Mode == option.DropMalformed {
		panic(fault.Declined("%s in the mode %s", c.Name, malformed.Mode))
	}
}

func displayFromJSON(c *call) string {
	if c.Type.Kind == types.MapKind {
		return "entries"
	}
	return shownAs(c.Name)(c)
}

func fromJSON(c *call, compiler *expr.Compiler) expr.Evaluator {
	decoder := jsonCodec(c).Decoder(c.Type)
	_, corrupt := decoder.Split(c.Type)
	return compiler.Strict(c, func(v []any) any {
		rows := decoder.Append(nil, v[0].(string))
		switch {
		case len(rows) == 0:
			return nil
		case c.Type.Kind != types.StructKind:
			return rows[0][0]
		case corrupt >= 0 && rows[0][corrupt] != nil && c.Option == textOptions("") && json.Keys(v[0].(string)) != nil:
			// Without options, the optimizer may narrow the schema to the one field that is used.
			panic(fault.Declined("from_json's corrupt record, when a value is of the wrong type"))
		}
		return rows[0]
	})
}

func getJSONObject(c *call, compiler *expr.Compiler) expr.Evaluator {
	codec, arguments := jsonCodec(c), compiler.Row(c.Args)
	var (
		text  any
		path  json.Path
		sound bool
	)
	return func(row types.Row) any {
		v := arguments(row)
		if v[0] == nil || v[1] == nil {
			return nil
		}
		if v[1] != text {
			text = v[1]
			path, sound = json.ParsePath(v[1].(string))
		}
		if !sound {
			return nil
		}
		return codec.Extract(v[0].(string), path)
	}
}

func checkJSONTuple(c *call) {
	if len(c.Args) < 2 {
		panic(declineArity(c))
	}
	if slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return arg.Type != types.String }) {
		panic(mismatch("NON_STRING_TYPE", "Every argument of json_tuple must be a string, but they are %v.", typesOf(c.Args)))
	}
}

func jsonTupleColumns(c *call) *types.Type {
	fields := make([]types.Field, len(c.Args)-1)
	for i := range fields {
		fields[i] = types.Field{Name: "c" + strconv.Itoa(i), Type: types.String, Nullable: true}
	}
	return types.StructOf(fields...)
}

func jsonTuple(c *call, compiler *expr.Compiler) expr.Evaluator {
	codec := jsonCodec(c)
	return eager(func(_ *call, v []any) any {
		record, _ := v[0].(string)
		return []any{codec.Tuple(record, v[1:])}
	})(c, compiler)
}
