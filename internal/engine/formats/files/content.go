package files

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
)

const byteOrderMark = "\uFEFF"

func checksumPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".crc")
}

// checksums returns the companion that Hadoop keeps beside a local file.
func checksums(content []byte) []byte {
	const chunk = 512
	sums := binary.BigEndian.AppendUint32([]byte("crc\x00"), chunk)
	for piece := range slices.Chunk(content, chunk) {
		sums = binary.BigEndian.AppendUint32(sums, crc32.ChecksumIEEE(piece))
	}
	return sums
}

func tooBig() *fault.Decline { return fault.Declined("files of more than %d MB", maxFileBytes>>20) }

// checkTotalSize declines files that are too much to read for their schema.
func checkTotalSize(files []*file) {
	var total int64
	for _, f := range files {
		if total += f.size; total > maxFileBytes {
			panic(tooBig())
		}
	}
}

// bytes returns what the file holds now.
func (f *file) bytes() []byte {
	if must(os.Stat(f.path)).Size() > maxFileBytes {
		panic(tooBig())
	}
	content := must(os.ReadFile(f.path))
	if sums, err := os.ReadFile(checksumPath(f.path)); err == nil && !bytes.Equal(sums, checksums(content)) {
		panic(fault.Declined("a file that does not match its .crc file"))
	}
	return content
}

func (f *file) compressed() bool {
	return slices.Contains([]string{".gz", ".bz2", ".gzip", ".deflate", ".snappy", ".lz4", ".zst", ".zstd", ".passthrough"}, strings.ToLower(filepath.Ext(f.path)))
}

// text returns what the file holds, unpacked if its name says so.
func (f *file) text() string {
	content := f.bytes()
	var packed io.Reader = bytes.NewReader(content)
	switch extension := filepath.Ext(f.path); {
	case !f.compressed():
		return string(content)
	case extension == ".gz":
		packed = must(gzip.NewReader(packed))
	case extension == ".bz2" && f.size <= openCost: // Spark may split a bigger one
		packed = bzip2.NewReader(packed)
	default:
		panic(fault.Declined("a file compressed as %s", extension))
	}
	if content = must(io.ReadAll(io.LimitReader(packed, maxFileBytes+1))); len(content) > maxFileBytes {
		panic(tooBig())
	}
	return string(content)
}

func (f *file) whole() split { return split{f, 0, f.size} }

// lines returns the lines that belong to a split: those that start after its
// first byte and no later than its end. Without a separator, any of CR, LF and
// CRLF ends a line.
func (s split) lines(separator string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text, limit := s.text(), s.end
		if s.compressed() {
			limit = int64(len(text))
		}
		for at := s.start; at < int64(len(text)) && at <= limit; {
			line, length := cutLine(text[at:], separator)
			if at == 0 {
				line = strings.TrimPrefix(line, byteOrderMark)
			}
			if (at == 0 && text != byteOrderMark || at > s.start) && !yield(line) {
				return
			}
			at += int64(length)
		}
	}
}

// cutLine returns the first line, and its length with its separator.
func cutLine(text, separator string) (string, int) {
	if separator != "" {
		line, rest, _ := strings.Cut(text, separator)
		return line, len(text) - len(rest)
	}
	end := strings.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return text, len(text)
	case strings.HasPrefix(text[end:], "\r\n"):
		return text[:end], end + 2
	}
	return text[:end], end + 1
}

// lineSeparator reads the option lineSep.
func lineSeparator(options *option.Set, fallback string) string {
	separator, given := options.Lookup("lineSep")
	if !given {
		return fallback
	}
	if separator == "" {
		panic(options.Decline("lineSep"))
	}
	return separator
}
