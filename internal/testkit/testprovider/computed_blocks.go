package testprovider

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// computedBlocksSchema is like many of the AWS provider's types: it has an identity, a write-only argument
// that is sensitive too, and blocks that the provider fills in when none is written, as only the old SDK may.
func computedBlocksSchema() *tfproto.Schema {
	key := func() attributes { return attributes{"key": optional(cty.String)} }
	token := func() *tfproto.Attribute {
		return &tfproto.Attribute{Type: cty.String, Optional: true, WriteOnly: true, Sensitive: true}
	}
	schema := resource(attributes{"value": optional(cty.String), "token": token()}, blocks{
		"grant":  nested(tfproto.NestingSet, key(), nil),
		"status": nested(tfproto.NestingList, key(), nil),
		"rule": nested(tfproto.NestingList, attributes{"key": optional(cty.String), "token": token()},
			blocks{"status": nested(tfproto.NestingList, key(), nil)}),
	})
	schema.Identity = identitySchema().Identity
	return schema
}

// planComputedBlocks gives the blocks that are not written their old values, or unknown ones if value changes.
func planComputedBlocks(prior, planned cty.Value) cty.Value {
	changes := prior.IsNull() || !prior.GetAttr("value").RawEquals(planned.GetAttr("value"))
	return must(cty.Transform(planned, func(path cty.Path, blocks cty.Value) (cty.Value, error) {
		if !isComputedBlocks(path) || !blocks.IsKnown() || blocks.LengthInt() > 0 {
			return blocks, nil
		}
		if old, err := path.Apply(prior); err == nil && !changes {
			return old, nil
		}
		return cty.UnknownVal(blocks.Type()), nil
	}))
}

// planIdentityAsOfOld gives no identity for a delete, and one of nulls for an object that has none yet.
func planIdentityAsOfOld(schema *tfproto.Schema, prior *tfprotov6.ResourceIdentityData, planned cty.Value) *tfprotov6.ResourceIdentityData {
	switch {
	case planned.IsNull():
		return nil
	case prior != nil:
		return prior
	default:
		return &tfprotov6.ResourceIdentityData{IdentityData: encode(rules.EmptyValue(schema.Identity.Block), schema.Identity.Type)}
	}
}

// applyComputedBlocks makes one block of each kind that the plan left unknown.
func applyComputedBlocks(planned cty.Value) cty.Value {
	made := []cty.Value{cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal("made")})}
	return must(cty.Transform(planned, func(path cty.Path, blocks cty.Value) (cty.Value, error) {
		switch {
		case !isComputedBlocks(path) || blocks.IsKnown():
			return blocks, nil
		case blocks.Type().IsSetType():
			return cty.SetVal(made), nil
		default:
			return cty.ListVal(made), nil
		}
	}))
}

func isComputedBlocks(path cty.Path) bool {
	if len(path) == 0 {
		return false
	}
	step, _ := path[len(path)-1].(cty.GetAttrStep)
	return step.Name == "grant" || step.Name == "status"
}
