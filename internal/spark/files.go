package spark

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
)

var globCharacter = regexp.MustCompile(`[{}\[\]*?]`)

// ReadListed returns a relation that reads the files of an earlier listing, and
// not those that are at its paths now. A cluster is given each file by name.
func (s *Session) ReadListed(listing *files.Listing, options map[string]string) (*pb.Relation, error) {
	given := ""
	if listing.Given != nil {
		given = string(listing.Given.JSON())
	}
	if s.server.Local() {
		args := []string{listing.Format, string(listing.Data.JSON()), given, strconv.Itoa(len(options))}
		for key, value := range options {
			args = append(args, key, value)
		}
		args = slices.Concat(args, []string{strconv.Itoa(len(listing.Roots))}, listing.Roots)
		for _, f := range listing.Files {
			args = append(args, strconv.Itoa(f.Root), f.Path, strconv.FormatInt(f.Size, 10), strconv.FormatInt(f.Modified.UnixMilli(), 10))
		}
		return hostRequest("listed", nil, args...)
	}

	source := &pb.Read_DataSource{Format: &listing.Format, Schema: &given, Options: map[string]string{}}
	if given == "" {
		given = string(listing.Data.JSON())
	}
	maps.Copy(source.Options, options)
	maps.DeleteFunc(source.Options, func(key, _ string) bool { return strings.EqualFold(key, "path") })
	hasBase := slices.ContainsFunc(slices.Collect(maps.Keys(options)), func(key string) bool { return strings.EqualFold(key, "basePath") })
	for _, f := range listing.Files {
		source.Paths = append(source.Paths, globCharacter.ReplaceAllString(f.Path, `\$0`))
		if !hasBase && len(listing.Roots) == 1 && f.Path != listing.Roots[0] {
			source.Options["basePath"] = listing.Roots[0]
		}
	}
	return &pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: &pb.Read_DataSource_{DataSource: source}}}}, nil
}

// Fill fills the cache of a persisted relation now. If rows are given, which
// only a JVM of ours allows, the cache holds them until Spark refreshes it.
func (s *Session) Fill(ctx context.Context, persisted, rows *pb.Relation) error {
	if rows != nil {
		request, err := hostRequest("plant", connect.Chain(persisted, rows))
		if err == nil {
			_, err = s.Analyze(ctx, connect.SchemaOf(request))
		}
		if err != nil {
			return err
		}
	}
	count := &pb.Expression{ExprType: &pb.Expression_ExpressionString_{ExpressionString: &pb.Expression_ExpressionString{Expression: "count(1)"}}}
	return s.Run(ctx, connect.Query(&pb.Relation{RelType: &pb.Relation_Project{Project: &pb.Project{Input: persisted, Expressions: []*pb.Expression{count}}}}))
}
