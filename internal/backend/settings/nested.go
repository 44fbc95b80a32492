package settings

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// nestedBlock names the one argument of a backend that is written as a block, if it has one. Its value is an object.
func nestedBlock(backendType string) string {
	switch backendType {
	case "kubernetes":
		return "exec"
	case "remote", config.Cloud:
		return "workspaces"
	}
	return ""
}

// attributesOf gives a body's arguments, with the nested block as one of them.
func (s Settings) attributesOf(body hcl.Body) (hcl.Attributes, hcl.Diagnostics) {
	name := nestedBlock(s.Type)
	if name == "" {
		return body.JustAttributes()
	}
	schema := schemaOf(s.values.Type(), name)
	schema.Blocks = []hcl.BlockHeaderSchema{{Type: name}}
	content, diags := body.Content(schema)
	for i, block := range content.Blocks {
		if i > 0 {
			diags = append(diags, diag.ErrorAt(block.DefRange, invalidSummary, "Only one %s block is allowed.", name)...)
		}
		inner, more := block.Body.Content(schemaOf(s.argumentsType().AttributeType(name), ""))
		diags = append(diags, more...)
		content.Attributes[name] = &hcl.Attribute{
			Name: name, Expr: blockExpression{inner.Attributes, block.DefRange}, Range: block.DefRange, NameRange: block.TypeRange,
		}
	}
	return content.Attributes, diags
}

func schemaOf(object cty.Type, except string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for name := range object.AttributeTypes() {
		if name != except {
			schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
		}
	}
	return schema
}

// blockExpression evaluates the arguments of a block to an object.
type blockExpression struct {
	attributes hcl.Attributes
	at         hcl.Range
}

func (b blockExpression) Value(ctx *hcl.EvalContext) (_ cty.Value, diags hcl.Diagnostics) {
	values := map[string]cty.Value{}
	for name, attribute := range b.attributes {
		value, more := attribute.Expr.Value(ctx)
		values[name], diags = value, append(diags, more...)
	}
	return cty.ObjectVal(values), diags
}

func (b blockExpression) Variables() (traversals []hcl.Traversal) {
	for _, attribute := range b.attributes {
		traversals = append(traversals, attribute.Expr.Variables()...)
	}
	return traversals
}

func (b blockExpression) Range() hcl.Range      { return b.at }
func (b blockExpression) StartRange() hcl.Range { return b.at }

// withoutList gives the object for a nested block that is given as a list of none or one, as OpenTofu has exec.
func withoutList(value cty.Value) cty.Value {
	value, _ = value.UnmarkDeep()
	if ty := value.Type(); !value.IsKnown() || value.IsNull() || !ty.IsTupleType() && !ty.IsListType() || value.LengthInt() > 1 {
		return value
	}
	if value.LengthInt() == 0 {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return value.AsValueSlice()[0]
}

// spelled gives the arguments with the nested block as the dialect's program records it, and the type to encode them by.
// OpenTofu has a list of exec blocks, and a set of tags where Terraform takes any type and records which.
func (s Settings) spelled(values cty.Value) (cty.Value, cty.Type) {
	name, arguments := nestedBlock(s.Type), values.AsValueMap()
	switch block := arguments[name]; {
	case s.Type == "kubernetes" && s.dialect == config.OpenTofu && block.IsNull():
		arguments[name] = cty.ListValEmpty(block.Type())
	case s.Type == "kubernetes" && s.dialect == config.OpenTofu:
		arguments[name] = cty.ListVal([]cty.Value{block})
	case s.Type == config.Cloud && !block.IsNull():
		tags, err := convert.Convert(block.GetAttr("tags"), cty.Set(cty.String))
		if s.dialect != config.OpenTofu || err != nil {
			return values, s.argumentsType().WithoutOptionalAttributesDeep()
		}
		arguments[name] = withAttribute(block, "tags", tags)
	}
	values = cty.ObjectVal(arguments)
	return values, values.Type()
}

// recordedTags gives the tags in the record of a cloud block, and whether the record says of what type they are.
func recordedTags(recorded map[string]cty.Value) (tags cty.Value, typed bool) {
	block := recorded["workspaces"]
	if block.IsNull() || !block.Type().IsObjectType() || !block.Type().HasAttribute("tags") {
		return cty.NullVal(cty.DynamicPseudoType), false
	}
	tags = block.GetAttr("tags")
	if ty := tags.Type(); ty.IsObjectType() && ty.HasAttribute("value") {
		return tags.GetAttr("value"), true
	}
	return tags, false
}

// nestedDialect tells whose a record is by its nested block.
func nestedDialect(backendType string, recorded map[string]cty.Value) config.Dialect {
	tags, typed := recordedTags(recorded)
	if backendType == "kubernetes" && !recorded["exec"].IsNull() && recorded["exec"].Type().IsTupleType() || !tags.IsNull() && !typed {
		return config.OpenTofu
	}
	return config.Terraform
}

// withPlainTags takes the type out of a record's tags.
func withPlainTags(recorded map[string]cty.Value) map[string]cty.Value {
	if tags, typed := recordedTags(recorded); typed {
		recorded["workspaces"] = withAttribute(recorded["workspaces"], "tags", tags)
	}
	return recorded
}

func withAttribute(object cty.Value, name string, value cty.Value) cty.Value {
	attributes := object.AsValueMap()
	attributes[name] = value
	return cty.ObjectVal(attributes)
}
