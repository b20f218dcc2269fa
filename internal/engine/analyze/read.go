package analyze

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

func (a *Analyzer) files(source *pb.Read_DataSource) *Frame {
	panic(fault.Declined("reading %s", source.GetFormat()))
}
