package files

import (
	"regexp"

	"github.com/google/uuid"
)

// The names of a write's files share a random id. Spark orders files by size,
// so a later read needs to know how far ours may differ from those that Spark
// would have written. The end of the id says so; unlike a note kept elsewhere,
// it follows the file wherever it is copied, and no other reader minds it.
const (
	jobMark = "5a9f00d"

	otherSize = "0" // the rows are Spark's, but the bytes are not
	otherRows = "1" // nor is the order of the rows, or their sharing among files
)

var markedName = regexp.MustCompile(jobMark + `(.)[-.]c\d{3}\.[^/]*$`)

// newJob returns an id for a write.
func newJob(sameRows, sameBytes bool) string {
	id := uuid.NewString()
	switch start := id[:len(id)-len(jobMark)-1] + jobMark; {
	case !sameRows:
		return start + otherRows
	case !sameBytes:
		return start + otherSize
	}
	return id
}

func (f *file) oddSize() bool { return markedName.MatchString(f.path) }

func (f *file) oddRows() bool {
	match := markedName.FindStringSubmatch(f.path)
	return match != nil && match[1] == otherRows
}
