package connect

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// CountRows returns the number of rows in an Arrow IPC stream, which may be absent.
func CountRows(stream []byte) (int, error) {
	if len(stream) == 0 {
		return 0, nil
	}
	reader, err := ReadArrow(stream)
	if err != nil {
		return 0, err
	}
	defer reader.Release()
	rows := 0
	for reader.Next() {
		rows += int(reader.RecordBatch().NumRows())
	}
	return rows, reader.Err()
}

// JoinStreams makes one Arrow IPC stream of several that have the same schema.
func JoinStreams(streams [][]byte) ([]byte, error) {
	if len(streams) == 0 {
		return nil, errors.New("there is no data")
	}
	if len(streams) == 1 {
		return streams[0], nil
	}
	var joined bytes.Buffer
	var writer *ipc.Writer
	for _, stream := range streams {
		reader, err := ReadArrow(stream)
		if err != nil {
			return nil, err
		}
		if writer == nil {
			writer = ipc.NewWriter(&joined, ipc.WithSchema(reader.Schema()))
		}
		for err == nil && reader.Next() {
			err = writer.Write(reader.RecordBatch())
		}
		err = errors.Join(err, reader.Err())
		reader.Release()
		if err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return joined.Bytes(), err
}
