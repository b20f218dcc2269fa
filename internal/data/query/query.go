// Package query runs a user's SQL statements on a gateway, to look at data.
package query

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/grpc/status"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/gateway"
)

// Options say where statements run, and what is wanted of them.
type Options struct {
	Gateway gateway.Options
	// Views are NAME=PATH pairs.
	Views []string
	// Schema and Explain ask for these in place of rows, and nothing is run.
	Schema, Explain bool
	// Values asks for rows as values, not drawn as a table.
	Values bool
	Limit  int // of rows; zero is none
	Sample Sample
	Seed   *int64 // of the sample; nil draws one
	Log    *slog.Logger
}

// Session runs statements one after another.
type Session struct {
	options Options
	gateway *gateway.Gateway
	client  *connect.Client
	spark   *connect.Session
}

// Open starts a session. It starts no JVM unless a view needs one.
func Open(ctx context.Context, options Options) (*Session, error) {
	options.Gateway.Notify = func(text string) { options.Log.Warn(text) }
	endpoint, err := gateway.Start(options.Gateway)
	if err != nil {
		return nil, err
	}
	client, err := endpoint.Dial()
	if err != nil {
		return nil, errors.Join(err, endpoint.Close())
	}
	s := &Session{options, endpoint, client, client.NewSession()}
	for _, pair := range options.Views {
		name, path, ok := strings.Cut(pair, "=")
		if !ok || name == "" || path == "" {
			err = errors.New("it is not NAME=PATH")
		} else {
			err = s.nameFiles(ctx, name, path)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("--view %s: %s", pair, message(err)), s.Close())
		}
	}
	return s, nil
}

// Close ends the session.
func (s *Session) Close() error { return errors.Join(s.client.Close(), s.gateway.Close()) }

// Checks returns what --engine both has found.
func (s *Session) Checks() gateway.Checks { return s.gateway.Tally().Checks }

func (s *Session) nameFiles(ctx context.Context, name, path string) error {
	relation, err := source(path)
	if err != nil {
		return err
	}
	read := relation.GetRead().GetDataSource()
	s.options.Log.Debug(fmt.Sprintf("reading %s as %s, with the options %q", path, read.GetFormat(), read.GetOptions()))
	return s.spark.Run(ctx, connect.CreateView(types.Quote(name), relation))
}

// Run runs the statements of some input, and shows the result of each. It stops at the first that fails.
func (s *Session) Run(ctx context.Context, input string, show func(*Result) error) error {
	statements := split(input)
	if len(statements) == 0 {
		return errors.New("there is no SQL statement to run")
	}
	for _, st := range statements {
		started, before := time.Now(), s.gateway.Tally()
		result, err := s.run(ctx, st)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			return s.located(st, len(statements) > 1, err)
		}
		s.logWhoAnswered(before, time.Since(started))
		if err := show(result); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) logWhoAnswered(before gateway.Tally, took time.Duration) {
	counts, who := map[string]int{}, "the embedded engine"
	for _, reason := range before.Reasons {
		counts[reason.Text] = reason.Count
	}
	for _, reason := range s.gateway.Tally().Reasons {
		if reason.Count > counts[reason.Text] {
			who = "Spark, for " + reason.Text + ","
		}
	}
	s.options.Log.Info(fmt.Sprintf("answered by %s in %.3fs", who, took.Seconds()))
}

func (s *Session) run(ctx context.Context, st statement) (*Result, error) {
	looking := s.options.Schema || s.options.Explain
	if looking && !st.isQuery() && !st.isSetUp() {
		return nil, fmt.Errorf("--schema and --explain take queries and change nothing, so %.40s was not run", st.key(0))
	}
	text, err := s.nameQuotedFiles(ctx, st)
	if err != nil {
		return nil, err
	}
	relation := &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: text}}}
	if !st.isQuery() {
		if relation, err = s.command(ctx, relation); err != nil || looking {
			return &Result{}, err
		}
		return s.fetch(ctx, relation)
	}
	seed := rand.Int64()
	if s.options.Seed != nil {
		seed = *s.options.Seed
	}
	if relation = s.options.Sample.of(relation, seed); looking {
		return s.inspect(ctx, relation)
	}
	return s.fetch(ctx, relation)
}

// nameQuotedFiles makes a view of each file that stands in quotes for a table,
// and returns the text that uses them. A view is named as its file is, so that
// places in the text stay as they are.
func (s *Session) nameQuotedFiles(ctx context.Context, st statement) (string, error) {
	var text strings.Builder
	at, paths := st.start, map[string]string{}
	for _, t := range st.quotedTables() {
		quote := t.text[:1]
		path := strings.NewReplacer(quote+quote, quote, `\`+quote, quote).Replace(t.text[1 : len(t.text)-1])
		if other, seen := paths[strings.ToLower(path)]; seen && other != path {
			return "", fmt.Errorf("%q and %q differ only in case, which the names of views ignore: name them with --view", other, path)
		}
		paths[strings.ToLower(path)] = path
		if err := s.nameFiles(ctx, path, path); err != nil {
			return "", err
		}
		text.WriteString(st.input[at:t.start] + types.Quote(path))
		at = t.start + len(t.text)
	}
	return text.String() + st.input[at:st.end], nil
}

// command runs a statement once, and returns the relation that holds its output.
func (s *Session) command(ctx context.Context, statement *pb.Relation) (output *pb.Relation, err error) {
	plan := connect.Run(&pb.Command{CommandType: &pb.Command_SqlCommand{SqlCommand: &pb.SqlCommand{Input: statement}}})
	err = s.spark.Execute(ctx, &pb.ExecutePlanRequest{Plan: plan}, func(response *pb.ExecutePlanResponse) error {
		if result := response.GetSqlCommandResult(); result != nil {
			output = result.GetRelation()
		}
		return nil
	})
	if err == nil && output == nil {
		err = errors.New("the statement ran, but the server sent no result")
	}
	return output, err
}

func refused(err error) bool { return connect.ErrorInfo(err).GetMetadata()["sparkproof"] == "refused" }

func message(err error) string { return strings.TrimSpace(status.Convert(err).Message()) }

// located words a statement's error, with its place in the input.
func (s *Session) located(st statement, several bool, err error) error {
	// Spark may know a statement that we do not, so our parser has the last word only if Spark cannot be asked.
	if refused(err) || connect.ErrorInfo(err).GetMetadata()["errorClass"] == "PARSE_SYNTAX_ERROR" {
		if syntax, ok := errors.AsType[*fault.Error](s.parse(st)); ok && syntax.Name == "PARSE_SYNTAX_ERROR" {
			return fmt.Errorf("[%s] %s", syntax.Name, Printable(strings.TrimRight(syntax.Message, "\n")))
		}
	}
	if several {
		return fmt.Errorf("in the statement at line %d: %s", 1+strings.Count(st.input[:st.start], "\n"), Printable(message(err)))
	}
	return errors.New(Printable(message(err)))
}

func (s *Session) parse(st statement) (err error) {
	defer fault.Catch(&err)
	input := []byte(st.input)
	for _, t := range st.quotedTables() {
		input[t.start], input[t.start+len(t.text)-1] = '`', '`'
	}
	st.input = string(input)
	new(parse.Tree).Query(conf.Read(nil), st.inPlace())
	return nil
}
