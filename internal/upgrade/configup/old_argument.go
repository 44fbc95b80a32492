package configup

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// argument is the items of one name in a body, while they are translated.
type argument struct {
	interp.Translator
	pass  *pass
	file  *file
	block block // the top-level one around it
	items []*syntax.Item
	// literal is set where 0.11 interpolated nothing: in defaults, settings and variables files.
	literal       bool
	inProvisioner bool
	// boolAsWord is set where an unquoted true stayed "true".
	boolAsWord bool
	// inherits are the maps that this one was merged into.
	inherits []*argument
}

func (p *pass) argument(b block, items ...*syntax.Item) *argument {
	a := &argument{pass: p, file: b.file, block: b, items: items}
	a.Scope, a.Pins = a, p.pins
	a.Note = func(format string, args ...any) { a.file.note(items[0], format, args...) }
	a.Read = func(name string) { p.readAsIs[a.file.module.fileName(name)] = true }
	return a
}

func (p *pass) literalArgument(f *file, items []*syntax.Item) *argument {
	a := p.argument(block{file: f}, items...)
	a.literal = true
	return a
}

func (a *argument) place(span syntax.Span) interp.Place {
	return interp.Place{File: a.file.Name, Offset: span.Start}
}

func (a *argument) convert(want cty.Type) { a.assign(a.items[0].Name(), a.translate(want)) }

// translate gives the items' value. Several blocks are one map or list; of other values the last counts.
func (a *argument) translate(want cty.Type) interp.Value {
	last := a.items[len(a.items)-1]
	if len(a.items) == 1 || last.Value.Kind != syntax.Object {
		return a.inherit(a.itemValue(last, want), want)
	}
	if want.IsListType() || want.IsSetType() {
		return combine("concat", a.items, func(item *syntax.Item) interp.Value { return a.itemValue(item, want) })
	}
	return a.inherit(combine("merge", a.items, func(item *syntax.Item) interp.Value { return a.itemValue(item, want) }), want)
}

// combine calls a function of collections on the values of some parts, unless there is only one.
func combine[T any](function string, parts []T, value func(T) interp.Value) interp.Value {
	if len(parts) == 1 {
		return value(parts[0])
	}
	var codes []string
	var all interp.Type
	for _, part := range parts {
		v := value(part)
		codes, all = append(codes, v.Code), all.Join(v.Type)
	}
	return interp.Code(function+"("+strings.Join(codes, ", ")+")", all)
}

// itemValue reads the labels of an item as keys of maps around its value.
func (a *argument) itemValue(item *syntax.Item, want cty.Type) interp.Value {
	v := a.value(item.Value, want)
	for _, label := range slices.Backward(item.Keys[1:]) {
		v = interp.Code("{\n"+interp.Key(label.Text)+" = "+v.Code+"\n}", interp.MapOf(v.Type))
	}
	return v
}

// inherit adds to a map the entries that only the maps below it have.
func (a *argument) inherit(v interp.Value, want cty.Type) interp.Value {
	if !want.IsMapType() || len(a.inherits) == 0 || !strings.HasSuffix(v.Code, "}") {
		return v
	}
	taken := map[string]bool{}
	var added []string
	for _, source := range slices.Backward(append(slices.Clip(a.inherits), a)) {
		for _, entry := range source.entries() {
			if !taken[entry.Name()] && source != a && source.file.isOld {
				element := source.element(entry, want.ElementType())
				added = append(added, interp.Key(entry.Name())+" = "+strings.TrimSuffix(element.Code, "\n")+"\n")
			}
			taken[entry.Name()] = true
		}
	}
	if added == nil {
		return v
	}
	a.file.did("the map %s lists the entries that 0.11 merged into it", a.items[0].Name())
	own := strings.TrimRight(v.Code[1:len(v.Code)-1], " \t\n,")
	if !strings.HasPrefix(strings.TrimLeft(own, " \t"), "\n") && own != "" {
		own = "\n" + own
	}
	v.Code = "{" + own + "\n" + strings.Join(added, "") + "}"
	return v
}

func (a *argument) entries() (entries []*syntax.Item) {
	for _, item := range a.items {
		for _, b := range item.Blocks(0) {
			entries = append(entries, b.Body.Items...)
		}
	}
	return entries
}

// assign writes the items as one argument.
func (a *argument) assign(name string, v interp.Value) {
	f, first := a.file, a.items[0]
	for _, item := range a.items[1:] {
		f.Remove(item)
	}
	if f.JSON {
		if name != first.Name() {
			f.Replace(first.Keys[0].Span, syntax.QuoteJSON(name))
		}
		a.assignJSON(first.Value, v.Code)
		return
	}
	between := syntax.Span{Start: first.Start, End: first.Value.Start}
	if text := f.Source(between); !first.Assigned || !strings.HasPrefix(text, name) || name != first.Name() || strings.Contains(text, "\n") {
		f.Replace(between, name+" = ")
	}
	f.Replace(first.Value.Span, strings.TrimSuffix(v.Code, "\n"))
}

// assignKeyword writes what is bare in the native syntax, and a string in JSON.
func (a *argument) assignKeyword(code string) {
	if a.file.JSON {
		code = interp.Quote(code)
	}
	a.assign(a.items[0].Name(), interp.Code(code, interp.Type{}))
}

// renameReferences translates an argument whose strings and keys are addresses. The second stage unquotes them.
func (a *argument) renameReferences(rename func(string) string) {
	a.literal, a.Rewrite = true, rename
	want := cty.DynamicPseudoType
	if a.items[0].Name() == "providers" {
		want = cty.Map(cty.String)
	}
	a.convert(want)
}

func (a *argument) template(text string, at syntax.Span) interp.Template {
	if a.literal {
		if a.Rewrite != nil {
			text = a.Rewrite(text)
		}
		return interp.Literal(text)
	}
	template, err := a.Template(text, a.place(at))
	if err != nil {
		a.pass.diags = append(a.pass.diags, diag.ErrorAt(a.file.Range(at), "Invalid Terraform 0.11 interpolation",
			"%s.\n\nThe file is in 0.11's language, so all of it must be valid in that.", err)...)
		return interp.Literal(text)
	}
	return template
}
