package connect

import (
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

const (
	// MaxMessageBytes limits a message, and a plan once it is decompressed.
	MaxMessageBytes = 1 << 30
	// MaxNesting limits the depth of messages. A step of a plan takes two levels.
	MaxNesting = 50_000
)

// Codec is gRPC's protobuf codec with a higher limit on nesting.
type Codec struct{}

// Name returns the content subtype.
func (Codec) Name() string { return "proto" }

// Marshal encodes a message.
func (Codec) Marshal(message any) ([]byte, error) { return proto.Marshal(message.(proto.Message)) }

// Unmarshal decodes a message.
func (Codec) Unmarshal(data []byte, message any) error {
	return proto.UnmarshalOptions{RecursionLimit: MaxNesting}.Unmarshal(data, message.(proto.Message))
}

var decompressor = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxMessageBytes))
})

// Decompress returns the plan that a compressed operation holds.
func Decompress(operation *pb.Plan_CompressedOperation) (*pb.Plan, error) {
	if codec := operation.GetCompressionCodec(); codec != pb.CompressionCodec_COMPRESSION_CODEC_ZSTD {
		return nil, fmt.Errorf("unknown codec %v", codec)
	}
	decoder, err := decompressor()
	if err != nil {
		return nil, err
	}
	data, err := decoder.DecodeAll(operation.GetData(), nil)
	if err != nil {
		return nil, err
	}
	switch operation.GetOpType() {
	case pb.Plan_CompressedOperation_OP_TYPE_RELATION:
		root := &pb.Relation{}
		return Query(root), Codec{}.Unmarshal(data, root)
	case pb.Plan_CompressedOperation_OP_TYPE_COMMAND:
		command := &pb.Command{}
		return Run(command), Codec{}.Unmarshal(data, command)
	}
	return nil, errors.New("it is neither a relation nor a command")
}
