package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

const (
	maxArtifactBytes = 4 << 30
	uploadChunkBytes = 1 << 20
	cachePrefix      = "cache/"
)

var (
	badArtifactPath = fault.Condition{Class: fault.Runtime, Name: "INVALID_ARTIFACT_PATH", SQLState: "22023"}
	artifactExists  = fault.Condition{Class: fault.Runtime, Name: "ARTIFACT_ALREADY_EXISTS", SQLState: "42713"}
)

// artifacts are the files and cached data that a session has been sent.
type artifacts struct {
	spool  *spool
	byName map[string]*artifact
}

// spool is a file with no name, so that nothing is left of it however the
// process ends. The collector closes it after the last session that shares it.
type spool struct {
	file *os.File
	size atomic.Int64
}

// artifact is a stretch of the spool. Its name is never used as a path here.
type artifact struct {
	name         string
	spool        *spool
	offset, size int64
	written      int64
	chunksLeft   int64
	digest       hash.Hash
	sum          string
	intact       bool
}

func (a *artifact) reader() io.Reader { return io.NewSectionReader(a.spool.file, a.offset, a.size) }

func (s *session) beginArtifact(name string, size, chunks int64) (*artifact, error) {
	if !filepath.IsLocal(name) || strings.ContainsAny(name, "\\\x00") || strings.Contains("/"+name+"/", "/../") {
		return nil, badArtifactPath.New("The artifact's name %q must be a relative path that stays within its folder.", name)
	}
	if size < 0 || size > maxArtifactBytes || chunks < 1 {
		return nil, badArgument.New("The artifact %q claims %d bytes in %d chunks; the limit is %d bytes.", name, size, chunks, maxArtifactBytes)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.artifacts.spool == nil {
		file, err := os.CreateTemp("", "sparkproof-artifacts-")
		if err == nil {
			err = os.Remove(file.Name())
		}
		if err != nil {
			return nil, err
		}
		s.artifacts = artifacts{spool: &spool{file: file}, byName: map[string]*artifact{}}
	}
	spool := s.artifacts.spool
	return &artifact{name: name, spool: spool, offset: spool.size.Add(size) - size, size: size, chunksLeft: chunks, digest: sha256.New(), intact: true}, nil
}

func (a *artifact) write(chunk *pb.AddArtifactsRequest_ArtifactChunk) error {
	data := chunk.GetData()
	if a.chunksLeft--; a.chunksLeft < 0 || a.written+int64(len(data)) > a.size {
		return badArgument.New("The artifact %q has more data than it claimed.", a.name)
	}
	a.intact = a.intact && int64(crc32.ChecksumIEEE(data)) == chunk.GetCrc()
	a.digest.Write(data)
	_, err := a.spool.file.WriteAt(data, a.offset+a.written)
	a.written += int64(len(data))
	return err
}

// receiveArtifacts adds one request's data to what has been received.
func (s *session) receiveArtifacts(received []*artifact, request *pb.AddArtifactsRequest) ([]*artifact, error) {
	begin := func(name string, size, chunks int64, chunk *pb.AddArtifactsRequest_ArtifactChunk) error {
		a, err := s.beginArtifact(name, size, chunks)
		if err != nil {
			return err
		}
		received = append(received, a)
		return a.write(chunk)
	}
	var err error
	switch first := request.GetBeginChunk(); {
	case first != nil:
		err = begin(first.GetName(), first.GetTotalBytes(), first.GetNumChunks(), first.GetInitialChunk())
	case request.GetChunk() != nil && len(received) > 0:
		err = received[len(received)-1].write(request.GetChunk())
	case request.GetBatch() != nil:
		for _, single := range request.GetBatch().GetArtifacts() {
			if err == nil {
				err = begin(single.GetName(), int64(len(single.GetData().GetData())), 1, single.GetData())
			}
		}
	default:
		err = badArgument.New("The request holds no artifact, or a chunk of none.")
	}
	return received, err
}

func (g service) AddArtifacts(stream grpc.ClientStreamingServer[pb.AddArtifactsRequest, pb.AddArtifactsResponse]) error {
	var s *session
	var received []*artifact
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && s == nil {
			s, err = g.session(stream.Context(), request, true)
		}
		if err == nil {
			received, err = s.receiveArtifacts(received, request)
		}
		if err != nil {
			return err
		}
	}
	if s == nil {
		return badArgument.New("The call holds no artifact.")
	}
	response := &pb.AddArtifactsResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID}
	for _, a := range received {
		if a.chunksLeft != 0 || a.written != a.size {
			return badArgument.New("The artifact %q ends after %d of its %d bytes.", a.name, a.written, a.size)
		}
		response.Artifacts = append(response.Artifacts, &pb.AddArtifactsResponse_ArtifactSummary{Name: a.name, IsCrcSuccessful: a.intact})
	}
	for _, a := range received {
		if a.intact { // it is for the client to send a damaged one again
			if err := s.store(stream.Context(), a); err != nil {
				return err
			}
		}
	}
	return stream.SendAndClose(response)
}

