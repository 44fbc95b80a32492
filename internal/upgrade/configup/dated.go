package configup

import (
	"slices"

	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// modernize is the second stage. It first fixes what no longer works. Only if there was any of that, or the
// state is old, does it go on to what still works, so that a current configuration is never touched.
func (t *Tree) modernize(wasOld bool) {
	dated := wasOld || slices.ContainsFunc(t.modules, func(m *module) bool { return isBefore(m.stateRelease, "0.15") })
	for _, m := range t.modules {
		for _, f := range m.files {
			for b := range f.blocks() {
				t.fixBlock(b, wasOld)
			}
		}
		m.takeProviderBlocks()
		dated = dated || t.hasDatedRequirements(m) || slices.ContainsFunc(m.files, func(f *file) bool { return f.Edited() })
	}
	if !dated {
		return
	}
	for _, dir := range t.Roots {
		t.markSensitiveOutputs(t.root(dir))
	}
	for _, m := range t.modules {
		for _, f := range m.files {
			for b := range f.blocks() {
				t.tidyBlock(b, wasOld)
			}
		}
		t.writeRequirements(m)
	}
}

func (t *Tree) fixBlock(b block, wasOld bool) {
	kind := b.Item.Name()
	switch kind {
	case "variable":
		b.file.unquoteType(b.Body.Item("type"))
	case "terraform":
		fixSettings(b, wasOld)
	case "module":
		b.file.unquote(b.Body.Item("providers"))
	case "resource", "data":
		t.fixResource(b)
	case "provider":
		t.followRules(b)
	}
	if kind != "locals" {
		b.file.unquote(b.Body.Item("depends_on"))
	}
	for _, item := range evaluatedItems(b) {
		b.file.eachExpression(item, func(e expression) {
			e.replaceFunctions()
			t.fixReferences(b, e)
		})
	}
}

func (t *Tree) tidyBlock(b block, wasOld bool) {
	switch b.Item.Name() {
	case "module":
		t.nameRemoteModule(b, wasOld)
	case "resource", "data":
		t.checkResource(b)
	case "provider":
		if s := t.sectionOf(b); s.schema != nil {
			t.checkArguments(s, "alias", "version")
		}
	}
	for _, item := range evaluatedItems(b) {
		b.file.eachExpression(item, func(e expression) {
			e.unwrap()
			t.checkReferences(b, e)
		})
	}
}

// evaluatedItems leaves out what only looks like an expression, such as the type list(string).
func evaluatedItems(b block) []*syntax.Item {
	switch b.Item.Name() {
	case "terraform", "moved", "removed":
		return nil
	case "variable":
		return itemsNamed(b.Body, "validation")
	case "output":
		return slices.DeleteFunc(slices.Clone(b.Body.Items), func(item *syntax.Item) bool { return item.Name() == "type" })
	}
	return b.Body.Items
}

// quotedReferences names a change of what still works, with a warning.
const quotedReferences = "quoted references and keywords"

// unquote removes the quotes from the references or keywords in an argument, if there is one. JSON keeps them.
func (f *file) unquote(item *syntax.Item) {
	if item == nil || f.JSON {
		return
	}
	bare := func(span syntax.Span, text string) {
		if f.Source(span) != text {
			f.Replace(span, text)
			f.did(quotedReferences)
		}
	}
	item.Value.Walk(func(n *syntax.Node) bool {
		if n.Kind == syntax.String {
			bare(n.Span, n.Text)
		}
		for _, entry := range n.Items {
			bare(entry.Keys[0].Span, entry.Name())
		}
		return true
	})
}

func (f *file) unquoteType(item *syntax.Item) {
	if item == nil || f.JSON || item.Value.Kind != syntax.String {
		return
	}
	constraint := item.Value.Text
	if constraint == "list" || constraint == "map" {
		constraint += "(any)"
	}
	f.Replace(item.Value.Span, constraint)
	f.did("quoted types")
}

// setString replaces a value by a string.
func (f *file) setString(node *syntax.Node, text string) {
	f.Replace(node.Span, syntax.QuoteJSON(text))
}

// setKey renames an argument.
func (f *file) setKey(item *syntax.Item, name string) {
	if f.JSON {
		name = syntax.QuoteJSON(name)
	}
	f.Replace(item.Keys[0].Span, name)
}
