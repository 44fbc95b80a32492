package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
)

// MigrateHint ends the messages about syntax that only Terraform 0.11 accepted.
const MigrateHint = "If this was written for Terraform 0.11, `tfhost migrate` rewrites it."

// report collects diagnostics, so that one mistake does not hide the next.
type report struct {
	diags hcl.Diagnostics
}

// add keeps the diagnostics, and reports whether they are free of errors.
func (r *report) add(diags hcl.Diagnostics) bool {
	r.diags = append(r.diags, diags...)
	return !diags.HasErrors()
}

func (r *report) errorf(at hcl.Range, summary, detail string, args ...any) {
	r.add(diag.ErrorAt(at, summary, detail, args...))
}

func (r *report) warnf(at hcl.Range, summary, detail string, args ...any) {
	r.add(diag.WarningAt(at, summary, detail, args...))
}

// decoder fills one module from its blocks.
type decoder struct {
	report
	module *Module
	files  []sourceFile
	// imported has the literal addresses of the import blocks so far.
	imported map[addrs.Target]hcl.Range
}

// schema describes a body in short: its arguments, with "!" after the required ones,
// and then each block type followed by the names of its labels.
func schema(arguments string, blocks ...string) *hcl.BodySchema {
	s := &hcl.BodySchema{}
	for argument := range strings.FieldsSeq(arguments) {
		name, required := strings.CutSuffix(argument, "!")
		s.Attributes = append(s.Attributes, hcl.AttributeSchema{Name: name, Required: required})
	}
	for _, block := range blocks {
		words := strings.Fields(block)
		s.Blocks = append(s.Blocks, hcl.BlockHeaderSchema{Type: words[0], LabelNames: words[1:]})
	}
	return s
}

func (d *decoder) content(body hcl.Body, s *hcl.BodySchema) *hcl.BodyContent {
	content, diags := body.Content(s)
	d.add(inSourceOrder(diags))
	return content
}

func (d *decoder) partialContent(body hcl.Body, s *hcl.BodySchema) (*hcl.BodyContent, hcl.Body) {
	content, rest, diags := body.PartialContent(s)
	d.add(diags)
	return content, rest
}

// attributes gives the arguments of a body that can have no blocks, in the order in which they are written.
func (d *decoder) attributes(body hcl.Body) []*hcl.Attribute {
	attrs, diags := body.JustAttributes()
	for _, problem := range diags {
		if strings.HasSuffix(problem.Summary, " block") {
			problem.Detail += " An argument needs an equals sign. " + MigrateHint
		}
	}
	d.add(diags)
	return sortedAttributes(attrs)
}

func sortedAttributes(attrs hcl.Attributes) []*hcl.Attribute {
	return slices.SortedFunc(maps.Values(attrs), func(a, b *hcl.Attribute) int { return compareRanges(a.Range, b.Range) })
}

func compareRanges(a, b hcl.Range) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Start.Byte, b.Start.Byte))
}

// inSourceOrder sorts diagnostics that were found by going through a map.
func inSourceOrder(diags hcl.Diagnostics) hcl.Diagnostics {
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int {
		if a.Subject == nil || b.Subject == nil {
			return 0
		}
		return compareRanges(*a.Subject, *b.Subject)
	})
	return diags
}

// single gives the block of a type that may appear once, or nil.
func (d *decoder) single(content *hcl.BodyContent, blockType string) *hcl.Block {
	blocks := content.Blocks.OfType(blockType)
	if len(blocks) == 0 {
		return nil
	}
	for _, extra := range blocks[1:] {
		d.errorf(extra.DefRange, "Duplicate "+blockType+" block", "Only one is allowed here, and there is one at %s.", blocks[0].DefRange)
	}
	return blocks[0]
}

// withEscaped adds the content of a "_" block, in which no name has a special meaning, to the rest of a body.
func (d *decoder) withEscaped(content *hcl.BodyContent, rest hcl.Body) hcl.Body {
	if escaped := d.single(content, "_"); escaped != nil {
		return hcl.MergeBodies([]hcl.Body{rest, escaped.Body})
	}
	return rest
}

// reserved refuses blocks whose types the language keeps for itself.
func (d *decoder) reserved(content *hcl.BodyContent, blockTypes ...string) {
	for _, block := range content.Blocks {
		if slices.Contains(blockTypes, block.Type) {
			d.errorf(block.TypeRange, "Reserved block type", "The language reserves the block type %q here.", block.Type)
		}
	}
}

