// Package fault defines the ways in which the engine stops short of an answer:
// an error that Spark would raise too, a decline, and a bug of ours.
//
// Inside the engine a fault travels as a panic, as it does inside
// encoding/json, so that a recursive analyzer and hundreds of small functions
// need no error plumbing. Every entry point turns it back into an error with
// [Catch]; none escapes to a caller.
package fault

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// Class is the JVM exception class behind an error. Clients choose their own
// exception class by it.
type Class string

// The classes that the engine raises.
const (
	Analysis             Class = "org.apache.spark.sql.AnalysisException"
	Parse                Class = "org.apache.spark.sql.catalyst.parser.ParseException"
	Arithmetic           Class = "org.apache.spark.SparkArithmeticException"
	NumberFormat         Class = "org.apache.spark.SparkNumberFormatException"
	DateTime             Class = "org.apache.spark.SparkDateTimeException"
	ArrayIndex           Class = "org.apache.spark.SparkArrayIndexOutOfBoundsException"
	IllegalArgument      Class = "org.apache.spark.SparkIllegalArgumentException"
	UnsupportedOperation Class = "org.apache.spark.SparkUnsupportedOperationException"
	NoSuchElement        Class = "org.apache.spark.SparkNoSuchElementException"
	Runtime              Class = "org.apache.spark.SparkRuntimeException"
	Upgrade              Class = "org.apache.spark.SparkUpgradeException"
	General              Class = "org.apache.spark.SparkException"
)

// Condition is one of Spark's error conditions. Declare each beside the code
// that raises it.
type Condition struct {
	Class    Class
	Name     string // such as "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"
	SQLState string
}

// AnalysisCondition returns a condition that Spark raises as an AnalysisException.
func AnalysisCondition(name, state string) Condition {
	return Condition{Class: Analysis, Name: name, SQLState: state}
}

// Error is an error that Spark raises for the same plan. The condition is
// Spark's; the wording is ours.
type Error struct {
	Condition
	Message string
	// Parameters are set where a client builds its own message from them.
	Parameters map[string]string
}

func (e *Error) Error() string {
	if e.SQLState == "" || strings.HasPrefix(e.Name, "_LEGACY") {
		return e.Message
	}
	return fmt.Sprintf("[%s] %s SQLSTATE: %s", e.Name, e.Message, e.SQLState)
}

// New returns an error with this condition.
func (c Condition) New(format string, args ...any) *Error {
	return &Error{Condition: c, Message: fmt.Sprintf(format, args...)}
}

// Decline says that the engine cannot be sure of Spark's answer.
type Decline struct {
	// Reason is a noun phrase, such as "the function soundex". It holds no row
	// values, so that a run's declines can be counted by reason.
	Reason string
}

func (d *Decline) Error() string { return "the embedded engine does not cover " + d.Reason }

// Declined returns a decline.
func Declined(format string, args ...any) *Decline {
	return &Decline{Reason: fmt.Sprintf(format, args...)}
}

// Canceled carries a context's error out of the engine.
type Canceled struct{ Cause error }

// Bug is any other panic in the engine.
type Bug struct {
	Value any
	Stack string
}

func (b *Bug) Error() string { return fmt.Sprintf("bug in sparkproof's engine: %v", b.Value) }

// Catch must be deferred. It stores a panic in *err as an [*Error], a [*Decline],
// a context's error or a [*Bug].
func Catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case *Error:
		*err = value
	case *Decline:
		*err = value
	case Canceled:
		*err = value.Cause
	default:
		*err = &Bug{Value: value, Stack: string(debug.Stack())}
	}
}

// Try runs f and returns the Spark error that it raised, if any. Declines and
// bugs keep unwinding.
func Try(f func()) (raised *Error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Error:
			raised = value
		default:
			panic(value)
		}
	}()
	f()
	return nil
}
