// Package ui words what tfhost has to say: as text for people, and as JSON for machines.
package ui

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/style"
)

const (
	// Output waits at most flushDelay for more to join it, so a busy run makes few writes.
	flushDelay = 4 * time.Millisecond
	flushSize  = 64 << 10
	eraseLine  = "\r\x1b[K"
)

// Printer is a command's standard output and error. It is safe for concurrent use, and keeps
// the two in order. A failed write stops nothing: Flush reports it.
type Printer struct {
	// Colors are for standard output.
	Colors style.Palette
	// CompactWarnings shortens warnings to their summaries, unless an error comes with them.
	CompactWarnings bool
	// One warning stands for all with its summary, unless EveryWarning is set. With ConsolidateErrors an error does so too.
	EveryWarning, ConsolidateErrors bool
	// Concise leaves the progress out of the text, and ShowSensitive puts the sensitive values into it.
	Concise, ShowSensitive bool

	stdout, stderr io.Writer
	errColors      style.Palette
	// terminal is whether standard output can redraw a line.
	terminal bool
	stream   bool

	mu      sync.Mutex
	pending []byte
	timer   *time.Timer
	armed   bool
	failure error
	// status is the line to keep below all output; shown is the one on the screen.
	status, shown string
}

// NewPrinter colours a stream only if it is a terminal and NO_COLOR is not set.
func NewPrinter(stdout, stderr io.Writer, env environ.Env) *Printer {
	capable := func(w io.Writer) bool {
		file, ok := w.(*os.File)
		return ok && env.Get("TERM") != "dumb" && term.IsTerminal(int(file.Fd())) && enableEscapes(file)
	}
	p := &Printer{stdout: stdout, stderr: stderr, terminal: capable(stdout)}
	if env.Get("NO_COLOR") == "" {
		p.Colors, p.errColors = style.Palette(p.terminal), style.Palette(capable(stderr))
	}
	return p
}

// DisableColor turns off every escape sequence, those of the progress bar too.
func (p *Printer) DisableColor() { p.Colors, p.errColors, p.terminal = false, false, false }

// Write sends bytes to standard output as they are. It is for documents, and for text that is
// already clean. It never fails.
func (p *Printer) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(data) >= flushSize && p.status == "" {
		p.flush()
		p.send(data)
		return len(data), nil
	}
	p.pending = append(p.pending, data...)
	p.flushSoon()
	return len(data), nil
}

// Printf writes to standard output, with control characters made harmless.
func (p *Printer) Printf(format string, args ...any) { p.Styledf(style.Plain, format, args...) }

// Println writes one line to standard output, with control characters made harmless.
func (p *Printer) Println(line string) { p.print(style.Clean(line) + "\n") }

// Styledf is Printf in a style.
func (p *Printer) Styledf(look style.Style, format string, args ...any) {
	p.print(p.Colors.Paint(look, style.Clean(fmt.Sprintf(format, args...))))
}

// Errorf writes to standard error, with control characters made harmless.
func (p *Printer) Errorf(format string, args ...any) {
	p.printError(style.Clean(fmt.Sprintf(format, args...)))
}

// Rescue writes to standard error, byte for byte, a document that could be saved nowhere else.
func (p *Printer) Rescue(document []byte) { p.printError(string(document)) }

// Stderr is a writer to standard error, with control characters made harmless.
func (p *Printer) Stderr() io.Writer { return errorWriter{p} }

type errorWriter struct{ p *Printer }

func (w errorWriter) Write(data []byte) (int, error) {
	w.p.printError(style.Clean(string(data)))
	return len(data), nil
}

// Flush writes what is pending, and gives the first error that standard output has met.
func (p *Printer) Flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flush()
	return p.failure
}

func (p *Printer) print(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending = append(p.pending, text...)
	p.flushSoon()
}

func (p *Printer) printError(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := p.status
	p.status = ""
	p.flush()
	_, _ = io.WriteString(p.stderr, text) // There is nowhere left to report a failure.
	p.status = status
}

// setStatus keeps a line at the bottom of a terminal, until it is set to nothing.
func (p *Printer) setStatus(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status = line
	p.flushSoon()
}

func (p *Printer) flushSoon() {
	switch {
	case len(p.pending) >= flushSize:
		p.flush()
	case p.armed:
	case p.timer == nil:
		p.armed, p.timer = true, time.AfterFunc(flushDelay, func() { _ = p.Flush() })
	default:
		p.armed = true
		p.timer.Reset(flushDelay)
	}
}

func (p *Printer) flush() {
	if p.armed {
		p.armed = false
		p.timer.Stop()
	}
	if len(p.pending) == 0 && p.status == p.shown {
		return
	}
	data := p.pending
	if p.shown != "" {
		data = append([]byte(eraseLine), data...)
	}
	p.send(append(data, p.status...))
	p.pending, p.shown = p.pending[:0], p.status
}

func (p *Printer) send(data []byte) {
	if p.failure == nil {
		_, p.failure = p.stdout.Write(data)
	}
}

// Width is the number of columns of standard output, or zero if it is not a terminal.
func (p *Printer) Width() int { return width(p.stdout) }

func width(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil {
			return columns
		}
	}
	return 0
}