// literal evaluates an argument that may refer to nothing. It fails if the argument is absent.
func (d *decoder) literal(attr *hcl.Attribute, want cty.Type) (cty.Value, bool) {
	if attr == nil {
		return cty.NilVal, false
	}
	value, diags := attr.Expr.Value(nil)
	if !d.add(diags) {
		return cty.NilVal, false
	}
	value, err := convert.Convert(value, want)
	if err != nil || value.IsNull() || !value.IsKnown() {
		d.errorf(attr.Expr.Range(), "Unsuitable value", "The value of %q must be a %s.", attr.Name, want.FriendlyName())
		return cty.NilVal, false
	}
	return value, true
}

func (d *decoder) text(attr *hcl.Attribute) string {
	if value, ok := d.literal(attr, cty.String); ok {
		return value.AsString()
	}
	return ""
}

func (d *decoder) flag(attr *hcl.Attribute, otherwise bool) bool {
	if value, ok := d.literal(attr, cty.Bool); ok {
		return value.True()
	}
	return otherwise
}

// keyword gives which of the choices an argument is. The first is the default.
func (d *decoder) keyword(attr *hcl.Attribute, choices ...string) string {
	if attr == nil {
		return choices[0]
	}
	word := hcl.ExprAsKeyword(d.unquoted(attr.Expr))
	if !slices.Contains(choices, word) {
		d.errorf(attr.Expr.Range(), fmt.Sprintf("Invalid %q keyword", attr.Name),
			"It must be %s.%s", strings.Join(choices, " or "), diag.DidYouMean(word, choices))
	}
	return word
}

// unquoted reads a reference or keyword that is in quotes, as Terraform 0.11 wanted it.
func (d *decoder) unquoted(expr hcl.Expression) hcl.Expression {
	text, ok := quotedText(expr)
	if !ok {
		return expr
	}
	start := expr.Range().Start
	start.Column++
	start.Byte++
	traversal, diags := hclsyntax.ParseTraversalAbs([]byte(text), expr.Range().Filename, start)
	if diags.HasErrors() {
		return expr
	}
	d.warnf(expr.Range(), "Quoted references are deprecated", "Write %s without the quotes. %s", text, MigrateHint)
	return &hclsyntax.ScopeTraversalExpr{Traversal: traversal, SrcRange: expr.Range()}
}

// quotedText gives the text of a plain string in native syntax.
func quotedText(expr hcl.Expression) (string, bool) {
	template, ok := expr.(*hclsyntax.TemplateExpr)
	if !ok || !template.IsStringLiteral() {
		return "", false
	}
	value, _ := template.Value(nil)
	return value.AsString(), true
}

// native parses a JSON string as an expression, where the language wants syntax and not a value.
func (d *decoder) native(expr hcl.Expression) (hcl.Expression, bool) {
	if !hcljson.IsJSONExpression(expr) {
		return expr, true
	}
	value, diags := expr.Value(nil)
	if diags.HasErrors() || value.Type() != cty.String {
		d.errorf(expr.Range(), "Invalid reference", "In JSON, a reference is written as a string.")
		return nil, false
	}
	parsed, diags := parseExpression(value.AsString(), expr.Range().Filename, expr.Range().Start)
	return parsed, d.add(diags)
}

// list gives the elements of an argument that must be written as a list, or none if it is absent.
func (d *decoder) list(attr *hcl.Attribute) []hcl.Expression {
	if attr == nil {
		return nil
	}
	exprs, diags := hcl.ExprList(attr.Expr)
	d.add(diags)
	return exprs
}

func (d *decoder) dependsOn(content *hcl.BodyContent) []hcl.Traversal {
	return d.traversals(content.Attributes["depends_on"])
}

// traversals reads a list of references, or none if the argument is absent.
func (d *decoder) traversals(attr *hcl.Attribute) []hcl.Traversal {
	var traversals []hcl.Traversal
	for _, expr := range d.list(attr) {
		if traversal, diags := hcl.AbsTraversalForExpr(d.unquoted(expr)); d.add(diags) {
			traversals = append(traversals, traversal)
		}
	}
	return traversals
}

// expression gives an argument's expression, or nil.
func expression(content *hcl.BodyContent, name string) hcl.Expression {
	if attr := content.Attributes[name]; attr != nil {
		return attr.Expr
	}
	return nil
}

func (d *decoder) checkName(kind, name string, at hcl.Range) {
	if !hclsyntax.ValidIdentifier(name) {
		d.errorf(at, "Invalid "+kind+" name",
			"A name has letters, digits, underscores and dashes, and starts with a letter or an underscore. %s", MigrateHint)
	}
}

func (d *decoder) duplicate(kind, name string, first, again hcl.Range) {
	d.errorf(again, "Duplicate "+kind, "This module already has the %s %q, at %s. Rename or remove one of them.", kind, name, first)
}

func (d *decoder) unsupported(at hcl.Range, feature, wayOut string) {
	d.add(diag.Unsupported(diag.ErrorAt(at, "Unsupported feature", "tfhost does not support %s. %s", feature, wayOut)))
}
