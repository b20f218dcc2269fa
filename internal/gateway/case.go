package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/settings"
)

const (
	caseFormat = 1
	// firstCaseID is above the plan ids of clients, and numbers the frames that have none.
	firstCaseID = 1 << 40
)

// savedCase is a disagreement, with only the frames that its query is made from.
type savedCase struct {
	Format int `json:"format"`
	Disagreement
	// Frames are in the order of building. The last is the query.
	Frames []savedFrame `json:"frames"`
	Run    bool         `json:"run"` // or only analyze

	err error
}

// savedFrame is a frame and its moment. Its relation refers to earlier frames as the shim does.
type savedFrame struct {
	Settings settings.Values  `json:"settings"`
	Views    map[string]int64 `json:"views,omitempty"` // their frames' plan ids
	Relation json.RawMessage  `json:"relation"`
}

func frameWithID(id int64) *pb.Relation {
	reference := connect.Cached(frameReference)
	reference.Common = &pb.RelationCommon{PlanId: &id}
	return reference
}

func newCase(d Disagreement, root *frame, ran bool) *savedCase {
	c := &savedCase{Format: caseFormat, Disagreement: d, Run: ran}
	ids := map[*frame]int64{}
	for i, f := range root.lineage() {
		relation, _ := connect.Rewrite(f.relation(), func(message proto.Message) (proto.Message, error) { // the visitor never fails
			if relation, ok := message.(*pb.Relation); ok && f.inputs[relation] != nil {
				return frameWithID(ids[f.inputs[relation]]), nil
			}
			return withoutSecrets(message), nil
		})
		if common := relation.GetCommon(); common == nil || common.PlanId == nil {
			relation = connect.Copy(relation)
			relation.Common = &pb.RelationCommon{PlanId: new(firstCaseID + int64(i))}
		}
		ids[f] = relation.GetCommon().GetPlanId()
		text, err := protojson.Marshal(relation)
		saved := savedFrame{Settings: caseSettings(f.state), Views: map[string]int64{}, Relation: text}
		for _, v := range f.usedViews() {
			saved.Views[v.name] = ids[v.frame]
		}
		c.Frames, c.err = append(c.Frames, saved), errors.Join(c.err, err)
	}
	return c
}

// caseSettings returns those that may decide an answer. A key that Spark does not declare may hold anything.
func caseSettings(st *state) settings.Values {
	kept := settings.Values{}
	for _, values := range []settings.Values{st.runtime, st.settings} {
		for key, value := range values {
			declared, _ := settings.Modifiable(key)
			if declared && !settings.LooksSecret(key+"="+value) || slices.Contains([]string{classicKey, cwdKey, versionKey, settings.Master, settings.Parallelism}, key) {
				kept[key] = value
			}
		}
	}
	return kept
}

// withoutSecrets returns a message's stand-in if it may hold a credential, and otherwise nil.
func withoutSecrets(message proto.Message) proto.Message {
	switch message := message.(type) {
	case *pb.PythonUDF: // its closure is never run in a check
		function := connect.Copy(message)
		function.Command = nil
		return function
	case *pb.Read_DataSource:
		source := connect.Copy(message)
		source.Options = maps.Clone(source.Options)
		maps.DeleteFunc(source.Options, func(name, value string) bool { return settings.LooksSecret(name) || settings.HasLogin(value) })
		return source
	}
	return nil
}

// save writes the case for the user's eyes only, and returns its path within dir.
func (c *savedCase) save(dir string) (string, error) {
	text, err := json.MarshalIndent(c, "", " ")
	if err = errors.Join(c.err, err); err != nil {
		return "", err
	}
	// The name is the same from run to run, so that cases do not pile up.
	sum := sha256.Sum256(fmt.Append(nil, c.Test, c.Differences))
	path := filepath.Join(".sparkproof", "disagreements", fmt.Sprintf("%x.json", sum[:6]))
	root, err := os.OpenRoot(dir) // so that no link in a checkout leads elsewhere
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := errors.Join(root.Chmod(filepath.Dir(path), 0o700), root.WriteFile(".sparkproof/.gitignore", []byte("*\n"), 0o666)); err != nil {
		return "", err
	}
	return path, root.WriteFile(path, append(text, '\n'), 0o600)
}

// Recheck asks both engines again about saved cases.
func Recheck(ctx context.Context, options Options, paths []string) (Tally, error) {
	options.Engine, options.rechecking = Both, true
	g, err := Start(options)
	if err != nil {
		return Tally{}, err
	}
	err = g.recheck(ctx, paths)
	return g.Tally(), errors.Join(err, g.Close())
}

// Dial returns a client of the gateway.
func (g *Gateway) Dial() (*connect.Client, error) {
	return connect.Dial(connect.Endpoint{Address: g.address, Headers: map[string]string{secretHeader: g.secret}})
}

func (g *Gateway) recheck(ctx context.Context, paths []string) error {
	client, err := g.Dial()
	if err != nil {
		return err
	}
	defer client.Close()
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var c savedCase
		if json.Unmarshal(text, &c) != nil || c.Format != caseFormat || len(c.Frames) == 0 {
			return fmt.Errorf("%s is not a case that --engine both has saved", path)
		}
		before := g.Tally().Checks.Disagreed
		err = c.replay(metadata.AppendToOutgoingContext(ctx, testHeader, url.PathEscape(path)), client.NewSession())
		if err != nil && g.Tally().Checks.Disagreed == before {
			return fmt.Errorf("%s cannot be run again: %s", path, status.Convert(err).Message())
		}
	}
	return nil
}

func (c *savedCase) replay(ctx context.Context, session *connect.Session) error {
	var current settings.Values
	for i, f := range c.Frames {
		relation := &pb.Relation{}
		if err := protojson.Unmarshal(f.Relation, relation); err != nil {
			return err
		}
		if !onlyReads(connect.Query(relation)) {
			return errors.New("it holds a statement that is not a query")
		}
		if err := changeTo(ctx, session, current, f.Settings); err != nil {
			return err
		}
		current = f.Settings
		for name, id := range f.Views {
			if err := session.Run(ctx, connect.CreateView(name, frameWithID(id))); err != nil {
				return err
			}
		}
		var err error
		last := i == len(c.Frames)-1
		if last && c.Run {
			err = session.Run(ctx, connect.Query(relation))
		} else {
			_, err = session.Analyze(metadata.AppendToOutgoingContext(ctx, frameHeader, "1"), connect.SchemaOf(relation))
		}
		// The query's error is an answer, unless it comes of files that have gone.
		if err != nil && (!last || !raised(err) || connect.ErrorInfo(err).GetMetadata()["errorClass"] == "PATH_NOT_FOUND" && c.Kind != errorDiffers) {
			return err
		}
	}
	return nil
}

// changeTo takes a session from some settings to others. From none, it is the builder.
func changeTo(ctx context.Context, session *connect.Session, from, to settings.Values) error {
	set := &pb.ConfigRequest_Set{Silent: new(from == nil)}
	for key, value := range to {
		if old, had := from[key]; !had || old != value {
			if set.Pairs = append(set.Pairs, &pb.KeyValue{Key: key, Value: &value}); key == classicKey {
				slices.Reverse(set.Pairs) // it must come first
			}
		}
	}
	for key := range from {
		if _, kept := to[key]; !kept {
			if err := session.Unset(ctx, key); err != nil {
				return err
			}
		}
	}
	_, err := session.Config(ctx, &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Set{Set: set}})
	return err
}
