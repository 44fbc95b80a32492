package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/workdir"
)

const invalidSummary = "Invalid backend configuration"

// FromBlock reads a backend block, which may leave arguments for Override to set.
func FromBlock(block *config.Backend) (Settings, hcl.Diagnostics) {
	s, err := New(block.Type, nil)
	if err != nil {
		return s, diag.ErrorAt(block.Range, "Unsupported backend", "%s", backend.Sentence(err))
	}
	s, diags := s.In(block.Dialect).withBody(block.Early.BackendBody(block.Body))
	s.early = block.Early
	return s, diags
}

// Override applies the values of -backend-config in turn: NAME=VALUE, or the path of a file of
// arguments. An empty one undoes those before it.
func (s Settings) Override(dir workdir.Dir, overrides []string) (Settings, hcl.Diagnostics) {
	result := s
	for _, override := range overrides {
		var diags hcl.Diagnostics
		switch name, text, isPair := strings.Cut(override, "="); {
		case override == "":
			result = s
		case isPair:
			result, diags = result.withText(strings.TrimSpace(name), text)
		default:
			result, diags = result.withFile(dir, override, s.early)
		}
		if diags.HasErrors() {
			return s, diags
		}
	}
	return result, nil
}

func (s Settings) withFile(dir workdir.Dir, path string, early *config.Early) (Settings, hcl.Diagnostics) {
	data, err := dir.Read(path, config.MaxFileSize)
	if err != nil {
		return s, diag.Errorf("Cannot read the backend configuration",
			"%s: %s. -backend-config takes a file, or NAME=VALUE.", path, workdir.Cause(err))
	}
	body, diags := config.ParseBody(path, data)
	if diags.HasErrors() {
		return s, diags
	}
	return s.withBody(early.BackendBody(body))
}

// withText takes the text as it is for a string, a number or a bool, and as an expression for the rest.
func (s Settings) withText(name, text string) (Settings, hcl.Diagnostics) {
	value := cty.StringVal(text)
	if ty := s.values.Type(); ty.HasAttribute(name) && !ty.AttributeType(name).IsPrimitiveType() {
		expr, diags := hclsyntax.ParseExpression([]byte(text), "-backend-config="+name, hcl.InitialPos)
		if !diags.HasErrors() {
			value, diags = expr.Value(nil)
		}
		if diags.HasErrors() {
			return s, diags
		}
	}
	return s.with(name, value, hcl.Range{})
}

func (s Settings) withBody(body hcl.Body) (Settings, hcl.Diagnostics) {
	attributes, diags := s.attributesOf(body)
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		value, problems := attributes[name].Expr.Value(nil)
		if !problems.HasErrors() {
			s, problems = s.with(name, value, attributes[name].NameRange)
		}
		diags = append(diags, problems...)
	}
	return s, diags
}

func (s Settings) with(name string, value cty.Value, at hcl.Range) (Settings, hcl.Diagnostics) {
	arguments := s.values.AsValueMap()
	arguments[name] = value
	next, err := New(s.Type, arguments)
	if err != nil {
		return s, diag.ErrorAt(at, invalidSummary, "%s", backend.Sentence(err))
	}
	return next.In(s.dialect), nil
}
