package connect

import (
	"encoding/json"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Exception is a JVM exception as Spark's server reports one.
type Exception struct {
	Class     string
	Condition string
	SQLState  string
	Message   string
	Origin    string // ErrorInfo.metadata["sparkproof"]: embedded, refused or fault
	ID        string // if set, FetchErrorDetails has more to say
}

// superclass lists the parents by which clients choose their own exception
// class. Any other class extends Exception.
var superclass = map[string]string{
	"org.apache.spark.sql.catalyst.parser.ParseException":  "org.apache.spark.sql.AnalysisException",
	"org.apache.spark.SparkArithmeticException":            "java.lang.ArithmeticException",
	"org.apache.spark.SparkNumberFormatException":          "java.lang.NumberFormatException",
	"org.apache.spark.SparkDateTimeException":              "java.time.DateTimeException",
	"org.apache.spark.SparkArrayIndexOutOfBoundsException": "java.lang.ArrayIndexOutOfBoundsException",
	"org.apache.spark.SparkIllegalArgumentException":       "java.lang.IllegalArgumentException",
	"org.apache.spark.SparkUnsupportedOperationException":  "java.lang.UnsupportedOperationException",
	"org.apache.spark.SparkNoSuchElementException":         "java.util.NoSuchElementException",
	"org.apache.spark.SparkRuntimeException":               "java.lang.RuntimeException",
	"org.apache.spark.SparkUpgradeException":               "java.lang.RuntimeException",
	"org.apache.spark.SparkSQLException":                   "java.sql.SQLException",
	"org.apache.spark.api.python.PythonException":          "java.lang.RuntimeException",
	"java.lang.NumberFormatException":                      "java.lang.IllegalArgumentException",
	"java.lang.ArrayIndexOutOfBoundsException":             "java.lang.IndexOutOfBoundsException",
	"java.lang.IndexOutOfBoundsException":                  "java.lang.RuntimeException",
	"java.lang.IllegalArgumentException":                   "java.lang.RuntimeException",
	"java.lang.ArithmeticException":                        "java.lang.RuntimeException",
	"java.lang.UnsupportedOperationException":              "java.lang.RuntimeException",
	"java.util.NoSuchElementException":                     "java.lang.RuntimeException",
	"java.time.DateTimeException":                          "java.lang.RuntimeException",
}

// maxStatusBytes keeps a status within the 8 KiB of metadata that clients take.
// The message travels twice: percent-encoded, and in base64 among the details.
const maxStatusBytes = 1500

func (e *Exception) Error() string { return e.Message }

// Classes returns the exception's class and its ancestors.
func (e *Exception) Classes() []string {
	var classes []string
	for class := e.Class; class != ""; class = superclass[class] {
		classes = append(classes, class)
	}
	return append(classes, "java.lang.Exception", "java.lang.Throwable", "java.lang.Object")
}

// GRPCStatus gives the exception the form in which Spark's server sends it.
func (e *Exception) GRPCStatus() *status.Status {
	classes, _ := json.Marshal(e.Classes()) // strings always encode
	metadata := map[string]string{"classes": string(classes), "sparkproof": e.Origin}
	if e.Condition != "" {
		metadata["errorClass"], metadata["messageParameters"] = e.Condition, "{}"
	}
	if e.ID != "" {
		metadata["errorId"] = e.ID
	}
	if e.SQLState != "" {
		metadata["sqlState"] = e.SQLState
	}
	message := e.Message
	if len(message) > maxStatusBytes {
		message = message[:maxStatusBytes*2/3] + " ... " + message[len(message)-maxStatusBytes/3:]
	}
	plain := status.New(codes.Internal, strings.ToValidUTF8(message, "?"))
	detailed, err := plain.WithDetails(&errdetails.ErrorInfo{Reason: e.Class, Domain: "org.apache.spark", Metadata: metadata})
	if err != nil {
		return plain
	}
	return detailed
}

// ErrorInfo returns the details of an exception that a server raised, or nil
// for any other error, such as a broken connection.
func ErrorInfo(err error) *errdetails.ErrorInfo {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info
		}
	}
	return nil
}
