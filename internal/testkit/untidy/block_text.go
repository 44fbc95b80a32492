package untidy

import (
	"fmt"
	"strings"
)

// body is a block while it is written.
type body struct {
	*file
	block *block
	// symbols has also those that hold only in this block.
	symbols      []symbol
	carelessness int
	used         taint
}

func (f *file) block(b *block) {
	y := &body{file: f, block: b, symbols: f.symbols}
	switch b.kind {
	case localValue:
		y.local()
		return
	case checkBlock:
		y.check()
		return
	case moduleCall:
		f.line("module %q {\n  source = \"./%s\"", b.name, strings.TrimPrefix(b.child.dir, f.module.dir))
	case dataSource:
		f.line("data \"test_echo\" %q {", b.name)
	default:
		f.line("resource %q %q {", b.kind, b.name)
	}
	y.repetition()
	if b.kind == moduleCall {
		y.callArguments()
	} else {
		y.resourceArguments()
		y.lifecycle()
		y.provisioner()
	}
	if d := b.dice("depends_on"); d.percent(12) && len(f.earlier) > 0 {
		f.line("  depends_on = [%s]", choose(d, f.earlier...).address())
		y.used.unknown = true
	}
	f.line("}")
	f.earlier = append(f.earlier, b)
	f.symbols = append(f.symbols, y.offers()...)
}

// write gives a form with its placeholders filled by the dice of one argument.
func (y *body) write(d dice, limit taint, form string) string {
	w := &writer{dice: d, symbols: y.symbols, limit: limit, carelessness: y.carelessness}
	written := w.write(form)
	y.used = y.used.or(w.used)
	return written
}

// sometimes writes one of the forms, or leaves the argument out.
func (y *body) sometimes(argument string, percent int, options ...string) {
	if d := y.block.dice(argument); d.percent(percent) {
		// Terraform shows a secret in an ignored argument when it replaces the object.
		y.line("  %s", y.write(d, taint{unknown: true, secret: !y.block.ignoresChanges()}, choose(d, options...)))
	}
}

func (y *body) local() {
	k := choose(y.block.dice("kind"), text, maybeText, truth, number, list, dictionary, rules, loose)
	y.line("locals {\n  %s = %s\n}", y.block.name, y.write(y.block.dice("value"), taint{true, true}, "<"+string(k)+">"))
	y.file.symbols = append(y.file.symbols, symbol{id: y.block.id, text: y.block.address(), kind: k, taint: y.used, weight: 2})
}

func (y *body) check() {
	d := y.block.dice("value")
	y.line("check %q {", y.block.name)
	holds := "var.create != null && <flag>"
	if d.percent(30) {
		y.line("  data \"test_echo\" %q {\n    value = %s\n  }", y.block.name, y.write(d, taint{true, true}, "<maybe>"))
		holds = "data.test_echo." + y.block.name + `.output != ""`
	}
	y.line("  assert {\n    condition = %s\n    error_message = \"Wrong.\"\n  }\n}", y.write(d, taint{true, true}, holds))
}

// repetition writes count or for_each. What it tests is then safe to use in the block, and only there.
func (y *body) repetition() {
	d := y.block.dice("repetition")
	plain := func(form string) string { return y.write(d, taint{}, form) }
	allow := func(more map[string]kind) { y.symbols = with(y.symbols, y.used, more) }
	switch variant := d.IntN(4); {
	case y.block.repetition == switched:
		y.line("  count = var.create%s ? 1 : 0", y.guard(d))
	case y.block.repetition == counted && variant == 0:
		y.line("  count = %s", plain("<number>"))
		allow(map[string]kind{"count.index": number})
	case y.block.repetition == counted:
		items := plain("<list>")
		y.line("  count = var.create ? length(%s) : 0", items)
		allow(map[string]kind{"count.index": number, items + "[count.index]": text, "element(" + items + ", count.index)": text})
	case y.block.repetition == keyed && variant == 0:
		y.line("  for_each = %s", plain("toset(<list>)"))
		allow(map[string]kind{"each.key": text, "each.value": text})
	case y.block.repetition == keyed && variant == 1:
		y.line("  for_each = %s", plain("{ for r in <rules> : r.name => r if var.create }"))
		allow(map[string]kind{"each.value.name": text, "try(each.value.size, null)": maybeText, "each.value": settings})
	case y.block.repetition == keyed && variant == 2:
		y.line("  for_each = %s", y.write(d, taint{true, true}, "{ a = <text>, b = <text> }"))
		allow(map[string]kind{"each.key": text, "each.value": text})
	case y.block.repetition == keyed:
		y.line("  for_each = %s", plain("{ for k, v in <map> : k => v if var.create }"))
		allow(map[string]kind{"each.key": text, "each.value": text})
	}
}

