package connect

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// Visitor is shown each message of a plan, parents first. It returns nil to go
// on into the message's fields, or a message of the same type (perhaps the very
// one) to put in its place, which is not entered.
type Visitor func(proto.Message) (proto.Message, error)

// Rewrite returns root with the visitor's replacements. It changes no message:
// the ancestors of a replacement are copied, and all else is shared. Types and
// literals hold no plan, and are not entered.
func Rewrite[M proto.Message](root M, visit Visitor) (M, error) {
	rewritten, err := rewrite(root, visit)
	if err != nil {
		return root, err
	}
	return rewritten.(M), nil
}

// Copy returns a new message that shares the fields of the original.
func Copy[M proto.Message](original M) M {
	from := original.ProtoReflect()
	to := from.New()
	from.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		to.Set(field, value)
		return true
	})
	to.SetUnknown(from.GetUnknown())
	return to.Interface().(M)
}

func rewrite(message proto.Message, visit Visitor) (proto.Message, error) {
	if replacement, err := visit(message); replacement != nil || err != nil {
		return replacement, err
	}
	switch message.(type) {
	case *pb.DataType, *pb.Expression_Literal, *pb.RelationCommon, *pb.ExpressionCommon:
		return message, nil
	}
	result := message
	var err error
	// child rewrites one message, and reports whether it changed.
	child := func(value protoreflect.Value) (protoreflect.Value, bool) {
		before, after := value.Message().Interface(), proto.Message(nil)
		if err == nil {
			after, err = rewrite(before, visit)
		}
		if err != nil || after == before {
			return value, false
		}
		return protoreflect.ValueOfMessage(after.ProtoReflect()), true
	}
	reflected := message.ProtoReflect()
	reflected.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		changed := false
		switch {
		case field.Message() == nil || field.IsMap() && field.MapValue().Message() == nil:
		case field.IsMap():
			entries := reflected.NewField(field)
			value.Map().Range(func(key protoreflect.MapKey, entry protoreflect.Value) bool {
				entry, differs := child(entry)
				entries.Map().Set(key, entry)
				changed = changed || differs
				return true
			})
			value = entries
		case field.IsList():
			items := reflected.NewField(field)
			for i := range value.List().Len() {
				item, differs := child(value.List().Get(i))
				items.List().Append(item)
				changed = changed || differs
			}
			value = items
		default:
			value, changed = child(value)
		}
		if changed {
			if result == message {
				result = Copy(message)
			}
			result.ProtoReflect().Set(field, value)
		}
		return err == nil
	})
	return result, err
}
