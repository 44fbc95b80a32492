package body

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/tfproto"
)

// CheckTraversal checks the steps that follow the address of a resource instance against its schema.
// It finds a wrong name also where the reference is never evaluated, and warns of what is deprecated.
func CheckTraversal(block *tfproto.Block, steps hcl.Traversal) hcl.Diagnostics {
	if len(steps) == 0 {
		return nil
	}
	at := steps[0].SourceRange()
	step, ok := steps[0].(hcl.TraverseAttr)
	if !ok {
		return diag.ErrorAt(at, "Invalid index operation", "This is one object, whose attributes are selected with a dot.")
	}
	if attribute := block.Attributes[step.Name]; attribute != nil {
		_, diags := steps[1:].TraverseRel(cty.UnknownVal(attribute.Type))
		return append(deprecation(step.Name, attribute.Description, at), diags...)
	}
	if nested := block.Blocks[step.Name]; nested != nil {
		return append(deprecation(step.Name, nested.Description, at), checkNested(step.Name, nested, steps[1:])...)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(block.Attributes)), maps.Keys(block.Blocks))
	return diag.ErrorAt(at, "Unsupported attribute",
		"This object has no argument, nested block or attribute named %q.%s", step.Name, diag.DidYouMean(step.Name, names))
}

func checkNested(name string, nested *tfproto.NestedBlock, steps hcl.Traversal) hcl.Diagnostics {
	if len(steps) == 0 {
		return nil
	}
	_, indexed := steps[0].(hcl.TraverseIndex)
	switch at := steps[0].SourceRange(); {
	case nested.Nesting == tfproto.NestingSet:
		return diag.ErrorAt(at, "Cannot index a set value",
			"The %q blocks are a set, which has no keys. Pick from it with a for expression.", name)
	case nested.Nesting == tfproto.NestingList && !indexed:
		return diag.ErrorAt(at, "Invalid operation", "The %q blocks are a list. Select one first, such as %s[0].", name, name)
	case nested.Nesting == tfproto.NestingList || nested.Nesting == tfproto.NestingMap:
		steps = steps[1:]
	}
	return CheckTraversal(&nested.Block, steps)
}

func deprecation(name string, description tfproto.Description, at hcl.Range) hcl.Diagnostics {
	if !description.Deprecated {
		return nil
	}
	return diag.WarningAt(at, "Deprecated attribute", "The attribute %q is deprecated. %s", name,
		cmp.Or(description.DeprecationMessage, "The provider's documentation says what replaces it."))
}
