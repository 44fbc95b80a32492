package render

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/internal/style"
)

// scalar is a string, a number, a bool or null. A string may be shown as lines, or as the JSON that it holds.
type scalar struct{ before, after *tree.Value }

func (s scalar) print(p *printer, n node, depth int, m mode) {
	if n.edit == updated {
		s.printUpdate(p, n, depth, m)
		return
	}
	value := s.before
	if n.edit == added {
		value = s.after
	}
	switch document := embeddedJSON(value); {
	case document != nil:
		sides := [...]pair{kept: {before: document, after: document}, added: {after: document}, removed: {before: document}}
		p.encoded("jsonencode", compareUntyped(sides[n.edit]), n, depth, m)
	case isMultiline(value):
		p.heredoc(n, depth, m, func() {
			for _, text := range linesOf(value) {
				p.textLine(depth+1, kept, text)
			}
		})
	default:
		m.quietNull = m.quietNull || value.IsNull()
		p.atom(literal(value), n, m)
	}
}

func (s scalar) printUpdate(p *printer, n node, depth int, m mode) {
	switch before, after := embeddedJSON(s.before), embeddedJSON(s.after); {
	case before != nil && after != nil:
		p.encoded("jsonencode", compareUntyped(pair{before: before, after: after}), n, depth, m)
	case before != nil || after != nil:
		conversion{node{edit: removed, shape: s}, node{edit: added, shape: s}}.print(p, n, depth, m)
	case isMultiline(s.before) || isMultiline(s.after):
		if p.yaml {
			if document, differs := changeInYAML(s); differs {
				p.encoded("yamlencode", document, n, depth, m)
				return
			}
		}
		p.heredoc(n, depth, m, func() { p.lineDiff(linesOf(s.before), linesOf(s.after), depth+1) })
	default:
		p.write(literal(s.before))
		p.arrow()
		p.write(literal(s.after))
		p.forces(n)
	}
}

func literal(v *tree.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case v.Kind == tree.String:
		return strconv.Quote(v.Text)
	default:
		return v.Text
	}
}

func isMultiline(v *tree.Value) bool { return v != nil && strings.Contains(v.Text, "\n") }

func linesOf(v *tree.Value) []string {
	switch {
	case v.IsNull():
		return []string{literal(v)}
	case isMultiline(v):
		return strings.Split(strings.TrimSpace(v.Text), "\n")
	default:
		return []string{v.Text}
	}
}

func (p *printer) heredoc(n node, depth int, m mode, body func()) {
	p.write("<<-EOT")
	p.forces(n)
	body()
	p.line(depth, kept)
	p.write("EOT")
	p.toNull(n, m)
}

func (p *printer) textLine(depth int, e edit, text string) {
	p.line(depth, e)
	// The carriage return of a CRLF stays, as in Terraform: before a line feed it overwrites nothing.
	visible := strings.TrimSuffix(text, "\r")
	p.write(style.Clean(visible) + text[len(visible):])
}

func (p *printer) lineDiff(before, after []string, depth int) {
	var ids interner
	align(ids.texts(before), ids.texts(after), func(int, int) bool { return false }, func(i, j int) {
		if i != absent && j != absent && before[i] == after[j] {
			p.textLine(depth, kept, before[i])
			return
		}
		if i != absent {
			p.textLine(depth, removed, before[i])
		}
		if j != absent {
			p.textLine(depth, added, after[j])
		}
	})
}

// embeddedJSON gives the object or array that a string holds, or nil.
func embeddedJSON(v *tree.Value) *tree.Value {
	if v == nil || v.Kind != tree.String || !strings.HasPrefix(v.Text, "{") && !strings.HasPrefix(v.Text, "[") {
		return nil
	}
	document, err := tree.ParseJSON(v.Text)
	if err != nil {
		return nil
	}
	return document
}

// encoded prints the difference in a document, for the node of the string that holds it.
func (p *printer) encoded(function string, document, n node, depth int, m mode) {
	inner, sign, note := mode{unfold: m.unfold, quietNull: true}, kept, ""
	switch {
	case n.edit != updated:
	case document.edit != kept:
		sign = updated
	case n.forces:
		note, inner.unfold, n.forces = " # whitespace changes force replacement", true, false
	default:
		note, inner.unfold = " # whitespace changes", true
	}

	body := printer{colors: p.colors, margin: p.margin, yaml: p.yaml}
	body.node(document, depth+1, inner)
	if !bytes.Contains(body.buffer, []byte("\n")) {
		p.write(function, "(", string(body.buffer), ")", note)
		p.forces(n)
		return
	}
	p.write(function, "(", note)
	p.line(depth+1, sign)
	p.buffer = append(p.buffer, body.buffer...)
	p.forces(n)
	p.line(depth, kept)
	p.write(")")
	p.toNull(n, m)
}
