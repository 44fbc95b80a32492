package config

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

func isOverrideFile(name string) bool {
	base, _, _ := splitExtension(path.Base(name))
	return base == "override" || strings.HasSuffix(base, "_override")
}

// applyOverrides merges each block of the override files into the block of the same type and name.
func (d *decoder) applyOverrides(blocks, overrides hcl.Blocks) hcl.Blocks {
	if len(overrides) == 0 {
		return blocks
	}
	index := make(map[string]int, len(blocks))
	for i, block := range blocks {
		index[blockIdentity(block)] = i
	}
	for _, override := range overrides {
		identity := blockIdentity(override)
		i, found := index[identity]
		switch {
		case override.Type == "terraform" || override.Type == "locals":
		case override.Type == "removed":
			d.warnf(override.DefRange, "Override has no effect", "As in Terraform, a removed block in an override file is not carried out.")
		case override.Type == "moved" || override.Type == "import" || override.Type == "check":
			d.errorf(override.DefRange, "Cannot override "+override.Type+" blocks", "Move this block to a file that is no override file.")
		case found:
			d.checkOverride(override.Body, override.Type)
			merged := *blocks[i]
			merged.Body = mergedBody{merged.Body, override.Body}
			blocks[i] = &merged
		case override.Type == "provider" && providerAlias(override) == "":
			// A provider's default configuration exists without a block.
			index[identity], blocks = len(blocks), append(blocks, override)
		default:
			d.errorf(override.DefRange, "Nothing to override",
				"An override file can only change a block of another file, and no other file has %s.", identity)
		}
	}
	return blocks
}

func blockIdentity(block *hcl.Block) string {
	identity := block.Type + " " + strings.Join(block.Labels, ".")
	if alias := providerAlias(block); alias != "" {
		identity += "." + alias
	}
	return identity
}

func providerAlias(block *hcl.Block) string {
	if block.Type != "provider" {
		return ""
	}
	content, _, _ := block.Body.PartialContent(schema("alias"))
	return literalText(expression(content, "alias"))
}

// checkOverride refuses the parts of a block that cannot be overridden.
func (d *decoder) checkOverride(body hcl.Body, blockType string) {
	var fixed *hcl.BodySchema
	switch blockType {
	case "variable":
		fixed = schema("", "validation")
	case "output", "lifecycle":
		fixed = schema("depends_on", "precondition", "postcondition")
	default:
		fixed = schema("depends_on", "lifecycle")
	}
	content, _, _ := body.PartialContent(fixed)
	if attr := content.Attributes["depends_on"]; len(d.list(attr)) > 0 {
		d.errorf(attr.Range, "Unsupported override", "An override file cannot change depends_on.")
	}
	for _, block := range content.Blocks {
		if block.Type == "lifecycle" {
			d.checkOverride(block.Body, block.Type)
		} else {
			d.errorf(block.DefRange, "Unsupported override", "An override file cannot have %s blocks.", block.Type)
		}
	}
}

func (d *decoder) overrideLocals(block *hcl.Block) {
	for _, attr := range d.attributes(block.Body) {
		if d.module.Locals[attr.Name] == nil {
			d.errorf(attr.NameRange, "Nothing to override",
				"An override file can only change a local value of another file, and no other file has %q.", attr.Name)
			continue
		}
		d.module.Locals[attr.Name] = &Local{Name: attr.Name, Expr: attr.Expr, Range: attr.Range}
	}
}

// mergedBody is a body with an override: its arguments replace those of the same name,
// and its blocks all those of the same type. Only lifecycle blocks add up.
type mergedBody struct {
	base, override hcl.Body
}

func (b mergedBody) Content(s *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	relaxed := withoutRequired(s)
	base, diags := b.base.Content(relaxed)
	override, more := b.override.Content(relaxed)
	content, missing := mergeContent(s, base, override)
	return content, slices.Concat(diags, more, missing)
}

func (b mergedBody) PartialContent(s *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	relaxed := withoutRequired(s)
	base, baseRest, diags := b.base.PartialContent(relaxed)
	override, overrideRest, more := b.override.PartialContent(relaxed)
	content, missing := mergeContent(s, base, override)
	return content, mergedBody{baseRest, overrideRest}, slices.Concat(diags, more, missing)
}

func (b mergedBody) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	base, diags := b.base.JustAttributes()
	override, more := b.override.JustAttributes()
	attrs := hcl.Attributes{}
	maps.Copy(attrs, base)
	maps.Copy(attrs, override)
	return attrs, append(diags, more...)
}

func (b mergedBody) MissingItemRange() hcl.Range { return b.base.MissingItemRange() }

func withoutRequired(s *hcl.BodySchema) *hcl.BodySchema {
	relaxed := &hcl.BodySchema{Attributes: slices.Clone(s.Attributes), Blocks: s.Blocks}
	for i := range relaxed.Attributes {
		relaxed.Attributes[i].Required = false
	}
	return relaxed
}

func mergeContent(s *hcl.BodySchema, base, override *hcl.BodyContent) (*hcl.BodyContent, hcl.Diagnostics) {
	merged := &hcl.BodyContent{Attributes: hcl.Attributes{}, MissingItemRange: base.MissingItemRange}
	maps.Copy(merged.Attributes, base.Attributes)
	maps.Copy(merged.Attributes, override.Attributes)

	for _, block := range base.Blocks {
		replaced := slices.ContainsFunc(override.Blocks, func(other *hcl.Block) bool { return generatedType(other) == generatedType(block) })
		if !replaced || block.Type == "lifecycle" {
			merged.Blocks = append(merged.Blocks, block)
		}
	}
	merged.Blocks = append(merged.Blocks, override.Blocks...)

	var r report
	for _, attr := range s.Attributes {
		if attr.Required && merged.Attributes[attr.Name] == nil {
			r.errorf(base.MissingItemRange, "Missing required argument",
				"The argument %q is required, and neither the block nor its override sets it.", attr.Name)
		}
	}
	return merged, r.diags
}

// generatedType is the type of the blocks that a block stands for, which differs for a dynamic block.
func generatedType(block *hcl.Block) string {
	if block.Type == "dynamic" && len(block.Labels) > 0 {
		return block.Labels[0]
	}
	return block.Type
}
