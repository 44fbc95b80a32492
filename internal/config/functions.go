package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// MayCallProviderFunctions reports whether any expression of the tree could call a provider's function.
// It errs on the side of yes: a template is not looked into, and nor is a file of JSON, whose strings are parsed only on use.
func (c *Config) MayCallProviderFunctions() bool {
	for _, file := range c.Sources {
		body, isNative := file.Body.(*hclsyntax.Body)
		found := !isNative
		if isNative {
			_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
				if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
					name := strings.TrimPrefix(call.Name, "core::")
					found = found || strings.HasPrefix(name, "provider::") || name == "templatefile" || name == "templatestring"
				}
				return nil
			})
		}
		if found {
			return true
		}
	}
	return false
}
