package config

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
)

// Condition is a validation, precondition, postcondition or assert block.
type Condition struct {
	Condition, Message hcl.Expression
	Range              hcl.Range
}

// Check is a check block.
type Check struct {
	Name string
	// Data is the block's own data source, or nil.
	Data    *Resource
	Asserts []*Condition
	Range   hcl.Range
}

// conditions decodes the blocks of one type, leaving out those that are incomplete.
func (d *decoder) conditions(parent *hcl.BodyContent, blockType string) []*Condition {
	var conditions []*Condition
	for _, block := range parent.Blocks.OfType(blockType) {
		content := d.content(block.Body, schema("condition! error_message!"))
		c := &Condition{Condition: expression(content, "condition"), Message: expression(content, "error_message"), Range: block.DefRange}
		if c.Condition == nil || c.Message == nil {
			continue
		}
		if len(c.Condition.Variables()) == 0 {
			d.errorf(c.Condition.Range(), "Invalid "+blockType+" expression", "The condition refers to nothing, so it would check nothing.")
		}
		conditions = append(conditions, c)
	}
	return conditions
}

func (d *decoder) check(block *hcl.Block) {
	content := d.content(block.Body, schema("", "data type name", "assert"))
	c := &Check{Name: block.Labels[0], Asserts: d.conditions(content, "assert"), Range: block.DefRange}
	d.checkName("check block", c.Name, block.LabelRanges[0])
	if len(content.Blocks.OfType("assert")) == 0 {
		d.errorf(c.Range, "Check without assertions", "A check block needs at least one assert block.")
	}
	if data := d.single(content, "data"); data != nil {
		c.Data = d.resource(addrs.Data, data)
		c.Data.Check = c.Name
		if c.Data.KeyKind() != addrs.KindNone {
			d.errorf(data.DefRange, "Repeated data source in a check block",
				"A data block inside a check block can have neither count nor for_each.")
		}
		if c.Data.HasConditions() || c.Data.Enabled != nil {
			d.errorf(data.DefRange, "Invalid lifecycle block",
				"A data block inside a check block can have neither conditions nor enabled. Use assert blocks.")
		}
	}
	if first := d.module.Checks[c.Name]; first != nil {
		d.duplicate("check block", c.Name, first.Range, c.Range)
		return
	}
	d.module.Checks[c.Name] = c
}
