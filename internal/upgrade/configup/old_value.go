package configup

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// value translates a node. Lists and maps keep their layout and comments.
func (a *argument) value(node *syntax.Node, want cty.Type) interp.Value {
	switch node.Kind {
	case syntax.List:
		if (want.IsMapType() || want.IsObjectType()) && len(node.Elements) > 0 {
			return combine("merge", node.Elements, func(n *syntax.Node) interp.Value { return a.value(n, want) })
		}
		if want.IsMapType() {
			return interp.Code("{}", interp.MapOf(interp.Type{}))
		}
		return a.list(node, elementType(want, ""))
	case syntax.Object:
		if want.IsListType() || want.IsSetType() {
			v := a.object(node, want.ElementType())
			return interp.Code("["+v.Code+"]", interp.ListOf(v.Type))
		}
		return a.object(node, want)
	case syntax.Null:
		return a.Convert(interp.StringLiteral(""), want)
	case syntax.Bool:
		if a.boolAsWord {
			return interp.StringLiteral(node.Text)
		}
		return a.Convert(interp.FlagLiteral(node.Text == "true"), want)
	case syntax.Number:
		return a.Convert(interp.NumberLiteral(node.Text), want)
	}
	return a.Convert(a.text(node), want)
}

func (a *argument) text(node *syntax.Node) interp.Value {
	template, source := a.template(node.Text, node.Span), a.file.Source(node.Span)
	if !strings.HasPrefix(source, "<<") {
		return template.Value()
	}
	closing := source[strings.LastIndexByte(source, '\n')+1:]
	marker := syntax.HeredocMarker(source)
	indentation := strings.TrimSuffix(closing, marker)
	if !strings.HasPrefix(source, "<<-") || strings.TrimSpace(indentation) != "" {
		indentation = ""
	}
	return template.Heredoc(marker, indentation)
}

func (a *argument) element(entry *syntax.Item, want cty.Type) interp.Value {
	return a.Store(a.itemValue(entry, want), a.place(entry.Value.Span))
}

// piece is an element or an entry, translated.
type piece struct {
	syntax.Span
	code string
}

func (a *argument) object(node *syntax.Node, want cty.Type) interp.Value {
	var pieces []piece
	elements, keysAreKnown := map[string]interp.Type{}, true
	for _, entry := range node.Items {
		v := a.element(entry, elementType(want, entry.Name()))
		elements[entry.Name()] = elements[entry.Name()].Join(v.Type)
		keysAreKnown = keysAreKnown && !strings.Contains(entry.Name(), "$")
		between := " = "
		if text := a.file.Text[entry.Keys[0].End:entry.Value.Start]; strings.Trim(text, " \t") == "=" {
			between = text
		}
		pieces = append(pieces, piece{entry.Span, a.key(entry.Keys[0]) + between + v.Code})
	}
	t := interp.MapWith(elements)
	if !keysAreKnown {
		t = interp.MapOf(t.Element())
	}
	return interp.Code(a.splice(node, pieces), t)
}

func (a *argument) key(key syntax.Key) string {
	if source := a.file.Source(key.Span); source == interp.Key(key.Text) && a.Rewrite == nil {
		return source
	}
	template := a.template(key.Text, key.Span)
	v := template.Value()
	if !template.IsLiteral() && a.block.Item != nil && slices.Contains([]string{"resource", "data"}, a.block.Item.Name()) {
		a.Note("In 0.11 a provider could get the key `%s` as it is written, with an empty value. Today it is interpolated.", key.Text)
	}
	if template.IsLiteral() {
		return v.Code
	}
	return a.AsKey(v)
}

// splice writes a list or a map with new pieces in the old gaps, and the separators that are needed today.
func (a *argument) splice(node *syntax.Node, pieces []piece) string {
	var out strings.Builder
	out.WriteByte(a.file.Text[node.Start])
	at := node.Start + 1
	for i, next := range append(pieces, piece{Span: syntax.Span{Start: node.End - 1}}) {
		gap := syntax.Gap(a.file.Text[at:next.Start])
		between := i > 0 && i < len(pieces)
		switch {
		case a.file.JSON && between:
			gap = ", "
		case a.file.JSON:
			gap = ""
		case node.Kind == syntax.Object && gap.EndsLine():
			_, plain := gap.Split()
			gap = syntax.Gap(plain)
		case between && !gap.HasComma():
			gap = "," + gap
		}
		out.WriteString(string(gap) + strings.TrimSuffix(next.code, "\n"))
		at = next.End
	}
	out.WriteByte(a.file.Text[node.End-1])
	return out.String()
}

// list flattens by one level, as 0.11 did wherever it interpolated.
func (a *argument) list(node *syntax.Node, want cty.Type) interp.Value {
	var pieces []piece
	var values []interp.Value
	var element interp.Type
	for _, n := range node.Elements {
		v := a.Store(a.value(n, want), a.place(n.Span))
		pieces, values = append(pieces, piece{n.Span, v.Code}), append(values, v)
		if a.isSpliced(v) {
			element = element.Join(v.Element())
		} else {
			element = element.Join(v.Type)
		}
	}
	code, comments := a.splice(node, pieces), a.file.commentsBetween(node)
	// flatten goes to any depth, so it will not do for lists of lists.
	flat := element.List == nil
	switch {
	case !slices.ContainsFunc(values, a.isSpliced):
	case slices.ContainsFunc(values, mayBeEither):
		if !want.IsPrimitiveType() || !flat {
			a.Note("0.11 flattened this list by one level. flatten does the same, unless an element is a list of lists.")
		}
		code = "flatten(" + code + ")"
	case len(values) == 1 && comments == nil:
		return values[0]
	case flat && strings.Contains(code, "\n"):
		code = "flatten(" + code + ")"
	default:
		code = a.concatenation(values, comments)
	}
	v := interp.Code(code, interp.ListOf(element))
	if slices.ContainsFunc(values, func(v interp.Value) bool { return !a.isSpliced(v) }) {
		return v.Filled()
	}
	return v
}

func (a *argument) isSpliced(v interp.Value) bool { return !a.literal && (v.List != nil || v.Opaque) }

func mayBeEither(v interp.Value) bool {
	return v.Opaque || v.List != nil && (v.Forms != 0 || v.Map != nil)
}

func (a *argument) concatenation(values []interp.Value, comments []string) string {
	var lists []string
	for i, v := range values {
		switch {
		case a.isSpliced(v):
			lists = append(lists, v.Code)
		case i > 0 && !a.isSpliced(values[i-1]):
			last := &lists[len(lists)-1]
			*last = strings.TrimSuffix(*last, "]") + ", " + v.Code + "]"
		default:
			lists = append(lists, "["+v.Code+"]")
		}
	}
	if comments != nil {
		return "concat(\n" + strings.Join(comments, "\n") + "\n" + strings.Join(lists, ",\n") + ",\n)"
	}
	return "concat(" + strings.Join(lists, ", ") + ")"
}
