// Package marks holds the cty marks that follow values through expressions.
package marks

import (
	"github.com/zclconf/go-cty/cty"
)

// Mark is a property of a value that everything derived from it inherits.
type Mark string

const (
	// Sensitive values are stored, but never shown.
	Sensitive Mark = "sensitive"
	// Ephemeral values are neither shown nor stored.
	Ephemeral Mark = "ephemeral"
)

// In reports whether the value has the mark at any depth.
func (m Mark) In(value cty.Value) bool { return value.HasMarkDeep(m) }

// Paths picks the paths that have the mark from the result of UnmarkDeepWithPaths.
func (m Mark) Paths(marked []cty.PathValueMarks) []cty.Path {
	var paths []cty.Path
	for _, entry := range marked {
		if _, ok := entry.Marks[m]; ok {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// Apply marks the value at each of the paths that it has.
func (m Mark) Apply(value cty.Value, paths []cty.Path) cty.Value {
	if len(paths) == 0 {
		return value
	}
	// cty's MarkWithPaths would compare every part of the value with every path.
	wanted := NewPathSet(paths)
	// The callback never fails.
	marked, _ := cty.Transform(value, func(path cty.Path, part cty.Value) (cty.Value, error) {
		if wanted.Has(path) {
			return part.Mark(m), nil
		}
		return part, nil
	})
	return marked
}

// Split takes all marks off a value, and gives the paths that were sensitive.
func Split(value cty.Value) (cty.Value, []cty.Path) {
	if !value.ContainsMarked() {
		return value, nil
	}
	plain, marked := value.UnmarkDeepWithPaths()
	return plain, Sensitive.Paths(marked)
}
