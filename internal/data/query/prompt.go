package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/sparkproof/sparkproof/internal/settings"
	"github.com/sparkproof/sparkproof/internal/spark"
)

// Prompt reads statements from a terminal until Ctrl-D or exit. A failure, or
// Ctrl-C while a statement runs, ends only that statement.
func (s *Session) Prompt(ctx context.Context, in *os.File, out io.Writer, show func(*Result) error) error {
	// The caller's context ends at the first Ctrl-C.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	past := loadHistory()
	open := func() *term.Terminal {
		terminal := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{in, out}, "")
		terminal.History = past
		return terminal
	}
	fmt.Fprintln(out, "End each statement with a semicolon. Ctrl-D leaves.")
	for terminal, typed := open(), ""; ; {
		terminal.SetPrompt(map[bool]string{true: "sql> ", false: "...> "}[typed == ""])
		line, err := readLine(ctx, terminal, int(in.Fd()))
		word := strings.ToLower(strings.Trim(line, " ;"))
		switch {
		case errors.Is(err, io.EOF) && typed != "": // Ctrl-C too
			terminal, typed = open(), ""
			fmt.Fprintln(out)
			continue
		case errors.Is(err, io.EOF), ctx.Err() != nil, typed == "" && (word == "exit" || word == "quit"):
			fmt.Fprintln(out)
			return nil
		case err != nil:
			return err
		}
		typed += line + "\n"
		statements := split(typed)
		if len(statements) > 0 && !statements[len(statements)-1].closed {
			continue
		}
		if len(statements) > 0 {
			past.keep(statements)
			running, done := signal.NotifyContext(ctx, os.Interrupt)
			if err := s.Run(running, typed, show); err != nil {
				fmt.Fprintln(out, err)
			}
			done()
		}
		typed = ""
	}
}

// readLine has the terminal raw only while it reads, so that Ctrl-C can stop a statement.
func readLine(ctx context.Context, terminal *term.Terminal, fd int) (string, error) {
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, before) //nolint:errcheck // it fails only if the terminal has gone
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = terminal.SetSize(width, height) // a failure to write shows in ReadLine too
	}
	var line string
	read := make(chan error, 1)
	go func() {
		var err error
		line, err = terminal.ReadLine()
		read <- err
	}()
	select {
	case err := <-read:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

const historyLength = 1000

// history is a [term.History] of whole statements, which later sessions share.
type history struct {
	path    string // empty if there is nowhere to save it
	entries []string
}

func loadHistory() *history {
	home, err := spark.Home()
	if err != nil {
		return &history{}
	}
	h := &history{path: filepath.Join(home, "sql_history")}
	h.entries = h.saved()
	return h
}

func (h *history) saved() []string {
	text, _ := os.ReadFile(h.path) // there is none at first
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// Add is given single lines, which are of no use without their statement.
func (h *history) Add(string) {}

func (h *history) Len() int { return len(h.entries) }

func (h *history) At(i int) string { return h.entries[len(h.entries)-1-i] }

// keep adds statements, each on one line, and saves those that hold no credential.
func (h *history) keep(statements []statement) {
	saved := h.saved()
	for _, st := range statements {
		entry := st.oneLine()
		if h.entries = slices.Compact(append(h.entries, entry)); !settings.LooksSecret(entry) {
			saved = slices.Compact(append(saved, entry))
		}
	}
	// A history that cannot be saved is no reason to stop.
	if h.path != "" && os.MkdirAll(filepath.Dir(h.path), 0o700) == nil {
		_ = os.WriteFile(h.path, []byte(strings.Join(saved[max(0, len(saved)-historyLength):], "\n")+"\n"), 0o600)
	}
}

// oneLine drops the comments that would swallow the rest of a line.
func (s statement) oneLine() string {
	var line strings.Builder
	at := s.start
	for _, t := range s.tokens {
		if gap := s.input[at:t.start]; !strings.Contains(gap, "\n") {
			line.WriteString(gap)
		} else if strings.Contains(gap, "--") {
			line.WriteString(" ")
		} else {
			line.WriteString(" " + strings.TrimLeft(strings.ReplaceAll(gap, "\n", " "), " "))
		}
		line.WriteString(strings.ReplaceAll(t.text, "\n", `\n`))
		at = t.start + len(t.text)
	}
	return strings.TrimSuffix(line.String(), ";") + ";"
}
