package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/settings"
	"github.com/sparkproof/sparkproof/internal/spark"
)

// configure answers a Config request from the table of settings, or else asks Spark.
func (s *session) configure(ctx context.Context, request *pb.ConfigRequest, response *pb.ConfigResponse) (err error) {
	operation := request.GetOperation()
	switch {
	case operation.GetSet() != nil:
		response.Warnings, err = s.set(ctx, operation.GetSet(), request.GetClientType())
		return err
	case operation.GetUnset() != nil:
		for _, key := range operation.GetUnset().GetKeys() {
			err := s.present().settings.CheckChange(key)
			if reason := declined(err); reason != "" {
				err = s.onSpark(ctx, reason, func(ctx context.Context, l *link) error { return l.Unset(ctx, key) }, nil)
			}
			if err != nil {
				return err
			}
			if settings.ScopeOf(key) != settings.Own {
				s.changeSettings(func(values settings.Values) { delete(values, key) })
			}
		}
		return nil
	}
	st := s.present()
	reason := s.unrecorded(st)
	if reason == "" {
		response.Pairs, err = s.read(st, operation)
		if reason = declined(err); reason == "" {
			return err
		}
	}
	return s.onSpark(ctx, reason, func(ctx context.Context, l *link) error {
		if err := l.reachSettings(ctx, st); err != nil {
			return err
		}
		answer, err := l.Config(ctx, operation)
		response.Pairs = answer.GetPairs()
		return err
	}, nil)
}

// unrecorded returns why the table of settings does not hold for a session, or "".
func (s *session) unrecorded(st *state) string {
	if s.clusterDecides() {
		return "--engine spark"
	}
	if version := st.settings[versionKey]; !settings.Recorded(version) {
		return "the settings of Spark " + version
	}
	return ""
}

// visible returns the settings that Spark would report as set.
func (s *session) visible(st *state) settings.Values {
	c := s.sharedCatalog()
	values := settings.Values{
		"spark.app.id": "local-" + c.id, "spark.app.name": "pyspark-shell", "spark.driver.host": "127.0.0.1",
		"spark.executor.id": "driver", "spark.submit.deployMode": "client",
	}
	for key, value := range st.settings {
		if !strings.HasPrefix(key, "sparkproof.") {
			values[key] = value
		}
	}
	warehouse, placed := values[settings.Warehouse]
	if !placed {
		warehouse, _ = spark.Warehouse(c.id) // without a home, Spark cannot start and will say so
	}
	if warehouse = spark.Absolute(c.built()[cwdKey], warehouse); filepath.IsAbs(warehouse) {
		warehouse = "file:" + filepath.Clean(warehouse)
	}
	values[settings.Warehouse] = strings.Replace(warehouse, "file:///", "file:/", 1)
	return values
}

func (s *session) read(st *state, operation *pb.ConfigRequest_Operation) (pairs []*pb.KeyValue, err error) {
	values := s.visible(st)
	add := func(key string, value *string, failure error) {
		pairs, err = append(pairs, &pb.KeyValue{Key: key, Value: value}), cmp.Or(err, failure)
	}
	get := func(key string) (*string, error) {
		if _, set := values[key]; !set && key == settings.TimeZone && st.zone != "" {
			return &st.zone, nil
		}
		return values.Get(key)
	}
	switch kind := operation.GetOpType().(type) {
	case *pb.ConfigRequest_Operation_Get:
		for _, key := range kind.Get.GetKeys() {
			value, err := get(key)
			add(key, value, err)
		}
	case *pb.ConfigRequest_Operation_GetOption:
		for _, key := range kind.GetOption.GetKeys() {
			value, err := get(key)
			if _, missing := errors.AsType[*fault.Error](err); missing {
				err = nil
			}
			add(key, value, err)
		}
	case *pb.ConfigRequest_Operation_GetWithDefault:
		for _, pair := range kind.GetWithDefault.GetPairs() {
			value, err := values.GetOr(pair.GetKey(), pair.Value)
			add(pair.GetKey(), value, err)
		}
	case *pb.ConfigRequest_Operation_GetAll:
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if rest, ok := strings.CutPrefix(key, kind.GetAll.GetPrefix()); ok {
				add(rest, new(values[key]), nil)
			}
		}
	case *pb.ConfigRequest_Operation_IsModifiable:
		for _, key := range kind.IsModifiable.GetKeys() {
			modifiable, err := settings.Modifiable(key)
			add(key, new(strconv.FormatBool(modifiable)), err)
		}
	default:
		err = badArgument.New("The request names no operation on settings.")
	}
	return pairs, err
}

