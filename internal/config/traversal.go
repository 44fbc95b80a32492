package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// IsTypeKeyword reports whether a traversal is a word such as string, which in the second argument of convert is no reference.
func IsTypeKeyword(traversal hcl.Traversal) bool {
	return len(traversal) == 1 && slices.Contains([]string{"string", "number", "bool", "any"}, traversal.RootName())
}

// stepName gives the name that a step of a traversal selects, or nothing.
func stepName(traversal hcl.Traversal, index int) string {
	if index >= len(traversal) {
		return ""
	}
	switch step := traversal[index].(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String && !step.Key.IsNull() {
			return step.Key.AsString()
		}
	}
	return ""
}

func startsWith(traversal hcl.Traversal, names ...string) bool {
	for i, name := range names {
		if stepName(traversal, i) != name {
			return false
		}
	}
	return true
}

func isIndex(step hcl.Traverser) bool {
	_, ok := step.(hcl.TraverseIndex)
	return ok
}

// PathOf gives the path that an entry of ignore_changes or replace_triggered_by follows in an object. It is
// stricter than an expression: a name selects only in an object, and a key only in a map, a list or a tuple.
func PathOf(traversal hcl.Traversal) cty.Path {
	path := make(cty.Path, len(traversal))
	for i, step := range traversal {
		if index, ok := step.(hcl.TraverseIndex); ok {
			path[i] = cty.IndexStep{Key: index.Key}
		} else {
			path[i] = cty.GetAttrStep{Name: stepName(traversal, i)}
		}
	}
	return path
}

// IsTofuAttribute tells tofu.workspace and tofu.applying, OpenTofu's other names for those of "terraform", from a resource of
// the type "tofu".
func IsTofuAttribute(traversal hcl.Traversal) bool {
	return traversal.RootName() == "tofu" && (stepName(traversal, 1) == "workspace" || stepName(traversal, 1) == "applying")
}
