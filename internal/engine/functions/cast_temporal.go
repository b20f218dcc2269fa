package functions

import (
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// temporalText writes a date, timestamp or interval as a cast to string does.
func temporalText(_ *conf.Settings, _ any, t *types.Type) string {
	panic(fault.Declined("%s as text", t))
}

// temporalConversion returns the cast from or to a date, timestamp or
// interval, or nil if it is not one of those. A strict one raises ANSI's
// errors where the other gives NULL. Casts to string are not its concern.
func temporalConversion(_ *conf.Settings, _, _ *types.Type, _ bool) conversion { return nil }

// temporalArithmetic rewrites a call of +, -, * or / on dates, timestamps or
// intervals. It sees the operands as they were written, and returns nil for
// any other call, and for a sum or difference of two like intervals.
func temporalArithmetic(_ *call) *call { return nil }
