package configup

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/internal/upgrade/syntax"
	"github.com/tfhost/tfhost/tfproto"
)

// giver is an argument that gives something its value.
type giver struct {
	block block
	item  *syntax.Item
}

// givers gives the arguments that set a variable, a local value or an output, by its name in the index.
func (m *module) givers(name string) (givers []giver) {
	kind, short, _ := strings.Cut(name, ".")
	useDefault := len(m.callers) == 0
	for _, call := range m.callers {
		if item := call.Body.Item(short); kind == "var" && item != nil {
			givers = append(givers, giver{call, item})
		} else {
			useDefault = true
		}
	}
	for _, b := range m.index[name] {
		switch {
		case kind == "local":
			givers = append(givers, giver{b, b.Body.Items[0]})
		case kind == "output" && b.Body.Item("value") != nil:
			givers = append(givers, giver{b, b.Body.Item("value")})
		case kind == "var" && useDefault && b.Body.Item("default") != nil:
			givers = append(givers, giver{b, b.Body.Item("default")})
		}
	}
	return givers
}

// markSensitiveOutputs adds what Terraform has asked for since 0.15: a root output that
// may hold a sensitive value must say so.
func (t *Tree) markSensitiveOutputs(root *module) {
	s := secrecy{t, map[symbol]bool{}}
	for b := range root.blocks("output") {
		value := b.Body.Item("value")
		if value == nil || b.Body.TextOf("sensitive") == "true" || !s.inItem(b, value) {
			continue
		}
		if item := b.Body.Item("sensitive"); item != nil {
			b.file.Replace(item.Value.Span, "true")
		} else {
			b.file.Append(b.Body, b.file.argument("sensitive", "true"))
		}
		b.file.did("output %q is marked as sensitive, as it holds a sensitive value", b.name())
	}
}

// secrecy follows references to find what may be sensitive.
type secrecy struct {
	*Tree
	known map[symbol]bool
}

func (s secrecy) inItem(b block, item *syntax.Item) (found bool) {
	b.file.eachExpression(item, func(e expression) {
		// Counting or listing a resource's instances shows nothing of them.
		var open, counted []syntax.Span
		each(e.Expression, func(call *hclsyntax.FunctionCallExpr) {
			switch call.Name {
			case "nonsensitive":
				open = append(open, syntax.SpanOf(call.Range()))
			case "length", "keys":
				counted = append(counted, syntax.SpanOf(call.Range()))
			}
		})
		for _, r := range e.references() {
			around := func(span syntax.Span) bool { return span.Contains(r.expr.SrcRange.Start.Byte) }
			_, isResource := target(b, r)
			if !slices.ContainsFunc(open, around) && (!isResource || r.attribute != nil || !slices.ContainsFunc(counted, around)) {
				found = found || s.inReference(b, r)
			}
		}
	})
	return found
}

func (s secrecy) inReference(from block, r reference) bool {
	m, attribute := from.file.module, ""
	if r.attribute != nil {
		attribute = r.attribute.Name
	}
	if resource, ok := target(from, r); ok {
		return s.once(symbol{m, r.subject + "." + attribute}, func() bool { return s.inResource(resource, attribute) })
	}
	call, isModule := strings.CutPrefix(r.subject, "module.")
	child := m.children[call]
	switch {
	case r.subject == "each.value" && from.Body.Item("for_each") != nil:
		return s.once(symbol{m, resourceName(from) + ".for_each"}, func() bool { return s.inItem(from, from.Body.Item("for_each")) })
	case !isModule || child == nil:
		return s.inSymbol(m, r.subject)
	}
	for output := range child.blocks("output") {
		if (attribute == "" || attribute == output.name()) && s.inSymbol(child, "output."+output.name()) {
			return true
		}
	}
	return false
}

func (s secrecy) once(key symbol, work func() bool) bool {
	if _, started := s.known[key]; !started {
		s.known[key] = false
		s.known[key] = work()
	}
	return s.known[key]
}

func (s secrecy) inSymbol(m *module, name string) bool {
	return s.once(symbol{m, name}, func() bool {
		declared := func(b block) bool { return b.Body.TextOf("sensitive") == "true" }
		return !strings.HasPrefix(name, "local.") && slices.ContainsFunc(m.index[name], declared) ||
			slices.ContainsFunc(m.givers(name), func(g giver) bool { return s.inItem(g.block, g.item) })
	})
}

// inResource looks at one attribute, or at all of them for "".
func (s secrecy) inResource(resource block, attribute string) bool {
	if schema := s.schemaOf(resource); schema != nil && hasSensitive(schema.Block, attribute) {
		return true
	}
	return slices.ContainsFunc(resource.Body.Items, func(item *syntax.Item) bool {
		return (attribute == "" && s.stillTakes(resource, item.Name()) || attribute == item.Name()) && s.inItem(resource, item)
	})
}

func hasSensitive(schema *tfproto.Block, name string) bool {
	switch attribute, nested := schema.Attributes[name], schema.Blocks[name]; {
	case name == "":
		return schema.HasSensitive()
	case attribute != nil:
		return attribute.Sensitive || attribute.Nested != nil && attribute.Nested.HasSensitive()
	default:
		return nested != nil && nested.HasSensitive()
	}
}
