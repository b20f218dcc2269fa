package gateway

import (
	"cmp"
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// analyzedBySparkTrailer tells the shim that a frame's schema is Spark Connect's, which differs a little from classic's.
const analyzedBySparkTrailer = "x-sparkproof-spark"

// analyze answers an AnalyzePlan request. The response has only its result set.
func (s *session) analyze(ctx context.Context, sent *pb.AnalyzePlanRequest) (response *pb.AnalyzePlanResponse, err error) {
	if sent.GetAnalyze() == nil {
		return nil, invalidPlan.New("The request names no analysis that sparkproof knows.")
	}
	if sent.GetSparkVersion() != nil && !s.clusterDecides() {
		version := &pb.AnalyzePlanResponse_SparkVersion{Version: s.present().settings[versionKey]}
		return &pb.AnalyzePlanResponse{Result: &pb.AnalyzePlanResponse_SparkVersion_{SparkVersion: version}}, nil
	}
	request, f, err := receive(s, sent)
	if err != nil {
		return nil, err
	}
	root := request.GetSchema().GetPlan().GetRoot()
	if root != nil && f.inputs[root] == nil && len(metadata.ValueFromIncomingContext(ctx, frameHeader)) > 0 {
		f.selfJoined = f.selfJoined || marksSelfJoin(ctx)
		schema, err := s.pin(ctx, f.part(root))
		return &pb.AnalyzePlanResponse{Result: &pb.AnalyzePlanResponse_Schema_{Schema: &pb.AnalyzePlanResponse_Schema{Schema: schema}}}, err
	}

	caches := request.GetPersist() != nil || request.GetUnpersist() != nil
	needsSpark := ""
	if request.GetGetStorageLevel() != nil && s.sharedCatalog().cached.Load() {
		needsSpark = sparksCache
	}
	reason, err := s.tryEmbedded(f, needsSpark, func() (err error) {
		if response, err = s.engine.Analyze(ctx, request); err == nil && caches {
			s.recordCaching(request, f)
		} else if root != nil {
			return cmp.Or(s.checkSchema(ctx, f.part(root), response.GetSchema().GetSchema(), err), err)
		}
		return err
	})
	if reason == "" {
		return response, err
	}
	persisted, unpersisted := request.GetPersist().GetRelation(), request.GetUnpersist().GetRelation()
	err = s.handOver(ctx, reason, effect{}, func(ctx context.Context, l *link) error {
		message, err := l.translate(ctx, f)
		request, _ = message.(*pb.AnalyzePlanRequest)
		return err
	}, func(ctx context.Context, l *link) (err error) {
		response, err = l.Analyze(ctx, request)
		return err
	})
	if err == nil && persisted != nil {
		s.cedeFrame(f.part(persisted))
	} else if err == nil && unpersisted != nil {
		s.cedeCache(ctx, func(cached *frame) bool { return cached.relation() == unpersisted })
	}
	return response, err
}

// pin analyzes a DataFrame's frame and keeps it.
func (s *session) pin(ctx context.Context, f *frame) (schema *pb.DataType, err error) {
	root := f.relation()
	if root.GetCommon() == nil || root.GetCommon().PlanId == nil {
		return nil, invalidPlan.New("A frame that is to be kept needs a plan id.")
	}
	e := effectOf(connect.Query(root))
	f.sparkOnly = cmp.Or(f.sparkOnly, e.reason, s.needsSpark(connect.Query(root), s.present()))
	reason, err := s.tryEmbedded(f, "", func() (err error) {
		if schema, err = s.engine.Pin(ctx, root); err == nil {
			f.listings = s.engine.Listings(root)
			if s.hiddenByCache(f) {
				f.sparkOnly = changedSinceCached
			}
		}
		if f.sparkOnly != "" {
			return err
		}
		return cmp.Or(s.checkSchema(ctx, f, schema, err), err)
	})
	if reason != "" {
		f.sparkOnly = reason
		_ = grpc.SetTrailer(ctx, metadata.Pairs(analyzedBySparkTrailer, "1")) // it fails only once the client has left
		err = s.handOver(ctx, reason, e, nil, func(ctx context.Context, l *link) error {
			return s.inTurn(ctx, func() (err error) {
				schema, err = l.schema(ctx, f)
				return err
			})
		})
	}
	if err != nil {
		s.engine.Unpin(root)
		return nil, err
	}
	s.keep(f)
	return schema, nil
}

func (l *link) schema(ctx context.Context, f *frame) (*pb.DataType, error) {
	if l.mustFreeze(f, f.state) {
		frozen, err := l.freeze(ctx, f)
		if err != nil {
			return nil, err
		}
		return frozen.Schema, nil
	}
	relation, err := l.translate(ctx, f)
	if err != nil {
		return nil, err
	}
	response, err := l.Analyze(ctx, connect.SchemaOf(relation.(*pb.Relation)))
	return response.GetSchema().GetSchema(), err
}