func (s *session) set(ctx context.Context, set *pb.ConfigRequest_Set, clientType string) (warnings []string, err error) {
	pairs := set.GetPairs()
	s.mu.Lock()
	unused := !s.used && s.link.Load() == nil
	s.mu.Unlock()
	if unused && len(pairs) > 0 && pairs[0].GetKey() == classicKey {
		return nil, s.open(ctx, pairs)
	}
	// Python's builder sets silently. The JVM's sets key by key, like any caller.
	building := unused && s.present().settings[classicKey] == "" && (set.GetSilent() || strings.Contains(clientType, "scala/"))
	failed := func(key string, err error) bool {
		if err != nil && set.GetSilent() && raised(err) {
			warnings = append(warnings, fmt.Sprintf("%s was not set: %v", key, err))
			return false
		}
		return err != nil
	}
	// Static settings go first: a value that only Spark can check starts it.
	var rest []*pb.KeyValue
	for _, pair := range pairs {
		if !building || settings.ScopeOf(pair.GetKey()) == settings.Session {
			rest = append(rest, pair)
		} else if err := s.check(pair); declined(err) != "" || err == nil {
			s.build(settings.Values{pair.GetKey(): pair.GetValue()})
		} else if failed(pair.GetKey(), err) {
			return nil, err
		}
	}
	for _, pair := range rest {
		if err := s.setOne(ctx, pair); failed(pair.GetKey(), err) {
			return nil, err
		}
	}
	return warnings, nil
}

// open takes the shim's first call, as a classic builder takes its options.
func (s *session) open(ctx context.Context, pairs []*pb.KeyValue) error {
	given := settings.Values{}
	for _, pair := range pairs {
		if err := checkOwn(pair); err != nil {
			return err
		}
		given[pair.GetKey()] = pair.GetValue()
	}
	all := settings.Values{settings.Master: "local[*]"}
	maps.Copy(all, s.gateway.options.Conf)
	maps.Copy(all, given)

	s.changeSettings(func(values settings.Values) { maps.Copy(values, inScope(all, settings.Own)) })
	var unsure []*pb.KeyValue
	for _, key := range slices.Sorted(maps.Keys(all)) {
		pair := &pb.KeyValue{Key: key, Value: new(all[key])}
		if err := s.check(pair); declined(err) != "" && settings.ScopeOf(key) == settings.Session {
			unsure = append(unsure, pair)
			delete(all, key)
		} else if err != nil && declined(err) == "" {
			return err
		}
	}
	if s.gateway.joinCatalog(s, given[contextKey]) {
		// The context is running, so its static settings stand.
		maps.DeleteFunc(all, func(key, _ string) bool {
			return settings.ScopeOf(key) == settings.JVM || settings.ScopeOf(key) == settings.Catalog
		})
		s.changeSettings(func(values settings.Values) {
			maps.Copy(values, s.catalog.built())
			maps.Copy(values, all)
		})
	} else {
		s.build(all)
	}
	for _, pair := range unsure {
		if err := s.setOne(ctx, pair); err != nil {
			return err
		}
	}
	return nil
}

func checkOwn(pair *pb.KeyValue) error {
	key, value := pair.GetKey(), []byte(pair.GetValue())
	switch {
	case pair.Value == nil:
		return badArgument.New("The setting %q cannot be null.", key)
	case key == cwdKey && !filepath.IsAbs(string(value)):
		return badArgument.New("%s must be an absolute path.", key)
	case key == envKey && (json.Unmarshal(value, new(map[string]string)) != nil || string(value) == "null"):
		return badArgument.New("%s must be a JSON object of strings.", key)
	case key == pathKey && json.Unmarshal(value, new([]string)) != nil:
		return badArgument.New("%s must be a JSON list of strings.", key)
	}
	return nil
}

// check says whether a key takes a value, or declines.
func (s *session) check(pair *pb.KeyValue) error {
	if err := checkOwn(pair); err != nil || settings.ScopeOf(pair.GetKey()) == settings.Own {
		return err
	}
	if reason := s.unrecorded(s.present()); reason != "" {
		return fault.Declined("%s", reason)
	}
	return settings.Check(pair.GetKey(), pair.GetValue())
}

// setOne is spark.conf.set.
func (s *session) setOne(ctx context.Context, pair *pb.KeyValue) error {
	key, value := pair.GetKey(), pair.GetValue()
	err := s.check(pair)
	if st := s.present(); s.unrecorded(st) == "" {
		err = cmp.Or(st.settings.CheckChange(key), err)
	}
	if reason := declined(err); reason != "" {
		err = s.onSpark(ctx, reason, func(ctx context.Context, l *link) error {
			err := l.Set(ctx, pair)
			if err == nil && settings.Settable(key) {
				l.settings[key] = value
			}
			return err
		}, nil)
	}
	if err == nil {
		s.changeSettings(func(values settings.Values) { values[key] = value })
	}
	return err
}
