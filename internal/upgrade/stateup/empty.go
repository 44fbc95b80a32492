package stateup

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/tfproto"
)

// setting is what a configuration says about an argument, as far as can be told without a plan.
type setting int

const (
	settingUnknown setting = iota // There is no configuration to ask.
	settingAbsent
	settingEmpty
	settingComputed
	settingFilled
)

// matchEmpty undoes the old SDK's habit of storing "" for an unset argument, and nothing for an empty one.
func (o *objectRepair) matchEmpty(rule changes.Rule) {
	var body hcl.Body
	if block := o.upgrader.resourceBlock(o.addr.Config()); block != nil {
		body = block.Body
	}
	if rule.Attribute == "" {
		o.matchArguments(rule, "", o.attributes, o.schema.Block, body)
		return
	}
	nested := o.schema.Block.Blocks[rule.Attribute]
	elements := jsonscan.Array(o.attributes[rule.Attribute])
	if nested == nil || len(elements) != 1 {
		return
	}
	arguments := jsonscan.Object(elements[0])
	if o.matchArguments(rule, rule.Attribute+".", arguments, &nested.Block, onlyBlock(body, rule.Attribute)) {
		o.attributes[rule.Attribute] = jsonscan.JoinArray([][]byte{jsonscan.JoinObject(arguments)})
	}
}

func (o *objectRepair) matchArguments(rule changes.Rule, prefix string, values members, block *tfproto.Block, body hcl.Body) (edited bool) {
	for name, attribute := range block.Attributes {
		empty := emptyJSON(attribute.Type)
		if !attribute.Optional && !attribute.Required || empty == "" {
			continue
		}
		isEmpty := jsonscan.Equal(values[name], []byte(empty))
		if !isEmpty && !isNull(values[name]) {
			continue
		}
		var next, why string
		switch set := settingOf(body, name); {
		case isEmpty && (attribute.Required || attribute.Computed):
			continue
		case !isEmpty && attribute.Required && o.wasFlat:
			next, why = empty, "as it is required"
		case isEmpty && set == settingAbsent:
			next, why = "null", "as the configuration does not set it"
		case isEmpty && set == settingUnknown && prefix != "":
			next, why = "null", "on the assumption that the configuration does not set it"
		case !isEmpty && (set == settingEmpty || set == settingComputed && o.wasFlat):
			next, why = empty, "as the configuration sets it"
		default:
			continue
		}
		values[name], edited = []byte(next), true
		o.record(Repaired, "%s%s is set to %s, %s: %s", prefix, name, next, why, rule.Reason)
	}
	return edited
}

func emptyJSON(ty cty.Type) string {
	switch {
	case ty == cty.String:
		return `""`
	case ty.IsMapType():
		return "{}"
	case ty.IsListType() || ty.IsSetType():
		return "[]"
	default:
		return ""
	}
}

func settingOf(body hcl.Body, name string) setting {
	if body == nil {
		return settingUnknown
	}
	content, _, diags := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	if diags.HasErrors() {
		return settingUnknown
	}
	argument := content.Attributes[name]
	if argument == nil {
		return settingAbsent
	}
	switch value, diags := argument.Expr.Value(&hcl.EvalContext{}); {
	case diags.HasErrors() || !value.IsWhollyKnown():
		return settingComputed
	case value.IsNull():
		return settingAbsent
	case value.RawEquals(cty.StringVal("")) || value.CanIterateElements() && value.LengthInt() == 0:
		return settingEmpty
	default:
		return settingFilled
	}
}

// onlyBlock gives the body of the one nested block of a type, or nil.
func onlyBlock(body hcl.Body, blockType string) hcl.Body {
	if body == nil {
		return nil
	}
	content, _, diags := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: blockType}}})
	if diags.HasErrors() || len(content.Blocks) != 1 {
		return nil
	}
	return content.Blocks[0].Body
}
