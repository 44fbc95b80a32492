package render

import "github.com/tfhost/tfhost/internal/style"

// unknown is a value that the apply will give.
type unknown struct {
	// before is nil if there was no value.
	before *node
}

func (u unknown) print(p *printer, n node, depth int, m mode) {
	if u.before != nil {
		before := *u.before
		before.forces, m.quietNull = false, true
		p.node(before, depth, m)
		p.write(" -> ")
	}
	p.write("(known after apply)")
	p.forces(n)
}

// secret is a value that is or was sensitive. It holds nothing of the value.
type secret struct {
	// inner is what happens to the value itself.
	inner         edit
	before, after bool
	isBlock       bool
}

func (s secret) print(p *printer, n node, depth int, m mode) {
	if !s.isBlock {
		p.atom("(sensitive value)", n, m)
		return
	}
	p.write("{")
	p.forces(n)
	inside := depth + 1
	if p.margin == noSigns {
		inside = depth
	}
	p.comment(inside)
	p.write("At least one attribute in this block is (or was) sensitive,")
	p.comment(inside)
	p.write("so its contents will not be displayed.")
	p.line(depth, kept)
	p.write("}")
}

// warn says that a value which stays becomes sensitive, or stops being so.
func (s secret) warn(p *printer, depth int) {
	if s.before == s.after || s.inner == added || s.inner == removed {
		return
	}
	subject, first, second := "attribute value", " will be marked as sensitive and will not",
		"display in UI output after applying this change."
	if s.isBlock {
		subject = "block"
	}
	if s.before {
		first, second = " will no longer be marked as sensitive", "after applying this change."
	}
	p.comment(depth)
	p.paint(style.Yellow, "Warning")
	p.write(": this ", subject, first)
	p.comment(depth)
	p.write(second)
	if s.inner == kept {
		p.write(" The value is unchanged.")
	}
}

// writeOnly is an attribute whose value is never kept.
type writeOnly struct{ sensitive bool }

func (w writeOnly) print(p *printer, n node, _ int, m mode) {
	if w.sensitive {
		p.atom("(sensitive, write-only attribute)", n, m)
	} else {
		p.atom("(write-only attribute)", n, m)
	}
}

// conversion is a value that gives way to one of another shape.
type conversion struct{ before, after node }

func (c conversion) print(p *printer, _ node, depth int, m mode) {
	m.quietNull = true
	p.node(c.before, depth, m)
	p.arrow()
	p.node(c.after, depth, m)
}
