package query

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

var formatsByExtension = map[string]string{
	".parquet": "parquet", ".pq": "parquet", ".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json",
	".txt": "text", ".log": "text", ".orc": "orc", ".avro": "avro",
}

var compressions = []string{".gz", ".bz2", ".zst", ".snappy", ".lz4", ".deflate"}

// headBytes is how much of a file is read to learn how it is written.
const headBytes = 64 << 10

// source returns the relation that reads a file, a folder or a glob, with the options that its content calls for.
func source(path string) (*pb.Relation, error) {
	example, err := exampleFile(path)
	if err != nil {
		return nil, err
	}
	name := strings.ToLower(example)
	compressed := slices.Contains(compressions, filepath.Ext(name))
	if compressed {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	format := formatsByExtension[filepath.Ext(name)]
	if _, err := os.Stat(filepath.Join(path, "_delta_log")); err == nil {
		format = "delta" // its Parquet files include those of deleted rows
	}
	if format == "" {
		return nil, fmt.Errorf("the name %q does not tell the format: say it, as in parquet.`%s`", example, path)
	}

	options := map[string]string{}
	if format == "csv" || format == "json" {
		var head []byte
		options["mode"] = "FAILFAST" // Spark would show a malformed row as NULLs
		if !compressed && !isURL(path) {
			if head, err = readHead(example, options); err != nil {
				return nil, err
			}
		}
		if format == "json" {
			// One value to a line, unless the first goes on past its line.
			if first, _, whole := bytes.Cut(bytes.TrimSpace(head), []byte("\n")); whole && !json.Valid(first) || options["encoding"] != "" {
				options["multiLine"] = "true"
			}
		} else {
			whole := example == path && head != nil && len(head) < headBytes/4
			if err := describeCSV(head, whole, filepath.Ext(name), options); err != nil {
				return nil, fmt.Errorf("%s: %w", example, err)
			}
		}
	}
	if _, err := os.Stat(path); err == nil {
		path = globEscapes.Replace(path)
	}
	read := &pb.Read_DataSource{Format: &format, Paths: []string{path}, Options: options}
	return &pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: &pb.Read_DataSource_{DataSource: read}}}}, nil
}

// globEscapes keep Spark from taking the name of a file that exists for a pattern.
var globEscapes = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, "*", `\*`, "?", `\?`)

func isURL(path string) bool { return strings.Contains(path, "://") }

// exampleFile returns the first data file at a path.
func exampleFile(path string) (example string, err error) {
	if isURL(path) {
		return strings.TrimSuffix(path, "/"), nil
	}
	root := path
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		matches, _ := filepath.Glob(path) // a malformed pattern matches nothing
		if matches = slices.DeleteFunc(matches, isHidden); len(matches) == 0 {
			return "", fmt.Errorf("there is no file or folder %q", path)
		}
		root = matches[0]
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		if isHidden(root) {
			err = fmt.Errorf("%q begins with a dot or an underscore, and Spark reads no such file", root)
		}
		return root, err
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case isHidden(name) && entry.IsDir():
			return fs.SkipDir
		case isHidden(name) || entry.IsDir():
			return nil
		}
		example = filepath.Join(root, name)
		return fs.SkipAll
	})
	if err == nil && example == "" {
		err = fmt.Errorf("the folder %q holds no data file", root)
	}
	return example, err
}

func isHidden(path string) bool {
	name := filepath.Base(path)
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=")
}

// readHead returns the start of a file as text, and notes an encoding that its byte-order mark names.
func readHead(path string, options map[string]string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, headBytes))
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		options["encoding"] = "UTF-16"
	}
	cut := len(head) == headBytes
	head, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	if cut {
		head = head[:bytes.LastIndexByte(head, '\n')+1]
	}
	if valid := bytes.ToValidUTF8(head, nil); err == nil && len(valid) != len(head) {
		err = fmt.Errorf("%s is not UTF-8: save it so, or read it with CREATE TEMP VIEW ... USING and the option encoding", path)
	}
	return head, err
}
