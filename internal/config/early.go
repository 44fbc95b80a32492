package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/marks"
)

// Early evaluates the expressions of the backend and encryption blocks, which are needed by commands that load no
// configuration. It reads the root module's variables and local values only when an expression refers to one.
// It is used by one goroutine at a time.
type Early struct {
	options LoadOptions
	// sources takes the files that are parsed.
	sources   map[string]*hcl.File
	root      *Config
	constants constants
}

func newEarly(options LoadOptions, sources map[string]*hcl.File) *Early {
	return &Early{
		options: options, sources: sources,
		constants: constants{options: options, report: &report{}, values: map[constantKey]cty.Value{}},
	}
}

// Scope gives what an expression needs to be evaluated. All that is not known before a plan is unknown in it.
func (e *Early) Scope(expr hcl.Expression) (*hcl.EvalContext, hcl.Diagnostics) {
	literal := &hcl.EvalContext{}
	if _, diags := expr.Value(literal); !diags.HasErrors() && len(expr.Variables()) == 0 {
		return literal, nil
	}
	root := &Config{Module: newModule(".", e.options.Dialect)}
	if slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() == "var" || t.RootName() == "local" }) {
		if diags := e.loadRoot(); diags.HasErrors() {
			return nil, diags
		}
		root = e.root
	}
	e.constants.diags = nil
	scope := e.constants.scope(root, expr)
	return scope, e.constants.diags
}

// loadRoot overlooks all that is wrong with other blocks than variable and locals.
func (e *Early) loadRoot() hcl.Diagnostics {
	if e.root != nil {
		return nil
	}
	d := decoder{module: newModule(".", e.options.Dialect)}
	var blocks, overrides hcl.Blocks
	mayDeclare := func(text []byte) bool { return hasWord(text, "variable") || hasWord(text, "locals") }
	for _, file := range d.skim(e.options, e.sources, mayDeclare) {
		content, _ := d.partialContent(file.Body, schema("", "variable name", "locals"))
		if isOverrideFile(file.name) {
			overrides = append(overrides, content.Blocks...)
		} else {
			blocks = append(blocks, content.Blocks...)
		}
	}
	for _, block := range d.applyOverrides(blocks, overrides) {
		d.block(block)
	}
	for _, block := range overrides.OfType("locals") {
		d.overrideLocals(block)
	}
	if d.diags.HasErrors() {
		return d.diags
	}
	e.root = &Config{Module: d.module}
	return nil
}

// BackendBody gives a body whose arguments, at any depth, evaluate with no scope of the caller's. A nil Early leaves it as it is.
func (e *Early) BackendBody(body hcl.Body) hcl.Body {
	if e == nil {
		return body
	}
	return backendBody{body, e}
}

type backendBody struct {
	hcl.Body
	early *Early
}

func (b backendBody) Content(s *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	content, diags := b.Body.Content(s)
	return b.wrapContent(content), diags
}

func (b backendBody) PartialContent(s *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	content, rest, diags := b.Body.PartialContent(s)
	return b.wrapContent(content), backendBody{rest, b.early}, diags
}

func (b backendBody) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	attrs, diags := b.Body.JustAttributes()
	return b.wrapAttributes(attrs), diags
}

func (b backendBody) wrapContent(content *hcl.BodyContent) *hcl.BodyContent {
	wrapped := &hcl.BodyContent{Attributes: b.wrapAttributes(content.Attributes), MissingItemRange: content.MissingItemRange}
	for _, block := range content.Blocks {
		inner := *block
		inner.Body = backendBody{block.Body, b.early}
		wrapped.Blocks = append(wrapped.Blocks, &inner)
	}
	return wrapped
}

func (b backendBody) wrapAttributes(attrs hcl.Attributes) hcl.Attributes {
	wrapped := make(hcl.Attributes, len(attrs))
	for name, attr := range attrs {
		inner := *attr
		inner.Expr = backendArgument{attr.Expr, b.early}
		wrapped[name] = &inner
	}
	return wrapped
}

type backendArgument struct {
	hcl.Expression
	early *Early
}

func (a backendArgument) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	// In JSON, "${...}" is a template to OpenTofu and mere text to Terraform.
	if a.early.options.Dialect != OpenTofu && hcljson.IsJSONExpression(a.Expression) {
		return a.Expression.Value(nil)
	}
	scope, diags := a.early.Scope(a.Expression)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	value, diags := a.Expression.Value(scope)
	const secret = "A backend's arguments are kept in the data directory and in saved plans, so none can be %s. " +
		"Give credentials through the backend's environment variables."
	switch {
	case diags.HasErrors():
	case !value.IsWhollyKnown():
		diags = diag.ErrorAt(a.Range(), "Unknown backend argument", "The backend is needed before a plan is made. %s", OnlyEarlyValues)
	case marks.Sensitive.In(value):
		diags = diag.ErrorAt(a.Range(), "Backend config contains sensitive values", secret, marks.Sensitive)
	case marks.Ephemeral.In(value):
		diags = diag.ErrorAt(a.Range(), "Backend config contains ephemeral values", secret, marks.Ephemeral)
	default:
		return value, diags
	}
	return cty.DynamicVal, diags
}
