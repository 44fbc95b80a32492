package config

import (
	"cmp"
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/compat"
)

// Backend is a backend block.
type Backend struct {
	Type  string
	Body  hcl.Body
	Range hcl.Range
	// Dialect is the directory's.
	Dialect Dialect
	// Early evaluates the arguments. Only LoadBackend sets it.
	Early *Early
}

// settings decodes the terraform blocks. It comes first, because it says what local provider names mean.
func (d *decoder) settings(blocks, overrides hcl.Blocks) {
	base, override := d.settingsContent(blocks), d.settingsContent(overrides)
	if block := d.single(base, "required_providers"); block != nil {
		d.requiredProviders(block)
	}
	for _, block := range override.Blocks.OfType("required_providers") {
		d.requiredProviders(block)
	}
	d.checkRequiredTwice()
	for _, block := range base.Blocks.OfType("provider_meta") {
		d.providerMeta(block)
	}
	d.module.Encryption = d.mergedEncryption(base, override)

	if storage := d.storage(base, override); storage != nil {
		d.module.Backend = &Backend{Type: backendType(storage), Body: storage.Body, Range: storage.DefRange, Dialect: d.module.Dialect}
	}
}

// storage gives the backend or cloud block that counts, or nil.
func (d *decoder) storage(base, override *hcl.BodyContent) *hcl.Block {
	cloud, backend := d.single(base, Cloud), d.single(base, "backend")
	if cloud != nil && backend != nil {
		d.errorf(cloud.DefRange, "Both a backend and a cloud block", "The state can be in only one place. Remove one of the two.")
	}
	storage := cmp.Or(cloud, backend)
	for _, block := range override.Blocks {
		if block.Type == "backend" || block.Type == "cloud" {
			storage = block
		}
	}
	if storage != nil && storage.Type != Cloud && backendType(storage) == Cloud {
		d.errorf(storage.DefRange, "Unsupported backend", "There is no backend of that name. Write a cloud block in its place.")
	}
	return storage
}

// settingsContent checks the arguments of terraform blocks, and gives all of their nested blocks.
func (d *decoder) settingsContent(blocks hcl.Blocks) *hcl.BodyContent {
	all := &hcl.BodyContent{}
	for _, block := range blocks {
		content := d.content(block.Body, schema("required_version experiments language",
			"backend type", "cloud", "required_providers", "provider_meta provider", "encryption"))
		all.Blocks = append(all.Blocks, content.Blocks...)
		d.keyword(content.Attributes["language"], "TF2021")
		for _, experiment := range d.list(content.Attributes["experiments"]) {
			d.unsupported(experiment.Range(), "language experiments", "Remove the experiments argument: no release of Terraform 1.15 accepts it.")
		}
	}
	return all
}

func checkRequiredVersion(blocks, overrides hcl.Blocks, dialect Dialect) hcl.Diagnostics {
	attrs := requiredVersions(blocks)
	if replaced := requiredVersions(overrides); len(replaced) > 0 {
		last := replaced[len(replaced)-1].Range.Filename
		attrs = slices.DeleteFunc(replaced, func(attr *hcl.Attribute) bool { return attr.Range.Filename != last })
	}
	var d decoder
	for _, attr := range attrs {
		text, ok := d.literal(attr, cty.String)
		if !ok || d.versionConstraint(text.AsString(), attr.Expr.Range()) == "" {
			continue
		}
		constraints := version.MustConstraints(version.NewConstraint(text.AsString()))
		allows := func(release string) bool { return constraints.Check(version.Must(version.NewVersion(release))) }
		switch {
		case slices.ContainsFunc(constraints, (*version.Constraint).Prerelease):
			d.errorf(attr.Range, "Invalid required_version constraint", "A constraint on the version of Terraform cannot name a prerelease.")
		case allows(compat.TerraformVersion), dialect == OpenTofu && allows(compat.OpenTofuVersion):
		case dialect == OpenTofu:
			d.errorf(attr.Range, "Unsupported OpenTofu version",
				"This module requires OpenTofu %s, and tfhost stands in for %s. Change the constraint if the module works with that version.",
				constraints, compat.OpenTofuVersion)
		default:
			hint := ""
			if allows(compat.OpenTofuVersion) {
				hint = ` If it is OpenTofu that is meant, write dialect = "opentofu" in tfhost.hcl.`
			}
			d.errorf(attr.Range, "Unsupported Terraform version",
				"This module requires Terraform %s, and tfhost stands in for %s. Change the constraint if the module works with that version.%s",
				constraints, compat.TerraformVersion, hint)
		}
	}
	return d.diags
}

func requiredVersions(blocks hcl.Blocks) []*hcl.Attribute {
	var attrs []*hcl.Attribute
	for _, block := range blocks.OfType("terraform") {
		content, _, _ := block.Body.PartialContent(schema("required_version"))
		if attr := content.Attributes["required_version"]; attr != nil {
			attrs = append(attrs, attr)
		}
	}
	return attrs
}