// guard gives what a switch tests beside var.create.
func (y *body) guard(d dice) string {
	for _, b := range y.earlier {
		if b.repetition == switched && b.kind == "test_object" && d.percent(40) {
			y.symbols = with(y.symbols, taint{true, true}, map[string]kind{b.address() + "[0].id": text, b.address() + "[0].output": text})
			return " && length(" + b.address() + ") > 0"
		}
	}
	tested := choose(d, maybeText, list, settings, loose, truth, truth, truth, anything)
	value := y.write(d, taint{}, "<"+string(tested)+">")
	allow := func(more map[string]kind) {
		// A validation knows a constant, and would object.
		if strings.HasPrefix(value, "var.") {
			y.symbols = with(y.symbols, y.used, more)
		}
	}
	switch tested {
	case maybeText:
		allow(map[string]kind{"upper(" + value + ")": text, `"x${` + value + `}"`: text})
		return " && " + value + " != null"
	case list:
		allow(map[string]kind{value + "[0]": text, "element(" + value + ", 3)": text})
		return " && length(" + value + ") > 0"
	case settings:
		allow(map[string]kind{value + ".name": text})
		return " && " + value + " != null"
	case loose:
		allow(map[string]kind{value + ".name": text})
		return " && can(" + value + ".name)"
	case truth:
		return " && " + value
	default:
		// It never runs, so only a validation can object to it.
		y.carelessness = 15
		return " && !var.create"
	}
}

func (y *body) callArguments() {
	for _, v := range y.block.child.variables {
		d := y.block.dice("arguments").of(v.name)
		if d.percent(55) || v.required {
			y.line("  %s = %s", v.name, y.write(d, v.taint, "<"+string(v.kind)+">"))
		}
	}
	if y.module.aliased && y.block.dice("provider").percent(50) {
		y.line("  providers = { test = test.other }")
	}
}

// offers gives the ways in which later blocks refer to this one.
func (y *body) offers() []symbol {
	var symbols []symbol
	for _, a := range y.attributes() {
		for n, reference := range references(y.block.repetition, a.kind) {
			text := strings.NewReplacer("BLOCK", y.block.address(), "ATTRIBUTE", a.text).Replace(reference.text)
			if a.text == "secret" {
				// Terraform forgets that the schema calls it sensitive while its object is replaced.
				text = "sensitive(" + text + ")"
				if reference.kind == anything {
					continue
				}
			}
			symbols = append(symbols, symbol{id: fmt.Sprint(y.block.id, a.text, n), text: text, kind: reference.kind, taint: a.taint})
		}
	}
	if y.block.repetition != single {
		symbols = append(symbols, symbol{id: y.block.id, text: "length(" + y.block.address() + ")", kind: number})
	}
	return symbols
}

func (y *body) attributes() []symbol {
	computed := taint{unknown: true, secret: y.used.secret}
	switch y.block.kind {
	case moduleCall:
		var outputs []symbol
		for _, o := range y.block.child.outputs {
			outputs = append(outputs, symbol{text: o.name, kind: o.kind, taint: o.taint.or(y.used)})
		}
		return outputs
	case dataSource:
		return []symbol{{text: "output", kind: text, taint: y.used}}
	case "terraform_data":
		return []symbol{{text: "output", kind: anything, taint: computed}}
	case "test_object":
		return []symbol{
			{text: "id", kind: text, taint: computed}, {text: "output", kind: text, taint: computed},
			{text: "value", kind: maybeText, taint: y.used}, {text: "secret", kind: maybeText, taint: taint{y.used.unknown, true}},
			{text: "tags", kind: anything, taint: y.used},
		}
	case "test_blocks", "test_legacy":
		return []symbol{{text: "id", kind: text, taint: computed}, {text: "list[*].key", kind: anything, taint: taint{true, true}}}
	default:
		return []symbol{{text: "id", kind: text, taint: computed}}
	}
}

func references(r repetition, k kind) []symbol {
	fallback := map[kind]string{text: `""`, maybeText: "null", list: "[]", dictionary: "{}", anything: "null"}[k]
	switch {
	case r == single:
		return []symbol{{text: "BLOCK.ATTRIBUTE", kind: k}}
	case r == keyed && k == text:
		return []symbol{
			{text: "{ for key, one in BLOCK : key => one.ATTRIBUTE }", kind: dictionary}, {text: "(values(BLOCK)[*].ATTRIBUTE)", kind: list},
			{text: `try(BLOCK["a"].ATTRIBUTE, null)`, kind: maybeText},
		}
	case r == keyed:
		return []symbol{{text: `try(BLOCK["a"].ATTRIBUTE, ` + fallback + ")", kind: k}}
	case k == text:
		return []symbol{
			{text: `element(concat(BLOCK[*].ATTRIBUTE, [""]), 0)`, kind: text}, {text: "(BLOCK.*.ATTRIBUTE)", kind: list},
			{text: `try(BLOCK[0].ATTRIBUTE, "")`, kind: text}, {text: "try(one(BLOCK[*].ATTRIBUTE), null)", kind: maybeText},
		}
	default:
		return []symbol{{text: "try(BLOCK[0].ATTRIBUTE, " + fallback + ")", kind: k}, {text: "BLOCK[*].ATTRIBUTE", kind: anything}}
	}
}
