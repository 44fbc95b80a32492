package render

import (
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// object is a value with attributes. A nested one has a schema of its own.
type object struct {
	members []member
	nested  bool
}

func (o object) print(p *printer, n node, depth int, m mode) {
	if len(o.members) == 0 {
		p.atom("{}", n, m)
		return
	}
	p.write("{")
	p.forces(n)
	p.attributes(o.members, depth+1, mode{unfold: m.unfold, quietNull: !o.nested})
	p.line(depth, kept)
	p.write("}")
	p.toNull(n, m)
}

// attributes always shows those that help to recognize an object.
func (p *printer) attributes(members []member, depth int, m mode) {
	labels, width := labelsOf(members, attributeLabel)
	hidden := 0
	for i, a := range members {
		own := m
		own.unfold = m.unfold || a.name == "id" || a.name == "name" || a.name == "tags"
		if a.edit == kept && !own.unfold {
			hidden++
		} else {
			p.assignment(labels[i], width, a.node, depth, own)
		}
	}
	p.hidden(depth, hidden, "attribute")
}

func labelsOf(members []member, label func(string) string) (labels []string, width int) {
	labels = make([]string, len(members))
	for i := range members {
		labels[i] = label(members[i].name)
		width = max(width, len(labels[i]))
	}
	return labels, width
}

func attributeLabel(name string) string {
	// Most names pass this test, which is far cheaper than the scanner's.
	plain := name != "" && name[0] > '9'
	for _, c := range []byte(name) {
		plain = plain && (c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '_')
	}
	if quoted := strconv.Quote(name); !plain && (!hclsyntax.ValidIdentifier(name) || len(quoted) > len(name)+2) {
		return quoted
	}
	return name
}

// mapping is a map. A nested one holds objects that have a schema.
type mapping struct {
	members []member
	nested  bool
}

func (s mapping) print(p *printer, n node, depth int, m mode) {
	entriesForce := n.forces && s.nested
	n.forces = n.forces && !s.nested
	if len(s.members) == 0 {
		p.atom("{}", n, m)
		return
	}
	labels, width := labelsOf(s.members, strconv.Quote)
	separator := ""
	if s.nested {
		width, separator = 0, ","
	}
	p.write("{")
	p.forces(n)
	hidden := 0
	for i, entry := range s.members {
		if entry.edit == kept && !m.unfold {
			hidden++
			continue
		}
		entry.forces = entry.forces || entriesForce
		p.assignment(labels[i], width, entry.node, depth+1, mode{unfold: m.unfold, quietNull: s.nested || n.edit == removed})
		p.write(separator)
	}
	p.hidden(depth+1, hidden, "element")
	p.line(depth, kept)
	p.write("}")
	p.toNull(n, m)
}

// list is a list, a set or a tuple.
type list struct {
	items []node
	// context shows the neighbours of each change, and folds the rest in place rather than at the end.
	context bool
	// itemsForce puts "forces replacement" on the items and not on the list.
	itemsForce bool
}

func (l list) print(p *printer, n node, depth int, m mode) {
	itemsForce := n.forces && l.itemsForce
	n.forces = n.forces && !l.itemsForce
	if len(l.items) == 0 {
		p.atom("[]", n, m)
		return
	}
	p.write("[")
	p.forces(n)
	hidden := 0
	for i, item := range l.items {
		isContext := l.context && (l.changed(i-1) || l.changed(i+1))
		if item.edit == kept && !m.unfold && !isContext {
			hidden++
			continue
		}
		if l.context {
			p.hidden(depth+1, hidden, "element")
			hidden = 0
		}
		item.forces = item.forces || itemsForce
		p.begin(item, depth+1)
		p.node(item, depth+1, mode{unfold: m.unfold || item.edit == kept, quietNull: true})
		p.write(",")
	}
	p.hidden(depth+1, hidden, "element")
	p.line(depth, kept)
	p.write("]")
	p.toNull(n, m)
}

func (l list) changed(index int) bool {
	return index >= 0 && index < len(l.items) && l.items[index].edit != kept
}

// block is a resource or a block in one.
type block struct {
	attributes []member
	groups     []blockGroup
}

// blockGroup is the blocks of one type.
type blockGroup struct {
	name             string
	blocks           []member
	labelled, forces bool
}

func (b block) print(p *printer, n node, depth int, m mode) {
	if len(b.attributes) == 0 && len(b.groups) == 0 {
		p.write("{}")
		p.forces(n)
		return
	}
	p.write("{")
	p.forces(n)
	m.quietNull = false
	p.attributes(b.attributes, depth+1, m)
	hidden := 0
	for _, group := range b.groups {
		hidden += group.print(p, depth+1, m, len(b.attributes) > 0)
	}
	if hidden > 0 {
		p.write("\n")
		p.hidden(depth+1, hidden, "block")
	}
	p.line(depth, kept)
	p.write("}")
}

func (g blockGroup) print(p *printer, depth int, m mode, gap bool) (hidden int) {
	for _, item := range g.blocks {
		if item.edit == kept && !m.unfold {
			hidden++
			continue
		}
		if gap {
			p.write("\n")
			gap = false
		}
		item.forces = item.forces || g.forces
		p.begin(item.node, depth)
		p.write(attributeLabel(g.name), " ")
		if _, isUnknown := item.shape.(unknown); g.labelled && (!isUnknown || item.name != "") {
			p.write(strconv.Quote(item.name), " ")
		}
		p.node(item.node, depth, m)
	}
	return hidden
}
