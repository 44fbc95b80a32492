package planjson

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan/tree"
)

// references spells a traversal, and then each shorter one down to the object that it starts at.
func references(traversal hcl.Traversal) []string {
	prefixes := spell(traversal)
	shortest := objectLength(traversal)
	if traversal.RootName() == "module" && keyedAt(traversal, shortest) && len(traversal) > shortest+1 {
		// An output belongs to the instance, and the call is not listed with it.
		shortest++
	}
	if len(prefixes) < shortest {
		return nil
	}
	prefixes = prefixes[shortest-1:]
	slices.Reverse(prefixes)
	return prefixes
}

// dependsOn names the objects that the traversals start at, with their keys.
func dependsOn(traversals []hcl.Traversal) []string {
	var names []string
	for _, traversal := range traversals {
		length := objectLength(traversal)
		if keyedAt(traversal, length) {
			length++
		}
		if traversal.RootName() == "module" {
			length++
		}
		prefixes := spell(traversal)
		names = append(names, prefixes[min(length, len(prefixes))-1])
	}
	return names
}

// objectLength is the number of steps that name what a traversal refers to.
func objectLength(traversal hcl.Traversal) int {
	switch traversal.RootName() {
	case "self":
		return 1
	case "data", "ephemeral", "resource":
		return 3
	default:
		return 2
	}
}

func keyedAt(traversal hcl.Traversal, index int) bool {
	if index >= len(traversal) {
		return false
	}
	_, keyed := traversal[index].(hcl.TraverseIndex)
	return keyed
}

// spell gives the text of each prefix of a traversal.
func spell(traversal hcl.Traversal) []string {
	text := traversal.RootName()
	prefixes := []string{text}
	for _, step := range traversal[1:] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			text += "." + step.Name
		case hcl.TraverseIndex:
			if key := tree.From(step.Key); key.Kind == tree.String {
				text += addrs.StringKey(key.Text).String()
			} else {
				text += "[" + key.Text + "]"
			}
		}
		prefixes = append(prefixes, strings.TrimPrefix(text, "resource."))
	}
	return prefixes
}
