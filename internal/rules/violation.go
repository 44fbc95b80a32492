package rules

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Violation is one way in which a provider's answer breaks the rules. It never quotes a value,
// and its path stops at the attribute: the values have no marks, so any of them may be a secret.
type Violation struct {
	// Path is empty if it is about the whole object.
	Path    cty.Path
	Problem string
}

func (v Violation) Error() string {
	if len(v.Path) == 0 {
		return "the object " + v.Problem
	}
	return FormatPath(v.Path) + " " + v.Problem
}

type violations []error

func (v *violations) add(path cty.Path, problem string) { *v = append(*v, Violation{path, problem}) }

func (v violations) sorted() []error {
	slices.SortFunc(v, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return v
}
