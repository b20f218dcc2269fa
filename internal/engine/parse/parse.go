// Package parse reads Spark SQL into Connect messages, which keep their place
// in the text (see [Span]).
//
// Hardly any word is reserved in Spark SQL, so much that looks wrong is valid:
// "FROM t WHERE" gives the table t the alias WHERE. The parser therefore raises a
// syntax error only for text that no reading can save, and declines whatever
// else it cannot follow. It never backtracks.
package parse

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Expression reads an expression, with an alias or without.
func Expression(settings *conf.Settings, text string) *pb.Expression {
	return whole(newParser(settings, text), (*parser).namedExpression)
}

// DataType reads a type, such as array<int>.
func DataType(text string) *pb.DataType { return whole(newTypeParser(text), (*parser).dataType) }

// CastType reads the target of a cast, in which CHAR and VARCHAR mean STRING.
func CastType(text string) *pb.DataType { return whole(newTypeParser(text), (*parser).castType) }

// Columns reads a list of columns, such as "id int, name string", as a struct.
func Columns(text string) *pb.DataType { return whole(newTypeParser(text), (*parser).columns) }

// ColumnsOrType reads a list of columns or else a type, as from_json does.
func ColumnsOrType(text string) *pb.DataType { return firstReading(text, Columns, DataType) }

// Schema reads what PySpark takes for a schema: a list of columns, a type, or
// the inside of a struct type, such as "id: int".
func Schema(text string) *pb.DataType {
	return firstReading(text, Columns, DataType, func(text string) *pb.DataType { return DataType("struct<" + text + ">") })
}

// Identifier reads a name with its qualifiers, such as a table's.
func Identifier(text string) []string { return whole(newParser(nil, text), (*parser).qualifiedName) }

// Span returns the bytes of the text from which an expression was read.
func Span(e *pb.Expression) (start, end int) {
	origin := e.GetCommon().GetOrigin().GetJvmOrigin()
	return int(origin.GetStartIndex()), int(origin.GetStopIndex()) + 1
}

// firstReading returns the first reading that succeeds, or raises the first one's error.
func firstReading(text string, readings ...func(string) *pb.DataType) (t *pb.DataType) {
	var first *fault.Error
	for _, read := range readings {
		err := fault.Try(func() { t = read(text) })
		if err == nil {
			return t
		}
		if first == nil {
			first = err
		}
	}
	panic(first)
}
