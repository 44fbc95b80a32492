package config

import "github.com/hashicorp/hcl/v2"

// Deprecation is the deprecated argument of a variable or an output.
type Deprecation struct {
	IsDeprecated bool
	// Deprecated is the message, which may be empty.
	Deprecated   string
	DeprecatedAt hcl.Range
}

// deprecation reads the block's own argument: Terraform takes no notice of one in an override file.
func (d *decoder) deprecation(body hcl.Body) Deprecation {
	if merged, ok := body.(mergedBody); ok && d.module.Dialect == Terraform {
		return d.deprecation(merged.base)
	}
	content, _, _ := body.PartialContent(schema("deprecated"))
	attr := content.Attributes["deprecated"]
	if attr == nil {
		return Deprecation{}
	}
	return Deprecation{IsDeprecated: true, Deprecated: d.text(attr), DeprecatedAt: attr.Range}
}
