package query

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
)

// levels has the names that Spark's setLogLevel takes.
var levels = map[string]slog.Level{
	"off": slog.LevelError, "fatal": slog.LevelError, "error": slog.LevelError, "warn": slog.LevelWarn,
	"info": slog.LevelInfo, "debug": slog.LevelDebug, "trace": slog.LevelDebug, "all": slog.LevelDebug,
}

// NewLog returns a log that writes plain lines, from the level with this name up.
func NewLog(w io.Writer, name string) (*slog.Logger, error) {
	level, ok := levels[strings.ToLower(name)]
	if !ok {
		return nil, fmt.Errorf("--log-level %q is not error, warn, info or debug", name)
	}
	return slog.New(plainLines{slog.NewTextHandler(w, &slog.HandlerOptions{Level: level}), w}), nil
}

type plainLines struct {
	slog.Handler
	w io.Writer
}

func (p plainLines) Handle(_ context.Context, record slog.Record) error {
	_, err := fmt.Fprintln(p.w, "sparkproof:", Printable(record.Message))
	return err
}
