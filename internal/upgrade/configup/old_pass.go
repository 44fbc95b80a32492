package configup

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// pass translates all the old files, again and again until nothing new is learned.
// Types flow from where a value is given to where it is used, on demand.
// What a use asks of a value flows back through the pins, to the next pass.
type pass struct {
	*Tree
	pins   *interp.Pins
	values map[*syntax.Item]interp.Value
	// types has nil for a name that is being worked out.
	types, earlier map[symbol]*interp.Type
	// cyclic is set if a type was needed to work out itself, as when one call of a module feeds another.
	cyclic bool
	// readAsIs has the files that are read other than as a template, in this pass or an earlier one.
	readAsIs map[string]bool
	diags    hcl.Diagnostics
}

// symbol is a variable, local value or output, under its name in a module's index.
type symbol struct {
	module *module
	name   string
}

func (t *Tree) translate() hcl.Diagnostics {
	const passesForCycles = 4
	p := &pass{Tree: t, pins: interp.NewPins(), readAsIs: map[string]bool{}}
	for count := 1; ; count++ {
		p.earlier, p.types, p.values = p.types, map[symbol]*interp.Type{}, map[*syntax.Item]interp.Value{}
		read := len(p.readAsIs)
		p.run()
		if p.diags.HasErrors() || p.pins.Settled() && len(p.readAsIs) == read && (!p.cyclic || count >= passesForCycles) {
			return p.diags
		}
	}
}

func (p *pass) run() {
	p.templates = map[string]*file{}
	files := slices.DeleteFunc(p.files(), func(f *file) bool { return !f.isOld })
	for _, f := range files {
		f.Reset()
		f.notes, f.changes = nil, nil
	}
	for _, f := range files {
		if slices.Contains(p.varFiles, f) {
			p.varFile(f)
		} else {
			p.configurationFile(f)
		}
		if f.Edited() {
			f.changes = slices.Insert(f.changes, 0, "0.11 syntax")
		}
	}
}

// typeOf gives a symbol's type, which work is asked for once in a pass.
func (p *pass) typeOf(s symbol, work func() interp.Type) interp.Type {
	known, started := p.types[s]
	switch {
	case known != nil:
		return *known
	case started:
		p.cyclic = true
		if earlier := p.earlier[s]; earlier != nil {
			return *earlier
		}
		return interp.Type{}
	}
	p.types[s] = nil
	p.types[s] = new(work())
	return *p.types[s]
}

// stored translates, once, the items that give a symbol its value.
func (p *pass) stored(a *argument, want cty.Type) interp.Value {
	if !a.file.isOld {
		return interp.Code("", interp.Opaque())
	}
	v, done := p.values[a.items[0]]
	if !done {
		v = a.Store(a.translate(want), a.place(a.items[0].Span))
		p.values[a.items[0]] = v
	}
	return v
}

func (p *pass) localType(m *module, name string) interp.Type {
	return p.typeOf(symbol{m, "local." + name}, func() (t interp.Type) {
		for _, b := range m.index["local."+name] {
			t = t.Join(p.stored(p.argument(b, b.Body.Items...), cty.DynamicPseudoType).Type)
		}
		return t
	})
}

func (p *pass) outputType(m *module, name string) interp.Type {
	return p.typeOf(symbol{m, "output." + name}, func() (t interp.Type) {
		for _, b := range m.index["output."+name] {
			if items := itemsNamed(b.Body, "value"); items != nil {
				t = t.Join(p.stored(p.argument(b, items...), cty.DynamicPseudoType).Type)
			}
		}
		return t
	})
}

func itemsNamed(body *syntax.Node, name string) (items []*syntax.Item) {
	for _, item := range body.Items {
		if item.Name() == name {
			items = append(items, item)
		}
	}
	return items
}

// variableName gives a variable a name that is allowed today.
func variableName(name string) string {
	if slices.Contains([]string{"count", "depends_on", "for_each", "lifecycle", "locals", "provider", "providers", "source", "version"},
		name) {
		return name + "_value"
	}
	return changes.ValidName(name)
}
