package analyze

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// This file fits columns to a schema by name.

func fieldNamed(t *types.Type, name string) int {
	return slices.IndexFunc(t.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

// reordered returns a value whose structs have the model's fields first, in the
// model's order, as unionByName needs. A field that it lacks is NULL, if that is allowed.
func (a *Analyzer) reordered(value *expr.Expr, model *types.Type, allowMissing bool) *expr.Expr {
	switch t := value.Type; {
	case sameFieldNames(t, model):
		return value
	case t.Kind == types.ArrayKind:
		return a.call("transform", value, &expr.Expr{Kind: expr.LambdaKind, Type: types.Null, Open: &expr.OpenLambda{
			Arity: 1,
			Body:  func(element []*expr.Expr) *expr.Expr { return a.reordered(element[0], model.Elem, allowMissing) },
		}})
	case t.Kind != types.StructKind:
		panic(fault.Declined("unionByName on maps of structs whose fields differ"))
	}
	var names []string
	var fields []*expr.Expr
	for _, wanted := range model.Fields {
		part := expr.Literal(nil, wanted.Type)
		if i := fieldNamed(value.Type, wanted.Name); i >= 0 {
			part = a.reordered(descend(a.settings, value, []string{wanted.Name}), wanted.Type, allowMissing)
		} else if !allowMissing {
			panic(fault.Declined("unionByName on a struct that lacks a field"))
		}
		names, fields = append(names, wanted.Name), append(fields, part)
	}
	for _, own := range value.Type.Fields {
		if fieldNamed(model, own.Name) < 0 {
			names, fields = append(names, own.Name), append(fields, descend(a.settings, value, []string{own.Name}))
		}
	}
	built := functions.Struct(a.settings, names, fields)
	if !value.Nullable {
		return built
	}
	return a.call("if", a.call("isnull", value), expr.Literal(nil, built.Type), built)
}

func sameFieldNames(a, b *types.Type) bool {
	return a.Kind != b.Kind || (a.Elem == nil || sameFieldNames(a.Elem, b.Elem)) &&
		slices.EqualFunc(a.Fields, b.Fields, func(x, y types.Field) bool {
			return strings.EqualFold(x.Name, y.Name) && sameFieldNames(x.Type, y.Type)
		})
}

// toSchema answers df.to for flat columns. A column stays as nullable as it was.
func (a *Analyzer) toSchema(message *pb.ToSchema) *Frame {
	input, schema := a.Relation(message.GetInput()), types.FromProto(message.GetSchema())
	return input.then(computing(input.Node, plan.Map(schema.Fields, func(wanted types.Field) item {
		found, to := input.named(wanted.Name), wanted.Type
		if len(found) > 1 || len(found) == 0 && !wanted.Nullable || wanted.Metadata != "" || schema.Kind != types.StructKind {
			panic(fault.Declined("df.to with metadata, or with a column that is missing or ambiguous"))
		}
		if len(found) == 0 {
			return renamed(expr.Literal(nil, to), wanted.Name)
		}
		column := *found[0]
		from := column.Type
		assignable := from.IsNumeric() && to.IsNumeric() || from.IsAtomic() && to == types.String || from.IsDatetime() && to.IsDatetime()
		switch {
		case column.Nullable && !wanted.Nullable || to.IsNested():
		case from.Equal(to):
			column.Name = wanted.Name
			return kept(&column)
		case assignable:
			cast := renamed(functions.Cast(a.settings, &column, to, functions.ANSICast), wanted.Name)
			cast.columns[0].Metadata = column.Metadata
			return cast
		}
		panic(fault.Declined("df.to from %s to %s", from.Name(), to.Name()))
	})))
}
