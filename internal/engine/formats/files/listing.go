package files

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Listing is what a table found at its paths when it was opened. A classic
// DataFrame goes on reading just those files, whatever is added later.
type Listing struct {
	Format string
	Roots  []string    // the files and folders that the paths named
	Files  []Listed    // all that are under them
	Data   *types.Type // the columns that the files hold
	Given  *types.Type // the user's schema, or nil
	// Dropped is set for a table in the catalog, and reports whether it has been dropped.
	Dropped func() bool

	paths []string // absolute, and perhaps globs
}

// Listed is a file as it was when it was listed.
type Listed struct {
	Path     string
	Root     int // its index in Roots
	Size     int64
	Modified time.Time
}

func (f Listed) equal(other Listed) bool {
	return f.Path == other.Path && f.Size == other.Size && f.Modified.Equal(other.Modified)
}

func newListing(format string, paths []string) (*Listing, []*file) {
	l, found := &Listing{Format: strings.ToLower(cmp.Or(format, "parquet")), paths: paths}, walk{seen: map[string]bool{}}
	for _, path := range paths {
		l.Roots = append(l.Roots, roots(path)...)
	}
	for i, root := range l.Roots {
		found.add(root, 0)
		for _, f := range found.files[len(l.Files):] {
			l.Files = append(l.Files, Listed{f.path, i, f.size, must(os.Stat(f.path)).ModTime()})
		}
	}
	return l, found.files
}

// Changed reports whether the same paths might give other files or rows now.
func (l *Listing) Changed() bool {
	now, err := l.again()
	return err != nil || !slices.Equal(l.Roots, now.Roots) || now.Supersedes(l)
}

func (l *Listing) again() (now *Listing, err error) {
	defer fault.Catch(&err)
	now, _ = newListing(l.Format, l.paths)
	return now, nil
}

// Supersedes reports whether l has other files than an earlier listing of the same roots.
func (l *Listing) Supersedes(earlier *Listing) bool {
	sameRoots := slices.Equal(slices.Sorted(slices.Values(l.Roots)), slices.Sorted(slices.Values(earlier.Roots)))
	return sameRoots && !slices.EqualFunc(l.Files, earlier.Files, Listed.equal)
}

// Gone returns Spark's error for reading a listing whose files have been deleted.
func (l *Listing) Gone() error { return (&file{path: l.Roots[0]}).gone() }
