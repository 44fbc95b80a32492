package untidy

import (
	"fmt"
	"strings"
)

const ruleType = `object({ name = string, size = optional(string, "s"), tags = optional(map(string)) })`

// file is the text of one module while it is written.
type file struct {
	strings.Builder
	module  *module
	symbols []symbol
	// earlier are the resources and module calls that a block can depend on.
	earlier []*block
}

func (f *file) line(format string, args ...any) { fmt.Fprintf(f, format+"\n", args...) }

// render writes the files of the module and of those below it.
func (m *module) render(texts map[string]string) {
	for _, child := range m.children {
		child.render(texts)
	}
	f := &file{module: m}
	f.line("terraform {\n  required_providers {\n    test = { source = \"hashicorp/test\" }\n  }\n}")
	if m.aliased {
		f.line("provider \"test\" {\n  alias = \"other\"\n}")
	}
	for _, v := range m.variables {
		f.variable(v)
	}
	for _, b := range m.blocks {
		if !b.removed {
			f.block(b)
		}
	}
	for _, o := range m.outputs {
		f.output(o)
	}
	for _, entry := range m.history {
		f.line("%s", entry)
	}
	texts[m.dir+"main.tf"] = f.String()
}

// values gives the text of a tfvars file.
func (m *module) values(d dice) string {
	var text strings.Builder
	for _, v := range m.variables {
		if d.percent(40) {
			fmt.Fprintf(&text, "%s = %s\n", v.name, choose(d, literals(v.kind)...))
		}
	}
	return text.String()
}

func (f *file) variable(v *variable) {
	d, name := newDice(v.seed), "var."+v.name
	f.line("variable %q {", v.name)
	if v.declared {
		f.line("  type = %s", map[kind]string{
			text: "string", maybeText: "string", truth: "bool", number: "number", list: "list(string)", dictionary: "map(string)",
			rules: "list(" + ruleType + ")", settings: ruleType, loose: "any",
		}[v.kind])
	}
	if !v.required {
		f.line("  default = %s", choose(d, literals(v.kind)...))
	}
	if v.kind != maybeText && v.kind != settings && d.percent(20) {
		f.line("  nullable = false")
	}
	if v.taint.secret && d.percent(70) {
		f.line("  sensitive = true")
	}
	if d.percent(15) {
		w := f.writer(d, taint{true, true})
		holds := choose(d, "can(jsonencode(NAME))", "NAME != null || <flag> || true", "NAME != null || <flag>", "try(length(NAME) < 9, true)")
		f.line("  validation {\n    condition = %s\n    error_message = \"Wrong.\"\n  }", w.write(strings.ReplaceAll(holds, "NAME", name)))
	}
	f.line("}")
	f.symbols = append(f.symbols, symbol{id: name, text: name, kind: v.kind, taint: v.taint, weight: 2})
}

func (f *file) writer(d dice, limit taint) *writer {
	return &writer{dice: d, symbols: f.symbols, limit: limit}
}

func (f *file) output(o *output) {
	d := newDice(o.seed)
	w := f.writer(d, taint{true, true})
	f.line("output %q {\n  value = %s", o.name, w.expression(o.kind, 2))
	o.taint = w.used
	// A module need not declare that a value is sensitive, but the root must.
	if declare := d.percent(10); declare || w.used.secret && f.module.dir == "" {
		f.line("  sensitive = true")
		o.taint.secret = true
	}
	if d.percent(8) {
		f.line("  precondition {\n    condition = %s\n    error_message = \"Wrong.\"\n  }", condition(w))
	}
	f.line("}")
}

// condition nearly always holds. It must refer to something.
func condition(w *writer) string {
	return w.write(choose(w.dice, "<flag> || var.create != null", "var.create != null && can(<any>)", "<flag> || <flag> || var.create"))
}
