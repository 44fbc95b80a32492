// Package untidy makes random configurations in the style of published modules, with edits, as lockstep scenarios.
//
// Such modules are full of blocks that are switched off, of null and empty values, and of the idioms that get round
// those. Most configurations are valid. Some are wrong on purpose, since the errors are compared too.
package untidy

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// dice makes the choices of one part of a configuration. Each part has its own, so that an edit leaves the rest alone.
type dice struct {
	*rand.Rand
	seed uint64
}

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 1)), seed} }

func (d dice) percent(n int) bool { return d.IntN(100) < n }

// rank orders names in a way that does not change when others come and go.
func rank(seed uint64, name string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.NewPCG(seed, hash.Sum64()).Uint64()
}

func (d dice) of(part string) dice { return newDice(rank(d.seed, part)) }

func choose[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

// Scenario gives the text of a scenario: a configuration that is validated and applied, and then edited and run again.
func Scenario(seed uint64) string {
	d := newDice(seed)
	root := newModule(d, "", 0)
	var steps, files strings.Builder
	installed := "nothing"
	for round, rounds := 1, 2+d.IntN(2); round <= rounds; round++ {
		texts := map[string]string{}
		root.render(texts)
		texts["terraform.tfvars"] = root.values(d)
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			fmt.Fprintf(&files, "-- %d/%s --\n%s", round, name, texts[name])
		}
		fmt.Fprintf(&steps, "use %d\n", round)
		if calls := root.calls(); calls != installed {
			steps.WriteString("init\n")
			installed = calls
		}
		if round > 1 && d.percent(20) {
			steps.WriteString(drift(d))
		}
		steps.WriteString("? @ validate\n" + root.command(d, round, round == rounds) + "\n")
		for range 2 + d.IntN(5) {
			choose(d, root.all()...).edit(d)
		}
	}
	return steps.String() + files.String()
}

// drift changes the stored objects, which is all that the test provider knows of them.
func drift(d dice) string {
	change := choose(d, `s/"value": "a/"value": "drifted/`, `s/"name": "b-[A-Za-z0-9,-]*"/"name": "gone"/`, `s/"a": "1"/"a": "drifted"/`)
	return "sh [ ! -e terraform.tfstate ] || sed -i '" + change + "' terraform.tfstate\n"
}

// command compares either the plan's text or the diagnostics, as one run cannot give both.
func (m *module) command(d dice, round int, last bool) string {
	prefix := choose(d, "? = ", "? = @ ")
	switch {
	case round == 1 || d.percent(70):
		return prefix + "apply"
	case last && d.percent(60):
		return strings.Replace(prefix, "= ", "", 1) + "destroy"
	}
	target := choose(d, m.blocks...)
	options := []string{"-refresh-only", "-refresh=false"}
	if target.isResource() && !target.removed {
		options = append(options, "-target="+target.address())
		if target.repetition == single {
			options = append(options, "-replace="+target.address())
		}
	}
	return prefix + "apply " + choose(d, options...)
}
