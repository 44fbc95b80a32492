package ui

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost/internal/style"
)

// capture gives a printer whose two streams go to one text, and the way to read that.
func capture(t *testing.T) (*Printer, func() string) {
	var both strings.Builder
	p := NewPrinter(&both, &both, nil)
	return p, func() string {
		if err := p.Flush(); err != nil {
			t.Fatal(err)
		}
		defer both.Reset()
		return both.String()
	}
}

func sameText(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStreamsStayInOrderAndClean(t *testing.T) {
	p, written := capture(t)
	p.Styledf(style.Bold, "one %s\n", "\x1b[2J")
	p.Errorf("two\u202e\r\n")
	p.Println("three\r")
	sameText(t, written(), "one \\u001b[2J\ntwo\\u202e\nthree\\u000d\n")
}

func TestOutputArrivesWithoutAFlush(t *testing.T) {
	reader, writer := io.Pipe()
	p, lines := NewPrinter(writer, io.Discard, nil), bufio.NewScanner(reader)
	for _, line := range []string{"first", "second"} {
		p.Println(line)
		lines.Scan()
		sameText(t, lines.Text(), line)
	}
}

func TestFlushReportsAnEarlierFailure(t *testing.T) {
	reader, writer := io.Pipe()
	reader.CloseWithError(syscall.ENOSPC)
	p := NewPrinter(writer, io.Discard, nil)
	p.Println(strings.Repeat("x", flushSize))
	if err := p.Flush(); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestStatusStaysBelowTheOutput(t *testing.T) {
	p, written := capture(t)
	p.setStatus("bar")
	sameText(t, written(), "bar")
	p.Println("line")
	sameText(t, written(), eraseLine+"line\nbar")
	p.Errorf("error\n")
	sameText(t, written(), eraseLine+"error\nbar")
	p.setStatus("")
	sameText(t, written(), eraseLine)
}
