package tfproto

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"
)

const (
	tailLines = 40
	tailWidth = 500
)

// tail keeps the last lines of a provider's output, to show if it fails. Log entries are left
// out, because they may hold secrets. Of a Go panic it keeps the first lines, which have the cause.
type tail struct {
	mu       sync.Mutex
	kept     []string
	streams  []*tailStream
	panicked bool
}

// tailStream is one of the outputs that feed a tail.
type tailStream struct {
	tail *tail
	line []byte
	// inLog is set from a "[DEBUG]" line on. Such an entry may go on for lines, with a request's body.
	inLog bool
}

func (t *tail) stream() io.Writer {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &tailStream{tail: t}
	t.streams = append(t.streams, s)
	return s
}

func (s *tailStream) Write(data []byte) (int, error) {
	s.tail.mu.Lock()
	defer s.tail.mu.Unlock()
	for part := range bytes.Lines(data) {
		s.line = append(s.line, part[:min(len(part), tailWidth-len(s.line))]...)
		if part[len(part)-1] == '\n' {
			s.endLine()
		}
	}
	return len(data), nil
}

func (s *tailStream) endLine() {
	t, raw := s.tail, s.line
	s.line = s.line[:0]
	if len(raw) == 0 || bytes.HasPrefix(raw, []byte(`{"@`)) {
		return
	}
	line := strings.TrimRight(string(raw), "\r\n")
	switch {
	case !t.panicked && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")):
		t.panicked, t.kept = true, []string{line}
	case t.panicked:
		if len(t.kept) < tailLines {
			t.kept = append(t.kept, line)
		}
	case hasLevel(line, "[TRACE]", "[DEBUG]", "[INFO]", "[WARN]"):
		s.inLog = true
	case !s.inLog || hasLevel(line, "[ERROR]", "[FATAL]") || startsWithDate(line):
		s.inLog = false
		t.kept = append(t.kept[max(0, len(t.kept)-tailLines+1):], line)
	}
}

func hasLevel(line string, levels ...string) bool {
	return slices.ContainsFunc(levels, func(level string) bool { return strings.Contains(line[:min(len(line), 40)], level) })
}

// startsWithDate recognizes a new entry of Go's log package, as log.Fatal writes one.
func startsWithDate(line string) bool { return len(line) > 10 && line[4] == '/' && line[7] == '/' }

func (t *tail) lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.streams {
		s.endLine()
	}
	return slices.Clone(t.kept)
}

// report is the end of a sentence about the process.
func (t *tail) report() string {
	text := strings.TrimSpace(strings.Join(t.lines(), "\n  "))
	if text == "" {
		return ""
	}
	return ". Its last output was:\n\n  " + text
}
