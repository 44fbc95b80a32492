package untidy

import (
	"fmt"
	"slices"
	"strings"
)

// module is a directory. Its blocks refer only to those before them, so there is no cycle.
type module struct {
	dir       string
	variables []*variable
	blocks    []*block
	children  []*module
	outputs   []*output
	// history has the moved, removed and import blocks that edits have left.
	history []string
	made    int
	// aliased says that the root has a second provider configuration.
	aliased bool
}

type variable struct {
	name string
	kind kind
	seed uint64
	// taint is what its callers may give it.
	taint              taint
	required, declared bool
}

type output struct {
	name  string
	kind  kind
	seed  uint64
	taint taint
}

type repetition uint8

const (
	single repetition = iota
	// switched is the count of one or none.
	switched
	counted
	keyed
)

// The types of block that are no resource.
const (
	localValue = "local"
	moduleCall = "module"
	checkBlock = "check"
	dataSource = "data.test_echo"
)

type block struct {
	// id stays when the block is renamed.
	id, name, kind string
	repetition     repetition
	seed           uint64
	// edited counts the edits of each argument.
	edited  map[string]uint64
	child   *module
	removed bool
}

func (b *block) address() string { return b.kind + "." + b.name }

func (b *block) isResource() bool {
	return !slices.Contains([]string{localValue, moduleCall, checkBlock, dataSource}, b.kind)
}

func (b *block) ignoresChanges() bool { return b.isResource() && b.dice("ignore_changes").percent(50) }

// dice gives the dice of one argument.
func (b *block) dice(argument string) dice { return newDice(b.seed + b.edited[argument]).of(argument) }

func newModule(d dice, dir string, depth int) *module {
	m := &module{dir: dir, aliased: depth == 0 && d.percent(20)}
	m.variables = []*variable{{name: "create", kind: truth, seed: d.Uint64(), declared: true}}
	for n := range 3 + d.IntN(4) {
		v := &variable{
			kind: choose(d, text, maybeText, maybeText, truth, number, list, list, dictionary, dictionary, rules, settings, loose),
			seed: d.Uint64(), required: depth > 0 && d.percent(20), declared: d.percent(85),
		}
		v.name = fmt.Sprintf("%s%d", v.kind, n)
		v.taint = taint{unknown: depth > 0 && d.percent(35), secret: d.percent(12)}
		m.variables = append(m.variables, v)
	}
	for n := range d.IntN(3 - depth) {
		m.children = append(m.children, newModule(d, fmt.Sprintf("%sm%d/", dir, n), depth+1))
	}
	for range 3 + d.IntN(4) {
		m.add(d)
	}
	for _, child := range m.children {
		for range choose(d, 1, 1, 2) {
			call := m.newBlock(d, moduleCall)
			call.child = child
			m.blocks = slices.Insert(m.blocks, d.IntN(len(m.blocks)+1), call)
		}
	}
	for n := range 1 + d.IntN(3) {
		m.outputs = append(m.outputs,
			&output{name: fmt.Sprint("o", n), kind: choose(d, text, maybeText, maybeText, list, dictionary, anything), seed: d.Uint64()})
	}
	return m
}

func (m *module) newBlock(d dice, kind string) *block {
	m.made++
	name := fmt.Sprint("b", m.made)
	b := &block{id: name, name: name, kind: kind, seed: d.Uint64(), edited: map[string]uint64{}}
	if kind != localValue && kind != checkBlock {
		b.repetition = choose(d, single, switched, switched, counted, keyed)
	}
	return b
}

func (m *module) add(d dice) *block {
	kind := choose(d, localValue, localValue, localValue, dataSource, dataSource, "test_object", "test_object", "test_object", "test_object",
		"test_object", "test_blocks", "test_blocks", "test_legacy", "test_nested", "test_secret", "terraform_data", checkBlock)
	b := m.newBlock(d, kind)
	m.blocks = append(m.blocks, b)
	return b
}

// all gives the module and those below it.
func (m *module) all() []*module {
	all := []*module{m}
	for _, child := range m.children {
		all = append(all, child.all()...)
	}
	return all
}

// calls names the module blocks of the whole tree. A change in them needs an init.
func (m *module) calls() (names string) {
	for _, each := range m.all() {
		for _, b := range each.blocks {
			if b.kind == moduleCall && !b.removed {
				names += each.dir + b.name + " "
			}
		}
	}
	return names
}

// edit makes one change, as a maintainer would between two releases.
func (m *module) edit(d dice) {
	b := choose(d, m.blocks...)
	movable := !b.removed && (b.isResource() || b.kind == moduleCall)
	switch chance := d.IntN(100); {
	case chance < 10 && movable:
		old := b.address()
		m.dropImport(b)
		b.name += "r"
		if d.percent(80) {
			m.record("moved {\n  from = %s\n  to = %s\n}", old, b.address())
		}
	case chance < 22 && movable:
		m.repeatAnew(d, b)
	case chance < 32 && !b.removed:
		b.removed = true
		m.dropImport(b)
		if movable && d.percent(50) {
			m.record("removed {\n  from = %s\n  lifecycle {\n    destroy = %t\n  }\n}", b.address(), d.percent(30))
		}
	case chance < 45:
		m.addImported(d)
	case chance < 55:
		choose(d, m.variables...).seed++
	default:
		for range 2 + d.IntN(4) {
			b.edited[choose(d, "value", "tags", "force", "name", "refs", "secret", "list", "set", "lifecycle", "repetition", "arguments")]++
		}
	}
}

// dropImport keeps an edit from leaving an import with no target, which both tools refuse at different stages.
func (m *module) dropImport(b *block) {
	m.history = slices.DeleteFunc(m.history, func(entry string) bool {
		return strings.HasPrefix(entry, "import") && strings.Contains(entry, "to = "+b.address())
	})
}

func (m *module) record(format string, args ...any) {
	m.history = append(m.history, fmt.Sprintf(format, args...))
}

func (m *module) repeatAnew(d dice, b *block) {
	keys := map[repetition]string{single: "", switched: "[0]", counted: "[0]", keyed: `["a"]`}
	old := keys[b.repetition]
	m.dropImport(b)
	b.repetition = choose(d, single, switched, counted, keyed)
	if now := keys[b.repetition]; now != old && d.percent(50) {
		m.record("moved {\n  from = %s%s\n  to = %s%s\n}", b.address(), old, b.address(), now)
	}
}

func (m *module) addImported(d dice) {
	b := m.add(d)
	if m.dir != "" || b.kind != "test_object" && b.kind != "test_blocks" {
		return
	}
	switch b.repetition {
	case single:
		m.record("import {\n  to = %s\n  id = %q\n}", b.address(), choose(d, "a", "b"))
	case switched:
		m.record("import {\n  for_each = var.create ? [\"a\"] : []\n  to = %s[each.key]\n  id = each.value\n}", b.address())
	}
}
