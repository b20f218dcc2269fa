package engine

import (
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

// Register makes a Python function callable by its name, and reports whether it
// did. It does not if the name is a built-in's, or could be read as several.
func (s *Session) Register(function *pb.CommonInlineUserDefinedFunction) bool {
	name := strings.ToLower(function.GetFunctionName())
	if udf.Builtin(name) || functions.Lookup(name) != nil || strings.ContainsAny(name, ".` ") {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.python[name] = function
	return true
}

// Function implements [analyze.Session].
func (r *request) Function(name string) *pb.CommonInlineUserDefinedFunction {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.python[strings.ToLower(name)]
}
