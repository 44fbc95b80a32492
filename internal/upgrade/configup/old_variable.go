package configup

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// variable is what a module's blocks of one name say.
type variable struct {
	blocks []block
	// kind is "string", "list" or "map", from the type or else from the default.
	kind     string
	declared bool
}

func (m *module) variable(name string) variable {
	v := variable{blocks: m.index["var."+name], kind: "string"}
	for _, b := range v.blocks {
		given := b.Body.Item("default")
		switch {
		case b.Body.Item("type") != nil:
			v.kind, v.declared = b.Body.TextOf("type"), true
		case v.declared || given == nil:
		case given.Value.Kind == syntax.Object || b.file.JSON && len(given.Blocks(0)) > 0:
			// In JSON a list of objects was another way to write one.
			v.kind = "map"
		case given.Value.Kind == syntax.List:
			v.kind = "list"
		}
	}
	return v
}

func (v variable) isOld() bool { return len(v.blocks) > 0 && v.blocks[0].file.isOld }

// want is the type that a value for the variable is converted to.
func (v variable) want() cty.Type {
	element := cty.DynamicPseudoType
	switch {
	case len(v.blocks) > 0 && !v.isOld() && v.kind != "bool":
		// The module is upgraded already, and takes what 0.11 would have given it.
		return cty.String
	case v.declared && v.isOld():
		element = cty.String
	}
	if v.kind == "map" {
		return cty.Map(element)
	}
	return element
}

// sources gives every argument that sets a variable: its default, the variables files and the calls.
func (p *pass) sources(m *module, name string) (sources []*argument) {
	for _, b := range m.index["var."+name] {
		if items := itemsNamed(b.Body, "default"); items != nil {
			source := p.literalArgument(b.file, items)
			// 0.11 made a bool "1" or "0" where it met the type in its own block, or inferred one.
			source.boolAsWord = m.variable(name).declared && b.Body.Item("type") == nil && items[0].Value.Kind == syntax.Bool
			sources = append(sources, source)
		}
	}
	sources = p.varFileSources(m, name, sources)
	for _, call := range m.callers {
		if items := itemsNamed(call.Body, name); items != nil && !isModuleSetting(name) {
			sources = append(sources, p.argument(call, items...))
		}
	}
	return sources
}

func isModuleSetting(name string) bool {
	return name == "source" || name == "version" || name == "providers"
}

// varFileSources adds the variables files. In 0.11 a map from one was merged into the default
// and into those of the files read before it; today it replaces them, so it inherits their entries.
func (p *pass) varFileSources(m *module, name string, sources []*argument) []*argument {
	files := p.varFilesOf(m)
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(readingOrder(a), readingOrder(b)) })
	var below []*argument
	if len(sources) > 0 {
		below = append(below, sources[len(sources)-1])
	}
	for _, f := range files {
		if items := itemsNamed(f.Root, name); items != nil {
			source := p.literalArgument(f, items)
			source.inherits = slices.Clone(below)
			sources = append(sources, source)
			if m.reads(f.Name) {
				below = append(below, source)
			}
		}
	}
	return sources
}

func readingOrder(varFile *file) int {
	switch {
	case !varFile.module.reads(varFile.Name):
		return 2
	case strings.HasPrefix(path.Base(varFile.Name), "terraform.tfvars"):
		return 0
	}
	return 1
}

func (p *pass) variableType(m *module, name string) interp.Type {
	v := m.variable(name)
	if !v.isOld() {
		return interp.Opaque()
	}
	return p.typeOf(symbol{m, "var." + name}, func() (t interp.Type) {
		for _, source := range p.sources(m, name) {
			t = t.Join(p.stored(source, v.want()).Type)
		}
		switch {
		case v.kind == "list":
			t = interp.ListOf(t.Element())
		case v.kind == "map":
			t = t.AsMap()
		case t.IsZero():
			t = interp.Type{Forms: interp.Text, Quirks: interp.AnySign}
		default:
			t = t.Scalar()
		}
		isTyped := v.declared && t.Constraint() != "any" && !p.pins.NeedsAnyType(v.place())
		switch {
		case isTyped:
			t = t.Stringified()
		case m.isRoot && (!v.declared || p.pins.NeedsAnyType(v.place())) && !t.IsCollection():
			t = p.pins.Input(t, v.place())
		}
		if p.isForOthers(m) {
			return interp.FromOutside(t, v.place(), isTyped)
		}
		return t
	})
}

// isForOthers reports whether a root has no sign of being applied itself, and so may be a module that others call.
func (p *pass) isForOthers(m *module) bool {
	backendType, _ := p.Backend(m.dir)
	return m.isRoot && m.stateRelease == nil && backendType == "" &&
		!slices.ContainsFunc(p.varFilesOf(m), func(f *file) bool { return m.reads(f.Name) })
}

func (v variable) place() interp.Place {
	return interp.Place{File: v.blocks[0].file.Name, Offset: v.blocks[0].Body.Start}
}

// assignSource writes the value that some items give a variable.
func (p *pass) assignSource(a *argument, m *module, name, key string) {
	p.variableType(m, name)
	a.assign(key, p.stored(a, m.variable(name).want()))
}

func (p *pass) variableBlock(b block) {
	m, f := b.file.module, b.file
	v, t := m.variable(b.name()), p.variableType(m, b.name())
	for _, items := range groups(b.Body) {
		switch a := p.literalArgument(f, items); items[0].Name() {
		case "type":
			switch {
			case !p.pins.NeedsAnyType(v.place()):
				a.assignKeyword(t.Constraint())
			case t.IsCollection():
				a.assignKeyword("any")
			default:
				// With the type any, the text of a -var would be read as an expression.
				for _, item := range items {
					f.Remove(item)
				}
			}
		case "default":
			p.assignSource(a, m, b.name(), "default")
		default:
			a.convert(cty.String)
		}
	}
	if !v.declared && b.Body == v.blocks[0].Body && p.pins.NeedsType(v.place()) && t.Forms&interp.Text == 0 {
		constraint := "bool"
		if t.Forms == interp.Number {
			constraint = "number"
		}
		f.Append(b.Body, f.argument("type", f.keyword(constraint)))
	}
}

func (p *pass) varFile(f *file) {
	p.layOut(f, f.Root)
	for _, items := range groups(f.Root) {
		switch a, name := p.literalArgument(f, items), items[0].Name(); {
		case f.module.index["var."+name] != nil:
			p.assignSource(a, f.module, name, variableName(name))
		case name == terragrunt:
			p.moveTerragrunt(f, items)
		case f.Root.Item(terragrunt) != nil:
			// It is for a module elsewhere. What 0.11 gave that is right for it, upgraded or not.
			a.assign(variableName(name), a.translate(cty.String))
		default:
			p.assignSource(a, f.module, name, name)
		}
	}
}
