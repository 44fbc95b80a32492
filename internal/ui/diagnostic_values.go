package ui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/marks"
)

// involvedValues says what each reference in a diagnostic's expression stood for.
func involvedValues(d *hcl.Diagnostic) []tfjson.DiagnosticExpressionValue {
	values := []tfjson.DiagnosticExpressionValue{}
	if d.Expression == nil || d.EvalContext == nil {
		return values
	}
	for _, traversal := range d.Expression.Variables() {
		// The reference may be the fault, and then its longest valid start is the clue.
		for length := len(traversal); length >= min(2, len(traversal)); length-- {
			value, diags := traversal[:length].TraverseAbs(d.EvalContext)
			if diags.HasErrors() {
				continue
			}
			if statement := statementIn(d, value); statement != "" && !mayBeUnmarkedSecret(traversal.RootName(), d.EvalContext) {
				name := string(hclwrite.TokensForTraversal(traversal[:length]).Bytes())
				values = append(values, tfjson.DiagnosticExpressionValue{Traversal: name, Statement: statement})
			}
			break
		}
	}
	slices.SortFunc(values, func(a, b tfjson.DiagnosticExpressionValue) int { return cmp.Compare(a.Traversal, b.Traversal) })
	return slices.Compact(values)
}

// mayBeUnmarkedSecret reports whether the name is an iterator with a secret in reach:
// HCL takes the marks off a collection before it binds the elements.
func mayBeUnmarkedSecret(name string, scope *hcl.EvalContext) bool {
	switch name {
	case "var", "local", "module", "data", "count", "each", "self", "path", "terraform", "tofu":
		return false
	}
	bound := false
	for ; scope != nil; scope = scope.Parent() {
		if !bound {
			_, bound = scope.Variables[name]
			continue
		}
		for _, value := range scope.Variables {
			if value.ContainsMarked() {
				return true
			}
		}
	}
	return false
}

func statementOf(value cty.Value) string {
	kind := value.Type()
	switch {
	case value.HasMark(marks.Sensitive):
		return "has a sensitive value"
	case value.HasMark(marks.Ephemeral):
		return "has an ephemeral value"
	case value.IsMarked(), !value.IsKnown() && kind == cty.DynamicPseudoType:
		return ""
	case !value.IsKnown():
		return "is a " + kind.FriendlyName()
	case value.IsNull():
		return "is null"
	case kind == cty.String:
		return "is " + strconv.Quote(shorten(value.AsString()))
	case kind == cty.Number:
		return "is " + value.AsBigFloat().Text('g', 10)
	case kind == cty.Bool:
		return "is " + strconv.FormatBool(value.True())
	case kind.IsObjectType():
		return "is object with " + Count(len(kind.AttributeTypes()), "attribute")
	case !value.CanIterateElements():
		return ""
	case value.LengthInt() == 0:
		return "is empty " + kind.FriendlyName()
	}
	return "is " + kind.FriendlyName() + " with " + Count(value.LengthInt(), "element")
}

// functionCall is the call that a diagnostic is about.
type functionCall struct {
	CalledAs  string `json:"called_as"`
	Signature struct {
		Name          string      `json:"name"`
		Params        []parameter `json:"params"`
		VariadicParam *parameter  `json:"variadic_param,omitempty"`
	} `json:"signature"`
}

type parameter struct {
	Name string   `json:"name"`
	Type cty.Type `json:"type"`
}

func calledFunction(d *hcl.Diagnostic) *functionCall {
	extra, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](d)
	if !ok {
		return nil
	}
	call := &functionCall{CalledAs: extra.CalledFunctionName()}
	call.Signature.Name = call.CalledAs
	for scope := d.EvalContext; scope != nil; scope = scope.Parent() {
		function, ok := scope.Functions[call.CalledAs]
		if !ok {
			continue
		}
		for _, p := range function.Params() {
			call.Signature.Params = append(call.Signature.Params, parameter{p.Name, plainType(p.Type)})
		}
		if p := function.VarParam(); p != nil {
			call.Signature.VariadicParam = &parameter{p.Name, plainType(p.Type)}
		}
		return call
	}
	return nil
}

// plainType gives a type that JSON can spell: try and can take expressions, which it cannot.
func plainType(t cty.Type) cty.Type {
	if t.IsCapsuleType() {
		return cty.DynamicPseudoType
	}
	return t
}

func (c *functionCall) String() string {
	var names []string
	for _, p := range c.Signature.Params {
		names = append(names, p.Name)
	}
	if p := c.Signature.VariadicParam; p != nil {
		names = append(names, p.Name+"...")
	}
	return c.CalledAs + "(" + strings.Join(names, ", ") + ")"
}
