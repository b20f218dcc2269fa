package connect

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

func TestRewriteCopiesOnlyTheAncestorsOfAChange(t *testing.T) {
	query := func(argument string) *pb.Relation {
		sql := &pb.SQL{NamedArguments: map[string]*pb.Expression{"a": Text(argument)}}
		return &pb.Relation{RelType: &pb.Relation_Sql{Sql: sql}}
	}
	build := func(argument string) *pb.WithRelations {
		return &pb.WithRelations{Root: Table("t"), References: []*pb.Relation{Table("u"), query(argument)}}
	}
	original := build("old")
	rewritten, err := Rewrite(original, func(message proto.Message) (proto.Message, error) {
		if _, ok := message.(*pb.Expression); ok {
			return Text("new"), nil
		}
		return nil, nil
	})
	if err != nil || !proto.Equal(rewritten, build("new")) || !proto.Equal(original, build("old")) {
		t.Fatalf("%v became %v, %v", original, rewritten, err)
	}
	if rewritten.Root != original.Root || rewritten.References[0] != original.References[0] {
		t.Fatal("an unchanged relation was copied")
	}
}

func TestParseURL(t *testing.T) {
	for text, want := range map[string]Endpoint{
		"sc://host":                          {Address: "host:15002", Headers: map[string]string{}},
		"sc://[::1]:7/;token=a%3Bb;X-Id=1;":  {Address: "[::1]:7", Headers: map[string]string{"authorization": "Bearer a;b", "x-id": "1"}},
		"sc://host:443/;token=t;user_id=ann": {Address: "host:443", TLS: true, User: "ann", Headers: map[string]string{"authorization": "Bearer t"}},
	} {
		got, err := ParseURL(text)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Error(text, diff, err)
		}
	}
	for _, text := range []string{"host:1/;token=secret", "sc://host/path;token=secret", "sc://host/;secret", "sc://me:secret@host"} {
		if _, err := ParseURL(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
