package analyze

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

var directFormats = []string{"parquet", "csv", "json", "text"}

// filesByName resolves a name such as parquet.`orders/2024`, or returns nil.
// Spark looks in the catalog first, where no name has a slash or a dot.
func (a *Analyzer) filesByName(name []string) (frame *Frame) {
	if len(name) != 2 || !slices.Contains(directFormats, strings.ToLower(name[0])) || !strings.ContainsAny(name[1], "/.") {
		return nil
	}
	err := fault.Try(func() { frame = a.files(&pb.Read_DataSource{Format: &name[0], Paths: name[1:]}) })
	if err != nil && err.Class != fault.Analysis { // Spark wraps these
		panic(fault.Declined("an error in reading files that SQL names"))
	} else if err != nil {
		panic(err)
	}
	return frame
}
