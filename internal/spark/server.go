package spark

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// adminSession carries the requests that open and close the other sessions.
const adminSession = "00000000-0000-4000-8000-000000000000"

// Server is a Spark that this process may use: a leased JVM, which runs
// Host.java, or somebody else's cluster, which takes plain plans only.
type Server struct {
	client      *connect.Client
	unreachable atomic.Bool

	slot    slot // empty for a cluster, as are the fields below
	admin   *connect.Session
	release func() error
	mu      sync.Mutex
	dir     string // the JVM's current folder, as far as Spark's paths go
}

// Remote returns the cluster at an endpoint, without connecting yet.
func Remote(endpoint connect.Endpoint) (*Server, error) {
	client, err := connect.Dial(endpoint)
	return &Server{client: client}, err
}

// Local reports whether the server is a JVM of ours.
func (s *Server) Local() bool { return s.slot != "" }

// Dead reports whether the server is known to be gone.
func (s *Server) Dead() bool { return s.unreachable.Load() || s.Local() && !s.slot.alive() }

// Close gives the server back. A JVM stays warm, wiped of this process's sessions.
func (s *Server) Close() error {
	defer s.client.Close()
	if s.Local() {
		return s.release()
	}
	return nil
}

// hostRequest returns the relation that asks Host.java for something.
func hostRequest(verb string, input *pb.Relation, args ...string) (*pb.Relation, error) {
	request := &pb.Hint{Name: verb, Input: input}
	for _, arg := range args {
		request.Parameters = append(request.Parameters, connect.Text(arg))
	}
	data, err := proto.Marshal(request)
	return &pb.Relation{RelType: &pb.Relation_Extension{Extension: &anypb.Any{TypeUrl: "sparkproof/host", Value: data}}}, err
}

func (s *Server) manage(ctx context.Context, verb string, args ...string) error {
	request, err := hostRequest(verb, nil, args...)
	if err == nil {
		_, err = s.admin.Analyze(ctx, connect.SchemaOf(request))
	}
	return err
}

func (s *Server) wipe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, wipeLimit)
	defer cancel()
	return errors.Join(s.manage(ctx, "wipe", adminSession), s.slot.removeSessionFiles())
}

// Chdir sets the folder against which a JVM resolves the relative paths that a
// plan does not show, such as those in SQL text.
func (s *Server) Chdir(ctx context.Context, dir string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.Local() || dir == s.dir {
		return nil
	}
	err := s.manage(ctx, "chdir", dir)
	if err == nil {
		s.dir = dir
	}
	return err
}

// Catalog names the tables, cache and global views that some sessions share.
type Catalog struct {
	ID       string            // a UUID
	Settings map[string]string // its sessions' first settings; the warehouse, too, if the user placed it
}

// scratch returns the folder that holds a catalog's temporary files.
func scratch(home, catalog string) string { return filepath.Join(home, "spark", "catalogs", catalog) }

// Warehouse returns the folder for a catalog's tables, unless its settings
// name one. The folder goes when the catalog does.
func Warehouse(catalog string) (string, error) {
	home, err := Home()
	return filepath.Join(scratch(home, catalog), "spark-warehouse"), err
}

// Open starts a session. On a JVM of ours, the first session of a catalog
// creates it, empty. A cluster has one catalog, and takes no static settings.
func (s *Server) Open(ctx context.Context, catalog Catalog) (*Session, error) {
	session := &Session{Session: s.client.NewSession(), server: s}
	if !s.Local() {
		_, err := session.Settings(ctx)
		if status.Code(err) == codes.Unavailable {
			s.unreachable.Store(true) // this connection would now wait ever longer to try again
		}
		return session, err
	}
	// The marker lets a later run remove the folder if this one is killed.
	if err := writePrivate(s.slot.path("catalogs", catalog.ID), ""); err != nil {
		return nil, err
	}
	dir := scratch(s.slot.home(), catalog.ID)
	settings := map[string]string{
		"spark.sql.warehouse.dir":        filepath.Join(dir, "spark-warehouse"),
		"javax.jdo.option.ConnectionURL": "jdbc:derby:;databaseName=" + filepath.Join(dir, "metastore_db") + ";create=true",
	}
	if url, ok := catalog.Settings["spark.hadoop.javax.jdo.option.ConnectionURL"]; ok {
		settings["javax.jdo.option.ConnectionURL"] = url
	}
	maps.Copy(settings, catalog.Settings)
	args := []string{session.User.GetUserId(), session.ID, catalog.ID}
	for key, value := range settings {
		args = append(args, key, value)
	}
	return session, s.manage(ctx, "open", args...)
}

// Drop forgets a catalog whose sessions are closed, and removes its temporary
// files. It drops no table, so files that the user placed stay.
func (s *Server) Drop(ctx context.Context, catalog string) error {
	if !s.Local() {
		return nil
	}
	return errors.Join(s.manage(ctx, "drop", catalog), s.slot.removeCatalog(catalog))
}

func (s slot) home() string { return filepath.Dir(filepath.Dir(string(s))) }

func (s slot) removeCatalog(id string) error {
	return errors.Join(os.RemoveAll(scratch(s.home(), id)), os.RemoveAll(s.path("catalogs", id)))
}

func (s slot) removeSessionFiles() error {
	err := os.RemoveAll(s.path("workers"))
	markers, _ := os.ReadDir(s.path("catalogs")) // no folder, no catalogs
	for _, marker := range markers {
		err = errors.Join(err, s.removeCatalog(marker.Name()))
	}
	return err
}

// writePrivate replaces a file at once, so that no reader sees a part of it.
func writePrivate(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "")
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close(), os.Rename(file.Name(), path))
}
