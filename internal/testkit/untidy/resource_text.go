package untidy

import "strings"

func (y *body) resourceArguments() {
	if y.block.kind == "terraform_data" {
		y.sometimes("value", 80, "input = <any>")
		y.sometimes("force", 40, "triggers_replace = <any>")
		return
	}
	if y.module.aliased && y.block.dice("provider").percent(30) {
		y.line("  provider = test.other")
	}
	y.sometimes("name", 60, "name = <maybe>", `name = "b-${<text>}"`)
	switch y.block.kind {
	case "test_object":
		y.sometimes("value", 80, "value = <maybe>")
		y.sometimes("tags", 50, "tags = <map>", "tags = <flag> ? <map> : null")
		y.sometimes("force", 25, "force = <maybe>")
		y.sometimes("refs", 25, "refs = <list>")
		y.sometimes("secret", 15, "secret = <maybe>")
	case "test_blocks":
		y.nestedBlocks("list", 70, `dynamic "set" {`+"\nfor_each = <list>\ncontent {\nkey = set.value\n}\n}")
		y.nestedBlocks("set", 50, "list {\nkey = <maybe>\n}")
		y.sometimes("value", 30, `dynamic "single" {`+"\nfor_each = <settings>[*]\ncontent {\nkey = single.value.name\n}\n}")
		y.sometimes("tags", 15,
			`dynamic "map" {`+"\nfor_each = { a = <text>, b = <maybe> }\nlabels = [map.key]\ncontent {\nkey = map.value\n}\n}")
		y.sometimes("refs", 20, "rules = [for r in <rules> : { port = 1, cidrs = <list> }]", "rule_set {\nport = <number>\ncidrs = <list>\n}")
		y.sometimes("secret", 10, "vault {\nkey = <maybe>\nsecret = <maybe>\n}")
	case "test_nested":
		y.sometimes("value", 50, "single = <flag> ? { key = <maybe>, secret = <maybe> } : null")
		y.sometimes("list", 50, "list = [for v in <list> : { key = v, size = <maybe> }]")
		y.sometimes("set", 40, "set = [for r in <rules> : { key = r.name }]")
		y.sometimes("tags", 40, "map = { for k, v in <map> : k => { key = v } }")
	case "test_secret":
		y.sometimes("secret", 80, "password = <maybe>", "password = terraform.applying ? <maybe> : null", "login {\npassword = <maybe>\n}")
		y.sometimes("value", 50, "revision = <number>")
	default:
		y.sometimes("value", 80, "value = <maybe>")
		y.nestedBlocks("list", 40, "")
	}
}

// nestedBlocks writes blocks of a type that has a key and a size, and may have inner blocks.
func (y *body) nestedBlocks(name string, percent int, inner string) {
	if !y.block.dice(name).of("inner").percent(25) {
		inner = ""
	}
	dynamic := func(collection, key string) string {
		text := "dynamic \"NAME\" {\nfor_each = " + collection + "\ncontent {\nkey = " + key + "\n" + inner + "\n}\n}"
		return strings.ReplaceAll(text, "NAME", name)
	}
	y.sometimes(name, percent,
		name+" {\nkey = <maybe>\nsize = <maybe>\n"+inner+"\n}",
		dynamic("<rules>", "NAME.value.name\nsize = try(NAME.value.size, null)"),
		dynamic("<map>", `"${NAME.key}=${NAME.value}"`),
		dynamic("<flag> ? [1] : []", "<maybe>"),
		dynamic("try([<loose>.inner], [])", "NAME.value.size"),
		dynamic("[for v in [<loose>] : v if length(keys(v)) > 0]", `lookup(NAME.value, "name", null)`))
}

func (y *body) lifecycle() {
	d := y.block.dice("lifecycle")
	if !d.percent(45) {
		return
	}
	y.line("  lifecycle {")
	if y.block.isResource() {
		if d.percent(25) {
			y.line("    create_before_destroy = true")
		}
		ignorable := map[string][]string{
			"test_object": {"[value]", "[tags]", `[tags["a"]]`, `[tags["Name"], force]`, "[refs, secret]", "[refs[0]]", "all"},
			"test_blocks": {"[list]", "[set, rules]", "[list[0].key]", "[single.key]", "all"}, "test_legacy": {"[value]", "[list]", "all"},
			"test_nested": {"[single]", `[map["a"]]`, "[list[0].size]"}, "test_secret": {"[revision]"}, "terraform_data": {"[input]"},
		}[y.block.kind]
		if y.block.ignoresChanges() {
			y.line("    ignore_changes = %s", choose(d, ignorable...))
		}
		y.trigger(d)
	}
	w := &writer{dice: d, symbols: y.symbols, limit: taint{true, true}, carelessness: y.carelessness}
	if d.percent(25) {
		y.line("    precondition {\n      condition = %s\n      error_message = \"Wrong.\"\n    }", condition(w))
		y.used.unknown = true
	}
	if d.percent(20) {
		holds := map[bool]string{true: `self.id != ""`, false: "self.output != null"}[y.block.isResource()]
		y.line("    postcondition {\n      condition = %s\n      error_message = \"Wrong.\"\n    }", holds)
		y.used.unknown = true
	}
	y.line("  }")
}

// provisioner leaves a tainted object, or a deposed one, if it fails.
func (y *body) provisioner() {
	if y.block.isResource() {
		y.sometimes("provisioner", 4, "provisioner \"local-exec\" {\ncommand = <flag> ? \"true\" : \"false\"\n}")
	}
}

func (y *body) trigger(d dice) {
	for _, b := range y.earlier {
		// A trigger with no instance is an error, which would end too many runs.
		if !b.isResource() || !d.percent(map[bool]int{true: 50, false: 4}[b.repetition == single]) {
			continue
		}
		entry := b.address()
		if b.repetition == single && b.kind == "test_object" {
			entry += choose(d, "", ".id", ".value", ".tags", `.tags["a"]`)
		} else if b.repetition == switched && y.block.repetition == switched {
			entry += choose(d, "", "[0]", "[count.index].id")
		}
		y.line("    replace_triggered_by = [%s]", entry)
		return
	}
}
