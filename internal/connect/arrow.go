package connect

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

var errArrowSchema = errors.New("the Arrow stream's schema is malformed")

// ReadArrow opens an Arrow IPC stream from a client. The library allocates
// whatever lengths a stream claims, and running out of memory cannot be
// recovered from, so they are first held against the stream's own.
func ReadArrow(stream []byte) (*ipc.Reader, error) {
	if err := checkArrowSchema(stream); err != nil {
		return nil, err
	}
	size := int64(len(stream))
	return ipc.NewReader(bytes.NewReader(stream), ipc.WithMetadataSizeLimit(size), ipc.WithBodySizeLimit(size))
}

// Where the format keeps the lists in a schema message.
const (
	messageHeader  = 8
	schemaFields   = 6
	schemaMetadata = 8
	fieldChildren  = 14
	fieldMetadata  = 16
)

func checkArrowSchema(stream []byte) (err error) {
	defer func() {
		if recover() != nil { // an offset out of range
			err = errArrowSchema
		}
	}()
	const continuation = 0xffffffff
	if binary.LittleEndian.Uint32(stream) == continuation {
		stream = stream[4:]
	}
	message := stream[4:][:binary.LittleEndian.Uint32(stream)]
	room := len(message) / flatbuffers.SizeUOffsetT // each entry of a list takes an offset
	list := func(t flatbuffers.Table, slot flatbuffers.VOffsetT) (start flatbuffers.UOffsetT, length int) {
		if at := flatbuffers.UOffsetT(t.Offset(slot)); at != 0 {
			start, length = t.Vector(at), t.VectorLen(at)
		}
		room -= length
		return start, length
	}
	var fits func(t flatbuffers.Table, fields, metadata flatbuffers.VOffsetT, depth int) bool
	fits = func(t flatbuffers.Table, fields, metadata flatbuffers.VOffsetT, depth int) bool {
		const maxDepth = 1000
		list(t, metadata)
		start, length := list(t, fields)
		ok := room >= 0 && depth < maxDepth
		for i := 0; ok && i < length; i++ {
			t.Pos = t.Indirect(start + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
			ok = fits(t, fieldChildren, fieldMetadata, depth+1)
		}
		return ok
	}
	root := flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}
	var schema flatbuffers.Table
	root.Union(&schema, flatbuffers.UOffsetT(root.Offset(messageHeader)))
	if !fits(schema, schemaFields, schemaMetadata, 0) {
		return errArrowSchema
	}
	return nil
}
