// Package parse reads Spark SQL into Connect messages.
package parse

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Expression reads an expression, with an alias or without.
func Expression(_ *conf.Settings, _ string) *pb.Expression { panic(fault.Declined("SQL text")) }

// DataType reads a type, such as array<int>.
func DataType(_ string) *pb.DataType { panic(fault.Declined("SQL text")) }

// Schema reads a list of columns, such as "id int, name string", or else a type.
func Schema(_ string) *pb.DataType { panic(fault.Declined("SQL text")) }

// Identifier reads a name with its qualifiers, such as a table's.
func Identifier(text string) []string { return []string{text} }
