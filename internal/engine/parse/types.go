package parse

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	unknownType = fault.Condition{Class: fault.Parse, Name: "UNSUPPORTED_DATATYPE", SQLState: "0A000"}
	missingSize = fault.Condition{Class: fault.Parse, Name: "DATATYPE_MISSING_SIZE", SQLState: "42K01"}
)

var plainTypes = map[string]*types.Type{
	"VOID": types.Null, "BOOLEAN": types.Boolean, "STRING": types.String, "BINARY": types.Binary,
	"TINYINT": types.Byte, "BYTE": types.Byte, "SMALLINT": types.Short, "SHORT": types.Short,
	"INT": types.Integer, "INTEGER": types.Integer, "BIGINT": types.Long, "LONG": types.Long,
	"FLOAT": types.Float, "REAL": types.Float, "DOUBLE": types.Double,
	"DATE": types.Date, "TIMESTAMP": types.Timestamp, "TIMESTAMP_LTZ": types.Timestamp, "TIMESTAMP_NTZ": types.TimestampNTZ,
}

var (
	yearMonthFields = []string{"YEAR", "MONTH"}
	dayTimeFields   = []string{"DAY", "HOUR", "MINUTE", "SECOND"}
)

func newTypeParser(text string) *parser {
	p := newParser(nil, text)
	// A marker or a collation can stand where the rules here expect none.
	p.complete = !slices.ContainsFunc(p.tokens, func(t token) bool { return t.key == "?" || t.key == "!" || t.key == "COLLATE" })
	return p
}

func (p *parser) dataType() *pb.DataType { return p.typeWith(false) }

func (p *parser) castType() *pb.DataType { return p.typeWith(true) }

// typeWith reads a type. If it is loose, CHAR and VARCHAR mean STRING.
func (p *parser) typeWith(loose bool) *pb.DataType {
	defer p.restore(p.depth)
	p.deeper()
	name := p.peek(0)
	p.identifier()
	switch name.key {
	case "ARRAY", "MAP", "STRUCT":
		return p.nestedType(name, loose)
	case "INTERVAL":
		return p.intervalType().Proto()
	case "TIME", "VARIANT", "GEOMETRY", "GEOGRAPHY":
		panic(fault.Declined("the type %s", name.key))
	case "TIMESTAMP":
		if p.accept("WITHOUT", "TIME", "ZONE") {
			return types.TimestampNTZ.Proto()
		}
		if p.accept("WITH", "LOCAL", "TIME", "ZONE") {
			return types.Timestamp.Proto()
		}
	}
	var sizes []int
	if p.sees("(") {
		sizes = enclosed(p, p.size)
	}
	switch name.key {
	case "DECIMAL", "DEC", "NUMERIC":
		if len(sizes) <= 2 {
			return decimalType(sizes).Proto()
		}
	case "CHAR", "CHARACTER", "VARCHAR":
		if len(sizes) == 0 {
			p.object(missingSize, name, "The type %s needs a length, as in %[1]s(10)", name.key)
		} else if !loose {
			panic(fault.Declined("columns of the type %s", name.key))
		}
		if len(sizes) <= 1 {
			return types.String.Proto()
		}
	}
	if t := plainTypes[name.key]; t != nil && sizes == nil {
		return t.Proto()
	}
	p.object(unknownType, name, "There is no type %s", p.since(name))
	return types.Null.Proto()
}

// since returns the text from a token to the last one taken.
func (p *parser) since(first token) string { return p.text[first.start:p.tokens[p.at-1].end] }

func (p *parser) size() int {
	n, err := strconv.ParseInt(p.peek(0).text, 10, 32)
	if p.peek(0).kind == numberToken && err != nil || p.sees(":") {
		panic(fault.Declined("a type with an odd size"))
	}
	if err != nil {
		panic(p.unexpected())
	}
	p.take()
	return int(n)
}

func decimalType(sizes []int) *types.Type {
	precision, scale := 10, 0
	if len(sizes) > 0 {
		precision = sizes[0]
	}
	if len(sizes) > 1 {
		scale = sizes[1]
	}
	return types.FromProto(types.DecimalOf(precision, scale).Proto()) // which checks them
}

func (p *parser) intervalType() *types.Type {
	for kind, fields := range map[types.Kind][]string{types.YearMonthKind: yearMonthFields, types.DayTimeKind: dayTimeFields} {
		if start := slices.Index(fields, p.acceptOne(fields...)); start >= 0 {
			end := start
			if p.accept("TO") {
				if end = slices.Index(fields, p.take().key); end <= start {
					panic(fault.Declined("an interval type with odd fields"))
				}
			}
			return &types.Type{Kind: kind, Start: start, End: end}
		}
	}
	return types.Calendar
}

func (p *parser) nestedType(name token, loose bool) *pb.DataType {
	if name.key == "STRUCT" && (p.accept("<>") || p.accept("<", ">")) {
		return structType(nil)
	}
	if p.sees("(") {
		panic(fault.Declined("a nested type with parentheses"))
	}
	if !p.accept("<") {
		incomplete := fault.Condition{Class: fault.Parse, Name: "INCOMPLETE_TYPE_DEFINITION." + name.key, SQLState: "42K01"}
		p.object(incomplete, name, "The type %s needs the types inside it, between < and >", name.key)
		return types.Null.Proto()
	}
	var t *pb.DataType
	switch name.key {
	case "ARRAY":
		t = &pb.DataType{Kind: &pb.DataType_Array_{Array: &pb.DataType_Array{ElementType: p.typeWith(loose), ContainsNull: true}}}
	case "MAP":
		key := p.typeWith(loose)
		p.expect(",")
		t = &pb.DataType{Kind: &pb.DataType_Map_{Map: &pb.DataType_Map{KeyType: key, ValueType: p.typeWith(loose), ValueContainsNull: true}}}
	default:
		t = structType(list(p, func() *pb.DataType_StructField {
			name := p.declaredName()
			p.accept(":")
			return p.field(name, p.typeWith(loose))
		}))
	}
	p.expect(">")
	return t
}

func (p *parser) columns() *pb.DataType {
	return structType(list(p, func() *pb.DataType_StructField { return p.field(p.declaredName(), p.dataType()) }))
}

// field reads what may follow a field's type.
func (p *parser) field(name string, t *pb.DataType) *pb.DataType_StructField {
	field := &pb.DataType_StructField{Name: name, DataType: t, Nullable: !p.accept("NOT", "NULL")}
	if p.accept("COMMENT") {
		metadata, _ := json.Marshal(map[string]string{"comment": p.stringValue()}) // strings cannot fail
		field.Metadata = new(string(metadata))
	}
	return field
}

func structType(fields []*pb.DataType_StructField) *pb.DataType {
	return &pb.DataType{Kind: &pb.DataType_Struct_{Struct: &pb.DataType_Struct{Fields: fields}}}
}
