// Package changes knows what has changed since old configurations and states were written: which
// names are valid, where providers live, and what became of their arguments. The upgrade of a state
// and that of a configuration share it, so that they agree.
package changes

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// ValidName gives the name of a resource, module, output or provider alias as it must be today:
// "3tier" becomes "_3tier", and "eu.west" becomes "eu_west". A valid name stays as it is.
func ValidName(name string) string {
	if name == "" || isPlain(name) || hclsyntax.ValidIdentifier(name) {
		return name
	}
	name = strings.Map(func(r rune) rune {
		if hclsyntax.ValidIdentifier("a" + string(r)) {
			return r
		}
		return '_'
	}, name)
	if !hclsyntax.ValidIdentifier(name) {
		return "_" + name
	}
	return name
}

// isPlain spares nearly every name HCL's scanner.
func isPlain(name string) bool {
	for i, r := range name {
		letter := r == '_' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
		if !letter && (i == 0 || r != '-' && (r < '0' || r > '9')) {
			return false
		}
	}
	return true
}