func (s *session) store(ctx context.Context, a *artifact) error {
	if strings.HasPrefix(a.name, "forward_to_fs/") {
		return s.onSpark(ctx, "a copy to Spark's file system", func(ctx context.Context, l *link) error {
			return l.reachSettings(ctx, s.present())
		}, a.upload)
	}
	a.sum = string(a.digest.Sum(nil))
	s.mu.Lock()
	defer s.mu.Unlock()
	cached, old := strings.HasPrefix(a.name, cachePrefix), s.artifacts.byName[a.name]
	switch {
	case old != nil && old.sum == a.sum:
		return nil
	case old != nil && !cached && !strings.HasPrefix(a.name, "classes/"):
		return artifactExists.New("The session has another artifact named %q.", a.name)
	case !cached: // Spark gets cached data inline
		s.journal = append(s.journal, &entry{early: true, apply: a.upload})
	}
	s.artifacts.byName[a.name] = a
	return nil
}

// upload sends an artifact on to Spark.
func (a *artifact) upload(ctx context.Context, l *link) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := l.Service.AddArtifacts(ctx)
	if err != nil {
		return err
	}
	content, chunks := a.reader(), max(1, (a.size+uploadChunkBytes-1)/uploadChunkBytes)
	for i := range chunks {
		data := make([]byte, min(uploadChunkBytes, a.size-i*uploadChunkBytes))
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		chunk := &pb.AddArtifactsRequest_ArtifactChunk{Data: data, Crc: int64(crc32.ChecksumIEEE(data))}
		request := &pb.AddArtifactsRequest{SessionId: l.ID, UserContext: l.User}
		switch {
		case chunks == 1:
			batch := &pb.AddArtifactsRequest_Batch{Artifacts: []*pb.AddArtifactsRequest_SingleChunkArtifact{{Name: a.name, Data: chunk}}}
			request.Payload = &pb.AddArtifactsRequest_Batch_{Batch: batch}
		case i == 0:
			first := &pb.AddArtifactsRequest_BeginChunkedArtifact{Name: a.name, TotalBytes: a.size, NumChunks: chunks, InitialChunk: chunk}
			request.Payload = &pb.AddArtifactsRequest_BeginChunk{BeginChunk: first}
		default:
			request.Payload = &pb.AddArtifactsRequest_Chunk{Chunk: chunk}
		}
		if stream.Send(request) != nil {
			break // the cause comes with the reply
		}
	}
	_, err = stream.CloseAndRecv()
	return err
}

func (g service) ArtifactStatus(ctx context.Context, request *pb.ArtifactStatusesRequest) (*pb.ArtifactStatusesResponse, error) {
	s, err := g.session(ctx, request, true)
	if err != nil {
		return nil, err
	}
	statuses := map[string]*pb.ArtifactStatusesResponse_ArtifactStatus{}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range request.GetNames() {
		// Spark answers for cached data alone.
		statuses[name] = &pb.ArtifactStatusesResponse_ArtifactStatus{Exists: strings.HasPrefix(name, cachePrefix) && s.artifacts.byName[name] != nil}
	}
	return &pb.ArtifactStatusesResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID, Statuses: statuses}, nil
}

// inline turns a relation over cached data into one that holds the data.
func (s *session) inline(relation *pb.Relation) (*pb.Relation, error) {
	var total int64
	var err error
	read := func(hash string) []byte {
		s.mu.Lock()
		a := s.artifacts.byName[cachePrefix+hash]
		s.mu.Unlock()
		if err == nil && a == nil {
			err = invalidPlan.New("The session has no cached data with the hash %q.", hash)
		} else if err == nil {
			if total += a.size; total > connect.MaxMessageBytes {
				err = invalidPlan.New("The inline data is over the limit of %d bytes: write it to a file and read that.", connect.MaxMessageBytes)
			}
		}
		if err != nil {
			return nil
		}
		data := make([]byte, a.size)
		_, err = io.ReadFull(a.reader(), data)
		return data
	}

	local := &pb.LocalRelation{}
	var malformed error
	if chunked := relation.GetChunkedCachedLocalRelation(); chunked != nil {
		var streams [][]byte
		for _, hash := range chunked.GetDataHashes() {
			streams = append(streams, read(hash))
		}
		if chunked.SchemaHash != nil {
			local.Schema = new(string(read(chunked.GetSchemaHash())))
		}
		local.Data, malformed = connect.JoinStreams(streams)
	} else {
		malformed = connect.Codec{}.Unmarshal(read(relation.GetCachedLocalRelation().GetHash()), local)
	}
	if err == nil && malformed != nil {
		err = invalidPlan.New("The cached data cannot be read: %v.", malformed)
	}
	return &pb.Relation{Common: relation.GetCommon(), RelType: &pb.Relation_LocalRelation{LocalRelation: local}}, err
}
