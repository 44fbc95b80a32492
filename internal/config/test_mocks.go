package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
)

// TestProvider is a provider or mock_provider block of a test file.
type TestProvider struct {
	*Provider
	// Mock is nil for a real provider.
	Mock *Mock
}

// Mock is what a mock_provider block says, together with the files of its source.
type Mock struct {
	// DuringPlan says that values are there in the plan already. What is inside the block may say otherwise.
	DuringPlan bool
	// Defaults has the mock_resource and mock_data blocks. Their addresses have no name.
	Defaults  map[addrs.Resource]*Override
	Overrides Overrides

	source      string
	sourceRange hcl.Range
}

// Override is an override_resource, override_data, override_module, mock_resource or mock_data block.
type Override struct {
	// Values is the values, outputs or defaults argument, or nil.
	Values     hcl.Expression
	DuringPlan bool
	Range      hcl.Range
}

// Overrides are by their targets.
type Overrides map[addrs.Target]*Override

func (d *decoder) testProvider(file *TestFile, block *hcl.Block) {
	content, _ := d.partialContent(block.Body, schema("version"))
	if attr := content.Attributes["version"]; attr != nil {
		d.errorf(attr.NameRange, "Version constraint in a test file", "A provider's version is set in the required_providers of a module.")
		return
	}
	d.addTestProvider(file, block, nil)
}

// addTestProvider has the block decoded as one of a module would be.
func (d *decoder) addTestProvider(file *TestFile, block *hcl.Block, mock *Mock) {
	d.provider(block)
	for _, provider := range d.module.Providers {
		if file.Provider(provider.Addr) == nil {
			file.Providers = append(file.Providers, &TestProvider{Provider: provider, Mock: mock})
		}
	}
}

func (d *decoder) mockProvider(file *TestFile, block *hcl.Block) {
	content, rest := d.partialContent(block.Body, mockSchema("source override_during"))
	mock := d.mock(content, d.duringPlan(content, false))
	if attr := content.Attributes["source"]; attr != nil {
		mock.source, mock.sourceRange = d.text(attr), attr.Expr.Range()
	}
	d.content(rest, schema("alias for_each"))
	header := *block
	header.Body = rest
	d.addTestProvider(file, &header, mock)
}

func mockSchema(arguments string) *hcl.BodySchema {
	return schema(arguments, "mock_resource type", "mock_data type", "override_resource", "override_data")
}

func (d *decoder) mock(content *hcl.BodyContent, duringPlan bool) *Mock {
	mock := &Mock{DuringPlan: duringPlan, Defaults: map[addrs.Resource]*Override{}, Overrides: d.overrides(content, duringPlan)}
	modes := map[string]addrs.ResourceMode{"mock_resource": addrs.Managed, "mock_data": addrs.Data}
	for _, block := range content.Blocks {
		mode, isDefaults := modes[block.Type]
		if !isDefaults {
			continue
		}
		inner := d.content(block.Body, schema("defaults override_during"))
		defaults := &Override{Values: expression(inner, "defaults"), DuringPlan: d.duringPlan(inner, duringPlan), Range: block.DefRange}
		addOnce(&d.report, mock.Defaults, addrs.Resource{Mode: mode, Type: block.Labels[0]}, defaults)
	}
	return mock
}

func addOnce[K comparable](r *report, table map[K]*Override, key K, block *Override) {
	if first := table[key]; first != nil {
		r.errorf(block.Range, "Duplicate mock or override", "The block at %s is for the same thing. Remove one of them.", first.Range)
		return
	}
	table[key] = block
}

func (d *decoder) duringPlan(content *hcl.BodyContent, otherwise bool) bool {
	if attr := content.Attributes["override_during"]; attr != nil {
		return d.bareKeyword(attr, "apply", "plan") == "plan"
	}
	return otherwise
}

func (d *decoder) overrides(parent *hcl.BodyContent, duringPlan bool) Overrides {
	overrides := Overrides{}
	for _, block := range parent.Blocks {
		if !slices.Contains([]string{"override_resource", "override_data", "override_module"}, block.Type) {
			continue
		}
		values := "values"
		if block.Type == "override_module" {
			values = "outputs"
		}
		content := d.content(block.Body, schema("target! override_during "+values))
		override := &Override{Values: expression(content, values), DuringPlan: d.duringPlan(content, duringPlan), Range: block.DefRange}
		target, ok := d.target(content.Attributes["target"])
		if !ok {
			continue
		}
		if fitting := overrideBlockFor(target); fitting != block.Type {
			d.errorf(expression(content, "target").Range(), "Invalid override target",
				"%s cannot be the target of %s. override_resource takes a resource, override_data a data source, and override_module a module.",
				target, block.Type)
			continue
		}
		addOnce(&d.report, overrides, target, override)
	}
	return overrides
}

func overrideBlockFor(target addrs.Target) string {
	switch {
	case target.IsModule():
		return "override_module"
	case target.Resource.Mode == addrs.Managed:
		return "override_resource"
	case target.Resource.Mode == addrs.Data:
		return "override_data"
	}
	return ""
}
