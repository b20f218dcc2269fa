package gateway

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"google.golang.org/grpc/status"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

const sqlException fault.Class = "org.apache.spark.SparkSQLException"

// The conditions of Spark's server that the gateway raises too.
var (
	invalidPlan = fault.Condition{Class: "org.apache.spark.sql.connect.common.InvalidPlanInput"}
	badArgument = fault.Condition{Class: "java.lang.IllegalArgumentException"}
	cannotParse = fault.Condition{Class: sqlException, Name: "CONNECT_INVALID_PLAN.CANNOT_PARSE", SQLState: "56K00"}
	canceled    = fault.Condition{Class: sqlException, Name: "OPERATION_CANCELED", SQLState: "HY008"}
)

func invalidHandle(kind string) fault.Condition {
	return fault.Condition{Class: sqlException, Name: "INVALID_HANDLE." + kind, SQLState: "HY000"}
}

func invalidCursor(kind string) fault.Condition {
	return fault.Condition{Class: sqlException, Name: "INVALID_CURSOR." + kind, SQLState: "HY109"}
}

func invalidClone(kind string) fault.Condition {
	return fault.Condition{Class: sqlException, Name: "INVALID_CLONE_SESSION_REQUEST.TARGET_SESSION_ID_" + kind, SQLState: "42K04"}
}

// refusal says that no one may answer. Its class is none that a test could expect of Spark.
func refusal(code, format string, args ...any) error {
	return &connect.Exception{Class: "sparkproof.Refusal", Origin: "refused", Message: code + ": " + fmt.Sprintf(format, args...)}
}

// ourFault says that the answer was lost through no fault of the plan.
func ourFault(format string, args ...any) error {
	return &connect.Exception{Class: "sparkproof.Fault", Origin: "fault", Message: "SPARKPROOF_FAULT: " + fmt.Sprintf(format, args...)}
}

// declined returns the reason if err is a decline, and otherwise "".
func declined(err error) string {
	if decline, ok := errors.AsType[*fault.Decline](err); ok {
		return decline.Reason
	}
	return ""
}

// raised reports whether err is an error that Spark raised, or would.
func raised(err error) bool {
	if _, ok := errors.AsType[*fault.Error](err); ok {
		return true
	}
	info := connect.ErrorInfo(err)
	origin := info.GetMetadata()["sparkproof"]
	return info != nil && (origin == "" || origin == "embedded") // the cluster may be another gateway
}

// guard runs a request's work, so that even a panic ends only that request, and
// returns its error in the form that clients understand.
func (g *Gateway) guard(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &fault.Bug{Value: value, Stack: string(debug.Stack())}
		}
		err = g.forClient(err)
	}()
	return work()
}

func (g *Gateway) forClient(err error) error {
	if spark, ok := errors.AsType[*fault.Error](err); ok {
		return &connect.Exception{
			Class: string(spark.Class), Condition: spark.Name, SQLState: spark.SQLState, Message: spark.Error(), Origin: "embedded",
		}
	}
	if bug, ok := errors.AsType[*fault.Bug](err); ok {
		g.options.Notify(fmt.Sprintf("please report this bug: %v\n%s", bug.Value, bug.Stack))
		return ourFault("a bug in sparkproof ended this request: %v. `--engine spark` avoids the embedded engine.", bug.Value)
	}
	if _, ok := status.FromError(err); ok {
		return err
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	return ourFault("%v", err)
}
