package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
)

// Output is an output block.
type Output struct {
	Name        string
	Description string
	Expr        hcl.Expression
	// Type is dynamic if none is declared.
	Type                 cty.Type
	Defaults             *typeexpr.Defaults
	Sensitive, Ephemeral bool
	Deprecation
	DependsOn     []hcl.Traversal
	Preconditions []*Condition
	Range         hcl.Range
}

// Convert gives a value the output's type. Marks are kept.
func (o *Output) Convert(value cty.Value) (cty.Value, error) {
	return conform(value, o.Type, o.Defaults, o.Sensitive || o.Ephemeral)
}

func (d *decoder) output(block *hcl.Block) {
	content := d.content(block.Body,
		schema("value! description type sensitive ephemeral deprecated depends_on", "precondition", "postcondition"))
	attrs := content.Attributes
	o := &Output{
		Name:          block.Labels[0],
		Description:   d.text(attrs["description"]),
		Expr:          expression(content, "value"),
		Type:          cty.DynamicPseudoType,
		Sensitive:     d.flag(attrs["sensitive"], false),
		Ephemeral:     d.flag(attrs["ephemeral"], false),
		Deprecation:   d.deprecation(block.Body),
		DependsOn:     d.dependsOn(content),
		Preconditions: d.conditions(content, "precondition"),
		Range:         block.DefRange,
	}
	d.checkName("output", o.Name, block.LabelRanges[0])
	if attr := attrs["type"]; attr != nil {
		o.Type, o.Defaults = d.typeConstraint(attr.Expr)
	}
	for _, post := range content.Blocks.OfType("postcondition") {
		d.errorf(post.TypeRange, "Postconditions are not allowed", "An output can have preconditions only.")
	}
	if first := d.module.Outputs[o.Name]; first != nil {
		d.duplicate("output", o.Name, first.Range, o.Range)
		return
	}
	d.module.Outputs[o.Name] = o
}
