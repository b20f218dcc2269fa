package worker

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// The operations of the pickle format that rows need.
const (
	opProtocol4 = "\x80\x04"
	opStop      = "."
	opMark      = "("
	opList      = "l"
	opTuple     = "t"
	opCallWith1 = "\x85R" // a tuple of one, and a call with it
	opCall      = "R"
	opNone      = "N"
	opTrue      = "\x88"
	opFalse     = "\x89"
	opLong8     = "\x8a\x08"
	opFloat     = "G"
	opText      = "X"
	opBytes     = "B"
)

// pickler writes values so that Python loads what it would from the JVM.
type pickler struct {
	out        []byte
	asBytes    bool
	converters map[*types.Type]int // where each struct's converter is in the memo
}

// pickleRows returns a list of rows. Dates and times travel as numbers, which the converter of the row turns into objects.
func pickleRows(schema *types.Type, rows []types.Row, asBytes bool) []byte {
	p := &pickler{asBytes: asBytes, converters: map[*types.Type]int{}}
	p.write(opProtocol4 + opMark)
	for _, row := range rows {
		p.row(row, schema)
	}
	p.write(opList + opStop)
	return p.out
}

func (p *pickler) write(ops string) { p.out = append(p.out, ops...) }

func (p *pickler) global(module, name string) { p.write("c" + module + "\n" + name + "\n") }

func (p *pickler) sized(op, data string) {
	p.write(op)
	p.out = append(binary.LittleEndian.AppendUint32(p.out, uint32(len(data))), data...)
}

func (p *pickler) row(values []any, t *types.Type) {
	if index, ok := p.converters[t]; ok {
		p.out = fmt.Appendf(p.out, "g%d\n", index)
	} else {
		p.global("pyspark.sql.types", "_create_row_inbound_converter")
		p.global("pyspark.sql.types", "_parse_datatype_json_string")
		p.sized(opText, string(t.JSON()))
		p.write(opCallWith1 + opCallWith1)
		p.converters[t] = len(p.converters)
		p.out = fmt.Appendf(p.out, "p%d\n", p.converters[t])
	}
	p.write(opMark)
	for i, value := range values {
		p.value(value, t.Fields[i].Type)
	}
	p.write(opTuple + opCall)
}

func (p *pickler) value(value any, t *types.Type) {
	switch v := value.(type) {
	case nil:
		p.write(opNone)
	case bool:
		if v {
			p.write(opTrue)
		} else {
			p.write(opFalse)
		}
	case int64:
		p.out = binary.LittleEndian.AppendUint64(append(p.out, opLong8...), uint64(v))
	case float64:
		p.out = binary.BigEndian.AppendUint64(append(p.out, opFloat...), math.Float64bits(v))
	case types.Decimal:
		p.global("decimal", "Decimal")
		p.sized(opText, engineering(v))
		p.write(opCallWith1)
	case string:
		p.text(v, t)
	case []any:
		if t.Kind == types.StructKind {
			p.row(v, t)
			return
		}
		p.write(opMark)
		for _, element := range v {
			p.value(element, t.Elem)
		}
		p.write(opList)
	default:
		panic(fault.Declined("%s in a Python function that does not use Arrow", t.Name()))
	}
}

func (p *pickler) text(text string, t *types.Type) {
	switch {
	case t == types.Binary && p.asBytes:
		p.sized(opBytes, text)
	case t == types.Binary:
		p.global("builtins", "bytearray")
		p.sized(opBytes, text)
		p.write(opCallWith1)
	case utf8.ValidString(text):
		p.sized(opText, text)
	default:
		panic(fault.Declined("a string that is not valid UTF-8"))
	}
}

// engineering spells a decimal with the digits that Java's engineering notation
// gives it: a tiny one gains zeros until its exponent can be a multiple of three.
func engineering(d types.Decimal) string {
	const smallestPlain = -6
	zeros := 0
	if magnitude := d.NumDigits() - 1 + int(d.Exponent()); magnitude < smallestPlain && !d.IsZero() {
		zeros = max(0, (magnitude%3+3)%3+1-d.NumDigits())
	}
	return fmt.Sprintf("%s%sE%d", d.Coefficient(), strings.Repeat("0", zeros), int(d.Exponent())-zeros)
}
