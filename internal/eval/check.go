package eval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/tfproto"
)

// Site is a place in the configuration, described by what can be referred to from there.
type Site struct {
	Config *config.Config
	// Schema gives a resource's schema, or nil if it has none.
	Schema func(*config.Resource) *tfproto.Schema
	// Repeats says whether count or each is available. With AnyRepetition both are.
	Repeats       addrs.KeyKind
	AnyRepetition bool
	// Self is the resource that self stands for, if it is available.
	Self *config.Resource
	// Check names the check block that the site is in, if any.
	Check string
	// AllowsDeprecated leaves out the warnings about deprecated outputs and attributes.
	AllowsDeprecated bool
}

// References reads traversals, and gives those that name something available at the site.
func (s Site) References(traversals []hcl.Traversal) ([]Reference, hcl.Diagnostics) {
	var references []Reference
	var diags hcl.Diagnostics
	for _, traversal := range traversals {
		if config.IsTypeKeyword(traversal) {
			continue
		}
		ref, problems := ParseReference(traversal)
		if !problems.HasErrors() {
			problems = s.check(&ref)
		}
		diags = append(diags, problems...)
		if !problems.HasErrors() {
			references = append(references, ref)
		}
	}
	return references, diags
}

func (s Site) check(ref *Reference) hcl.Diagnostics {
	switch module := s.Config.Module; ref.Kind {
	case Variable:
		return declared(ref, "input variable", module.Variables)
	case Local:
		return declared(ref, "local value", module.Locals)
	case Call:
		return s.checkCall(ref)
	case Resource:
		return s.checkResource(ref)
	case Self:
		if s.Self == nil {
			return diag.ErrorAt(ref.Range, `Invalid "self" reference`,
				`"self" exists only in a resource's provisioner, connection and postcondition blocks.`)
		}
		if schema := s.Schema(s.Self); schema != nil {
			if diags := body.CheckTraversal(schema.Block, ref.Rest); diags.HasErrors() {
				return diags
			}
		}
		return nil
	default:
		return s.checkAttribute(ref)
	}
}

func declared[T any](ref *Reference, what string, table map[string]T) hcl.Diagnostics {
	if _, ok := table[ref.Name]; ok {
		return nil
	}
	return diag.ErrorAt(ref.Range, "Reference to undeclared "+what, "No %s named %q has been declared in this module.%s",
		what, ref.Name, diag.DidYouMean(ref.Name, slices.Collect(maps.Keys(table))))
}

func (s Site) checkAttribute(ref *Reference) hcl.Diagnostics {
	object, names := attributesOf(ref.Kind)
	switch {
	case ref.Kind == Terraform && ref.Name == "env":
		return diag.ErrorAt(ref.Range, `Invalid "terraform" attribute`,
			"terraform.env is now terraform.workspace. `tfhost migrate` upgrades old configurations.")
	case !slices.Contains(names, ref.Name):
		return diag.ErrorAt(ref.Range, `Invalid "`+object+`" attribute`,
			"%q has no attribute %q.%s", object, ref.Name, diag.DidYouMean(ref.Name, names))
	case s.AnyRepetition:
	case ref.Kind == Count && s.Repeats != addrs.KindInt:
		return diag.ErrorAt(ref.Range, `Reference to "count" in non-counted context`,
			`count.index exists only inside a block that has "count", and not in that argument itself.`)
	case ref.Kind == Each && s.Repeats != addrs.KindString:
		return diag.ErrorAt(ref.Range, `Reference to "each" in context without for_each`,
			`each.%s exists only inside a block that has "for_each", and not in that argument itself.`, ref.Name)
	}
	return nil
}

func (s Site) checkCall(ref *Reference) hcl.Diagnostics {
	if diags := declared(ref, "module", s.Config.Module.Calls); diags != nil {
		return diags
	}
	child := s.Config.Children[ref.Name]
	repeated := child.Call.KeyKind() != addrs.KindNone
	if repeated != (ref.Key.Kind() != addrs.KindNone) {
		// In module.m.a, "a" may be a key of for_each; in module.m["a"], an output. Evaluation tells.
		if ref.Output != "" {
			ref.Rest = slices.Concat(hcl.Traversal{hcl.TraverseAttr{Name: ref.Output}}, ref.Rest)
		}
		ref.Output = ""
		return nil
	}
	switch output := child.Module.Outputs[ref.Output]; {
	case output == nil:
		// Evaluation reports it, unless try() or can() is there to catch it.
		ref.Output = ""
	case output.IsDeprecated && !s.AllowsDeprecated:
		return diag.Deprecation(diag.WarningAt(ref.Range, "Deprecated value used",
			"The output %q of module.%s is deprecated: %s", ref.Output, ref.Name, output.Deprecated), ref.Range.Filename)
	}
	return nil
}

func (s Site) checkResource(ref *Reference) hcl.Diagnostics {
	resource := s.Config.Module.Resources[ref.Resource]
	if resource == nil {
		return s.undeclaredResource(ref)
	}
	if resource.Check != "" && resource.Check != s.Check {
		return diag.ErrorAt(ref.Range, "Reference to scoped resource",
			"%s belongs to the check %q, and can be used only there.", ref.Resource, resource.Check)
	}
	if ref.Key.Kind() != addrs.KindNone && resource.KeyKind() == addrs.KindNone {
		return diag.ErrorAt(ref.Range, "Unexpected resource instance key",
			`%s has neither "count" nor "for_each", so it takes no index.`, ref.Resource)
	}
	if len(ref.Rest) == 0 {
		return nil
	}
	if _, isAttribute := ref.Rest[0].(hcl.TraverseAttr); ref.Key.Kind() == addrs.KindNone && resource.KeyKind() != addrs.KindNone {
		if !isAttribute {
			return nil
		}
		argument, example := "count", "count.index"
		if resource.ForEach != nil {
			argument, example = "for_each", "each.key"
		}
		return diag.ErrorAt(ref.Range, "Missing resource instance key",
			"%s has %q, so an attribute belongs to one of its instances, as in %s[%s].", ref.Resource, argument, ref.Resource, example)
	}
	if resource.Addr.Mode == addrs.List {
		return s.checkListResult(resource, ref.Rest)
	}
	if schema := s.Schema(resource); schema != nil {
		if diags := body.CheckTraversal(schema.Block, ref.Rest); diags.HasErrors() || !s.AllowsDeprecated {
			return diags
		}
	}
	return nil
}

func (s Site) undeclaredResource(ref *Reference) hcl.Diagnostics {
	var names []string
	hint := ""
	for addr := range s.Config.Module.Resources {
		names = append(names, addr.String())
		if addr.Type == ref.Resource.Type && addr.Name == ref.Resource.Name {
			hint = ` Did you mean "` + addr.String() + `"?`
		}
	}
	if hint == "" {
		hint = diag.DidYouMean(ref.Resource.String(), names)
	}
	return diag.ErrorAt(ref.Range, "Reference to undeclared resource", "No %s resource %q %q has been declared in this module.%s",
		ref.Resource.Mode, ref.Resource.Type, ref.Resource.Name, hint)
}
