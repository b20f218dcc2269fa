package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/spark"
)

// fileFormats take paths. Other sources may take a table's name in their place.
var fileFormats = []string{"", "parquet", "csv", "json", "text", "orc", "avro", "xml", "binaryfile", "delta", "libsvm", "image"}

// lower replaces what Spark does not know in a frame's message: its inputs, the
// mark on sliced data, and paths that are relative to the client's folder.
func (l *link) lower(ctx context.Context, f *frame, st *state) (proto.Message, error) {
	if err := f.checkTables(); err != nil {
		return nil, err
	}
	absolute := func(path string) string { return spark.Absolute(f.state.settings[cwdKey], path) }
	isFiles := func(format string) bool { return slices.Contains(fileFormats, strings.ToLower(format)) }
	lowered := map[*frame]*pb.Relation{}
	var visit connect.Visitor
	visit = func(message proto.Message) (replacement proto.Message, err error) {
		switch message := message.(type) {
		case *pb.Relation:
			if input := f.inputs[message]; input != nil {
				if lowered[input] == nil {
					lowered[input], err = l.standIn(ctx, input, st, false)
				}
				return lowered[input], err
			}
			source := message.GetRead().GetDataSource()
			if listing := f.listings[source]; listing != nil && listing.Changed() {
				options := map[string]string{}
				maps.Copy(options, source.GetOptions())
				if paths := source.GetPaths(); len(paths) == 1 { // as Spark's reader does, or caches would not match
					options["path"] = paths[0]
				}
				listed, err := l.ReadListed(listing, mapPathOptions(options, absolute))
				if err == nil {
					listed.Common = message.GetCommon()
				}
				return listed, err
			}
			if data, slices, ok := connect.Sliced(message); ok {
				return l.slice(ctx, f, message, data, slices)
			}
		case *pb.Read_DataSource:
			if isFiles(message.GetFormat()) {
				source := connect.Copy(message)
				source.Paths = slices.Clone(source.Paths)
				for i, path := range source.Paths {
					source.Paths[i] = absolute(path)
				}
				source.Options = mapPathOptions(source.Options, absolute)
				return source, nil
			}
		case *pb.WriteOperation:
			if isFiles(message.GetSource()) && message.GetTable() == nil {
				write := connect.Copy(message)
				if write.GetPath() != "" {
					write.SaveType = &pb.WriteOperation_Path{Path: absolute(write.GetPath())}
				}
				write.Options = mapPathOptions(write.Options, absolute)
				write.Input, err = connect.Rewrite(write.Input, visit)
				return write, err
			}
		}
		return nil, nil
	}
	return connect.Rewrite(f.message, visit)
}

func mapPathOptions(options map[string]string, change func(string) string) map[string]string {
	options = maps.Clone(options)
	for name, value := range options {
		if strings.EqualFold(name, "path") || strings.EqualFold(name, "basePath") {
			options[name] = change(value)
		}
	}
	return options
}

func (l *link) slice(ctx context.Context, f *frame, marked, data *pb.Relation, slices int) (*pb.Relation, error) {
	twin := l.twinOf(f)
	if sliced := twin.sliced[marked]; sliced != nil {
		return sliced, nil
	}
	if data.GetLocalRelation() == nil {
		return nil, invalidPlan.New("The hint %s takes inline data.", connect.SlicesHint)
	}
	rows, err := connect.CountRows(data.GetLocalRelation().GetData())
	if err != nil {
		return nil, invalidPlan.New("The inline data is not an Arrow stream: %v.", err)
	}
	sliced, err := l.Slice(ctx, data, rows, slices)
	if err != nil {
		return nil, err
	}
	sliced.Common = marked.GetCommon()
	if !l.host.Local() { // where it is a checkpoint, to be made once
		if twin.sliced == nil {
			twin.sliced = map[*pb.Relation]*pb.Relation{}
		}
		twin.sliced[marked] = sliced
	}
	return sliced, nil
}
