package engine

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

func (r *request) write(write *pb.WriteOperation) {
	panic(fault.Declined("writing %s", write.GetSource()))
}
