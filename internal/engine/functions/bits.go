package functions

import (
	"encoding/hex"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var bitPositionRange = fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", SQLState: "22023"}

func init() {
	integers := all(promoteStrings, func(c *call) { operands(c, integral) })
	declare([]function{
		{Name: "&", Args: integers, Result: likeArg(0), Display: infix("&"), Eval: binary(bitAnd)},
		{Name: "|", Args: integers, Result: likeArg(0), Display: infix("|"), Eval: binary(bitOr)},
		{Name: "^", Args: integers, Result: likeArg(0), Display: infix("^"), Eval: binary(bitXor)},
		{Name: "~", Args: exact(integral), Result: likeArg(0), Display: pattern("~%s"), Eval: unary(func(n int64) int64 { return ^n })},

		bitShift("shiftleft", "<<", func(n int64, by, _ int) int64 { return n << by }),
		bitShift("shiftright", ">>", func(n int64, by, _ int) int64 { return n >> by }),
		bitShift("shiftrightunsigned", ">>>", func(n int64, by, width int) int64 { return int64(uint64(n) << (64 - width) >> (64 - width + by)) }),

		{Name: "bit_count", Args: exact(oneOf(integral, types.Boolean)), Result: is(types.Integer), Eval: unary(countBits)},
		{Name: "bit_get", Aliases: []string{"getbit"}, Args: args(integral, types.Integer), Result: is(types.Byte), Eval: getBit},

		{Name: "bin", Args: args(types.Long), Result: is(types.String), Eval: unary(func(n int64) string { return unsignedDigits(uint64(n), 2) })},
		{Name: "hex", Args: args(oneOf(types.Long, types.Binary, types.String)), Result: is(types.String), Eval: unary(hexDigitsOf)},
		{Name: "unhex", Args: args(types.String), Result: is(types.Binary), Null: always, Eval: unary(decodeHex)},
		{Name: "conv", Args: args(types.String, types.Integer, types.Integer), Result: is(types.String), Null: always, Eval: convertBase},
	})
}

func bitAnd(a, b int64) int64 { return a & b }

func bitOr(a, b int64) int64 { return a | b }

func bitXor(a, b int64) int64 { return a ^ b }

// bitShift declares a shift, whose distance wraps around at the type's width.
func bitShift(name, symbol string, shift func(n int64, by, width int) int64) function {
	return function{Name: name, Aliases: []string{symbol}, Args: args(oneOf(types.Integer, types.Long), types.Integer), Result: likeArg(0),
		Display: displayOperatorOrCall(symbol),
		Eval: func(c *call, v []any) any {
			width := c.Type.Bits()
			return c.Type.Wrap(shift(v[0].(int64), int(v[1].(int64))&(width-1), width))
		}}
}

// countBits counts in 64 bits, whatever the width of the type.
func countBits(value any) int64 {
	if n, ok := value.(int64); ok {
		return int64(bits.OnesCount64(uint64(n)))
	}
	return int64(types.Compare(value, false))
}

func getBit(c *call, v []any) any {
	position, width := v[1].(int64), int64(c.Args[0].Type.Bits())
	if position < 0 || position >= width {
		panic(bitPositionRange.New("%s has no bit %d: its positions are 0 to %d.", c.Args[0].Type, position, width-1))
	}
	return v[0].(int64) >> position & 1
}

func unsignedDigits(n uint64, base int) string { return strings.ToUpper(strconv.FormatUint(n, base)) }

func hexDigitsOf(value any) string {
	if n, ok := value.(int64); ok {
		return unsignedDigits(uint64(n), 16)
	}
	checkLength(2 * int64(len(value.(string))))
	return strings.ToUpper(hex.EncodeToString([]byte(value.(string))))
}

// decodeHex pads an odd count of digits on the left, and gives NULL for anything but digits.
func decodeHex(digits string) any {
	data, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
	return orNull(string(data), err == nil)
}

// convertBase reads digits up to the first that is not one, as an unsigned
// 64-bit number. A negative target base asks for a signed result.
func convertBase(c *call, v []any) any {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz"
	text, from, to := strings.Trim(v[0].(string), " "), int(v[1].(int64)), int(v[2].(int64))
	if base := max(to, -to); text == "" || min(from, base) < 2 || max(from, base) > len(alphabet) {
		return nil
	}
	text, negative := strings.CutPrefix(text, "-")
	rest := strings.TrimLeft(text, alphabet[:from]+strings.ToUpper(alphabet[:from]))
	n, err := strconv.ParseUint("0"+text[:len(text)-len(rest)], from, 64) // on overflow, n has every bit set
	if err != nil && c.Settings.ANSI {
		panic(arithmeticOverflow.New("%q in base %d overflows the 64 bits of conv.", v[0], from))
	}
	switch high := n > math.MaxInt64; {
	case to < 0 && high:
		return "-" + unsignedDigits(-n, -to)
	case to < 0 && negative:
		return "-" + unsignedDigits(n, -to)
	case negative && high:
		n = math.MaxUint64
	case negative:
		n = -n
	}
	return unsignedDigits(n, max(to, -to))
}
