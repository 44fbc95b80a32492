package syntax

import (
	"cmp"
	"slices"
	"strings"
)

// Editor collects edits to a text. An edit within a span that another replaces is dropped.
type Editor struct {
	// Text is the original; every span refers to it.
	Text  string
	edits []edit
}

type edit struct {
	Span
	text string
}

// Source gives the original text of a span.
func (e *Editor) Source(span Span) string { return e.Text[span.Start:span.End] }

// Replace puts text in the place of a span.
func (e *Editor) Replace(span Span, text string) {
	if e.Source(span) != text {
		e.edits = append(e.edits, edit{span, text})
	}
}

// Insert puts text at an offset, after what has been inserted there already.
func (e *Editor) Insert(offset int, text string) { e.Replace(Span{offset, offset}, text) }

// Edited reports whether there is an edit.
func (e *Editor) Edited() bool { return len(e.edits) > 0 }

// Reset forgets all edits.
func (e *Editor) Reset() { e.edits = nil }

// Result is the whole text with its edits.
func (e *Editor) Result() string { return e.Render(Span{0, len(e.Text)}) }

// Render gives a span's text with the edits that lie within it.
func (e *Editor) Render(span Span) string {
	edits := slices.DeleteFunc(slices.Clone(e.edits), func(x edit) bool { return x.Start < span.Start || x.End > span.End })
	// At one offset insertions come first, then the longest replacement.
	slices.SortStableFunc(edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(min(1, a.End-a.Start), min(1, b.End-b.Start)), cmp.Compare(b.End, a.End))
	})
	var out strings.Builder
	at := span.Start
	for _, x := range edits {
		if x.Start >= at {
			out.WriteString(e.Text[at:x.Start])
			out.WriteString(x.text)
			at = x.End
		}
	}
	return out.String() + e.Text[at:span.End]
}

// Indentation gives what precedes an offset on its line, and whether that is all blank.
func (e *Editor) Indentation(offset int) (string, bool) {
	prefix := e.Text[strings.LastIndexByte(e.Text[:offset], '\n')+1 : offset]
	return prefix, strings.TrimSpace(prefix) == ""
}
