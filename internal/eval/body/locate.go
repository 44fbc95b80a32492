package body

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto"
)

// Locate gives each of a provider's diagnostics that has no place one in the body:
// the argument that its tfproto.AttributePath names, or else the nearest block around it.
func Locate(diags hcl.Diagnostics, body hcl.Body) hcl.Diagnostics {
	if body == nil {
		return diags
	}
	for i, d := range diags {
		if d.Subject != nil {
			continue
		}
		about, _ := hcl.DiagnosticExtra[tfproto.AttributePath](d)
		if at := rangeOf(body, about.Path); at.Filename != "" {
			placed := *d
			placed.Subject = &at
			diags[i] = &placed
		}
	}
	return diags
}

// rangeOf gives where a part of the body's value is written, as nearly as that can be told.
func rangeOf(body hcl.Body, steps cty.Path) hcl.Range {
	if len(steps) == 0 {
		return body.MissingItemRange()
	}
	step, ok := steps[0].(cty.GetAttrStep)
	if !ok {
		return body.MissingItemRange()
	}
	if attr := findAttribute(body, step.Name); attr != nil {
		return attr.Expr.Range()
	}
	key, rest := addrs.InstanceKey{}, steps[1:]
	if len(rest) > 0 {
		if index, ok := rest[0].(cty.IndexStep); ok {
			key, _ = addrs.KeyFromValue(index.Key)
			rest = rest[1:]
		}
	}
	if nested := nestedBody(body, step.Name, key); nested != nil {
		return rangeOf(nested, rest)
	}
	return body.MissingItemRange()
}

// nestedBody gives the content of the block with that key, or nil if it cannot be told from the others.
func nestedBody(body hcl.Body, name string, key addrs.InstanceKey) hcl.Body {
	header := hcl.BlockHeaderSchema{Type: name}
	label, labelled := key.AsString()
	if labelled {
		header.LabelNames = []string{"key"}
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{header, dynamicHeader()}})
	blocks := slices.DeleteFunc(content.Blocks, func(block *hcl.Block) bool {
		if block.Type == name {
			return labelled && block.Labels[0] != label
		}
		return block.Labels[0] != name
	})
	index, indexed := key.AsInt()
	switch {
	case len(blocks) == 1 && blocks[0].Type != name:
		content, _, _ := blocks[0].Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "content"}}})
		if len(content.Blocks) == 1 {
			return content.Blocks[0].Body
		}
	case len(blocks) == 1:
		return blocks[0].Body
	case indexed && index >= 0 && index < len(blocks) && len(blocks[:index+1].OfType(name)) == index+1:
		return blocks[index].Body
	}
	return nil
}
