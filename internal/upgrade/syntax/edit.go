package syntax

import (
	"slices"
	"strings"
)

// Inside gives the editor of the content of a JSON string.
func (f *File) Inside(node *Node) *Editor {
	if f.inside == nil {
		f.inside = map[*Node]*Editor{}
	}
	if f.inside[node] == nil {
		f.inside[node] = &Editor{Text: node.Text}
	}
	return f.inside[node]
}

// Edited reports whether there is an edit, be it inside a string.
func (f *File) Edited() bool {
	for _, editor := range f.inside {
		if editor.Edited() {
			return true
		}
	}
	return f.Editor.Edited()
}

// Result is the whole text with all edits.
func (f *File) Result() string {
	whole := Editor{Text: f.Text, edits: slices.Clone(f.edits)}
	for node, editor := range f.inside {
		if editor.Edited() {
			whole.Replace(node.Span, QuoteJSON(editor.Result()))
		}
	}
	return whole.Result()
}

// Comment puts a line of comment above an item of a body. In JSON that is a "//" property.
func (f *File) Comment(item *Item, text string) {
	if f.JSON {
		f.Insert(item.Start, `"//": `+QuoteJSON(text)+","+f.separator(item))
		return
	}
	at := f.lineStartingItem(item.Start)
	indentation, _ := f.Indentation(at)
	f.Insert(at-len(indentation), indentation+"# "+text+"\n")
}

// lineStartingItem gives the start of the innermost item around an offset that is the first on its line.
func (f *File) lineStartingItem(offset int) int {
	start := 0
	f.Root.Walk(func(n *Node) bool {
		if offset < n.Start || offset >= n.End {
			return false
		}
		for _, item := range n.Items {
			if item.Start > offset {
				break
			}
			if _, first := f.Indentation(item.Start); first && (offset < item.End || n == f.Root) {
				start = item.Start
			}
		}
		return true
	})
	return start
}

// separator is the white space that puts another item in line with this one.
func (f *File) separator(item *Item) string {
	if indentation, first := f.Indentation(item.Start); first {
		return "\n" + indentation
	}
	return " "
}

// Append adds an item, written in the file's syntax, at the end of an object.
func (f *File) Append(object *Node, text string) {
	if f.JSON {
		f.appendJSON(object, text)
		return
	}
	if object == f.Root {
		if f.Text != "" {
			text = "\n" + text
		}
		f.Insert(object.End, text+"\n")
		return
	}
	closing := object.End - 1
	indentation, ownLine := f.Indentation(closing)
	if ownLine {
		f.Insert(closing-len(indentation), text+"\n")
		return
	}
	f.insertOnce(object.Start+1, "\n")
	if len(object.Items) > 0 {
		f.insertOnce(closing, "\n")
	}
	f.Insert(closing, text+"\n")
}

func (f *File) appendJSON(object *Node, text string) {
	if len(object.Items) > 0 {
		last := object.Items[len(object.Items)-1]
		f.Insert(last.End, ","+f.separator(last)+text)
		return
	}
	if slices.ContainsFunc(f.edits, func(e edit) bool { return e.Start == object.Start+1 }) {
		text = ", " + text
	}
	f.Insert(object.Start+1, text)
}

func (f *File) insertOnce(offset int, text string) {
	if !slices.Contains(f.edits, edit{Span{offset, offset}, text}) {
		f.Insert(offset, text)
	}
}

// Remove deletes an item. Comments beside it stay.
func (f *File) Remove(item *Item) {
	if !f.JSON {
		f.Replace(f.wholeLines(item.Span), "")
		return
	}
	// One comma goes with it: that after the last item before it that stays, or else its own.
	object := f.parent(item)
	i := slices.Index(object.Items, item)
	switch {
	case slices.ContainsFunc(object.Items[:i], func(earlier *Item) bool { return !f.removed(earlier) }):
		f.Replace(Span{object.Items[i-1].End, item.End}, "")
	case i+1 < len(object.Items):
		f.Replace(Span{item.Start, object.Items[i+1].Start}, "")
	default:
		f.Replace(item.Span, "")
	}
}

func (f *File) parent(item *Item) (object *Node) {
	f.Root.Walk(func(n *Node) bool {
		if slices.Contains(n.Items, item) {
			object = n
		}
		return n.Start <= item.Start && item.End <= n.End
	})
	return object
}

func (f *File) removed(item *Item) bool {
	return slices.ContainsFunc(f.edits, func(e edit) bool { return e.text == "" && e.Start <= item.Start && e.End >= item.End })
}

// wholeLines widens a span that is alone on its lines to those lines, and to a blank line that would be left over.
func (f *File) wholeLines(span Span) Span {
	indentation, first := f.Indentation(span.Start)
	rest, after, _ := strings.Cut(f.Text[span.End:], "\n")
	if !first || strings.TrimSpace(rest) != "" {
		return span
	}
	span = Span{span.Start - len(indentation), len(f.Text) - len(after)}
	before := f.Text[:span.Start]
	blankBefore := strings.HasSuffix(before, "\n\n")
	switch {
	case strings.HasPrefix(after, "\n") && (blankBefore || before == "" || strings.HasSuffix(before, "{\n")):
		span.End++
	case blankBefore && (after == "" || strings.HasPrefix(strings.TrimLeft(after, " \t"), "}")):
		span.Start--
	}
	return span
}

// Gap is the white space, comments and commas between two parts of a list or an object.
type Gap string

// Split gives a gap's comments, and the gap without its commas.
func (g Gap) Split() (comments []string, plain string) {
	var out strings.Builder
	for rest := string(g); rest != ""; {
		length := 1
		switch {
		case strings.HasPrefix(rest, "/*"):
			body, _, _ := strings.Cut(rest[2:], "*/")
			length = min(len(rest), len(body)+4)
		case rest[0] == '#' || strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			length = len(line)
		}
		if length > 1 || rest[0] == '#' {
			comments = append(comments, rest[:length])
		}
		if rest[0] != ',' {
			out.WriteString(rest[:length])
		}
		rest = rest[length:]
	}
	return comments, out.String()
}

// HasComma reports whether the gap has a comma outside its comments.
func (g Gap) HasComma() bool {
	_, plain := g.Split()
	return len(plain) < len(g)
}

// EndsLine reports whether the gap has a line break outside its comments.
func (g Gap) EndsLine() bool {
	comments, _ := g.Split()
	return strings.Count(string(g), "\n") > strings.Count(strings.Join(comments, ""), "\n")
}
