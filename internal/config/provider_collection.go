package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// checkProviderCollections holds the for_each of each provider block to what is known without a provider, since a destroy
// needs the same instances when the objects are gone. A value that cannot be had yet is left to the plan.
func (l *loader) checkProviderCollections(root *Config) {
	quiet := l.constants
	quiet.report, quiet.options.Ask = &report{}, nil
	for c := range root.All() {
		blocks := slices.SortedFunc(maps.Values(c.Module.Providers), func(a, b *Provider) int { return compareRanges(a.Range, b.Range) })
		for _, p := range blocks {
			if p.ForEach == nil {
				continue
			}
			if at := findDynamic(c, p.ForEach, map[namedValue]bool{}); at != nil {
				l.errorf(*at, "Dynamic value in static context",
					"The for_each of the provider %s depends on this. It can use only variables, local values, path, "+
						"terraform.workspace and built-in functions.", p.Addr)
			} else if problem := collectionProblem(quiet.evaluate(c, p.ForEach)); problem != "" {
				l.errorf(p.ForEach.Range(), "Invalid for_each argument", `The value of "for_each" %s.`, problem)
			}
		}
	}
}

func collectionProblem(value cty.Value) string {
	switch ty := value.Type(); {
	case value.IsMarked():
		return "is sensitive or ephemeral, and its keys would show in the state"
	case value.IsNull():
		return "is null, and must be a map or a set of strings"
	case ty != cty.DynamicPseudoType && !ty.IsMapType() && !ty.IsObjectType() && !ty.IsSetType():
		return "must be a map or a set of strings, not a " + ty.FriendlyName() + "; toset() makes a set of a list"
	case ty.IsSetType() && value.IsWhollyKnown() && slices.ContainsFunc(value.AsValueSlice(), isNoKey):
		return "is a set with an element that is null or no string"
	default:
		return ""
	}
}

func isNoKey(element cty.Value) bool { return element.IsNull() || element.Type() != cty.String }

type namedValue struct {
	module     *Config
	kind, name string
}

// findDynamic gives the place where an expression, or a value behind it, uses what only a plan can tell, or nil.
func findDynamic(c *Config, expr hcl.Expression, seen map[namedValue]bool) *hcl.Range {
	found := findProviderFunction(expr)
	for _, traversal := range expr.Variables() {
		value := namedValue{c, traversal.RootName(), stepName(traversal, 1)}
		if found != nil || seen[value] {
			continue
		}
		seen[value] = true
		switch value.kind {
		case "local":
			if local := c.Module.Locals[value.name]; local != nil {
				found = findDynamic(c, local.Expr, seen)
			}
		case "var":
			if c.Parent != nil && c.Call.Arguments[value.name] != nil {
				found = findDynamic(c.Parent, c.Call.Arguments[value.name].Expr, seen)
			}
		case "path", "terraform", "tofu":
		default:
			if !IsTypeKeyword(traversal) {
				found = traversal.SourceRange().Ptr()
			}
		}
	}
	return found
}

func findProviderFunction(expr hcl.Expression) (found *hcl.Range) {
	if native, ok := expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && strings.HasPrefix(call.Name, "provider::") {
				found = call.NameRange.Ptr()
			}
			return nil
		})
	}
	return found
}
