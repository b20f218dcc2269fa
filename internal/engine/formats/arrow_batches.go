package formats

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// EncodeArrowBatches is like [EncodeArrow], with at most size rows in a batch, and no batch that is empty.
func EncodeArrowBatches(schema *types.Type, rows []types.Row, zone string, size int) []byte {
	return encodeBatches(schema, slices.Collect(slices.Chunk(rows, size)), zone)
}

func encodeBatches(schema *types.Type, batches [][]types.Row, zone string) []byte {
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(arrow.NewSchema(arrowFields(schema, zone, false), nil)))
	for _, rows := range batches {
		batch := recordBatch(schema, rows, zone)
		err := writer.Write(batch)
		batch.Release()
		if err != nil {
			panic(fault.Declined("a result that Arrow cannot carry (%v)", err))
		}
	}
	if err := writer.Close(); err != nil {
		panic(err)
	}
	return stream.Bytes()
}
