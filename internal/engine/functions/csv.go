package functions

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/csv"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "to_csv", Args: all(withOptions(1), checkToCSV), Result: is(types.String), Null: always, NullIntolerant: true, Compile: toCSV},
		{Name: "from_csv", Args: all(withOptions(2), withSchema, exact(types.String), checkFromCSV), Result: func(c *call) *types.Type { return c.Type },
			NullIntolerant: true, Compile: fromCSV},
		{Name: "schema_of_csv", Args: all(withOptions(1), exact(types.String), sampleRecord), Result: is(types.String), Null: never, Eval: schemaOfCSV},
	})
}

func csvCodec(c *call) *csv.Codec {
	options := optionsOf(c)
	codec := csv.New(TextCasts(), c.Settings, options, c.Name == "to_csv")
	options.Close()
	if codec.Header || codec.MultiLine {
		panic(fault.Declined("%s with a header or several lines", c.Name))
	}
	return codec
}

// csvRecord splits a function's argument.
func csvRecord(codec *csv.Codec, text any) csv.Record {
	if codec.Skips(text.(string)) {
		panic(fault.Declined("a blank line or a comment as a CSV record"))
	}
	return codec.Line(text.(string))
}

func checkToCSV(c *call) {
	if len(c.Args) != 1 || len(c.Args[0].Type.Fields) == 0 {
		panic(declineTypes(c))
	}
	csvCodec(c)
}

func toCSV(c *call, compiler *expr.Compiler) expr.Evaluator {
	codec := csvCodec(c)
	return compiler.Strict(c, func(v []any) any {
		line := codec.Append(nil, v[0].([]any), c.Args[0].Type)
		if len(line) == 0 {
			panic(fault.Declined("to_csv of a lone NULL"))
		}
		return string(line)
	})
}

func checkFromCSV(c *call) {
	if len(c.Type.Fields) == 0 || slices.ContainsFunc(c.Type.Fields, func(f types.Field) bool { return !f.Type.IsAtomic() }) {
		panic(fault.Declined("from_csv with the schema %s", c.Type))
	}
	checkParseMode(c, csvCodec(c).Malformed)
}

func fromCSV(c *call, compiler *expr.Compiler) expr.Evaluator {
	codec := csvCodec(c)
	decoder := codec.Decoder(c.Type, c.Type)
	return compiler.Strict(c, func(v []any) any { return decoder.Append(nil, csvRecord(codec, v[0]))[0] })
}

func schemaOfCSV(c *call, v []any) any {
	codec := csvCodec(c)
	record := csvRecord(codec, v[0])
	columns := slices.Repeat([]*types.Type{types.Null}, len(record.Fields))
	codec.Observe(columns, record)
	return csv.Schema(codec.Names(record), columns).SQL()
}
