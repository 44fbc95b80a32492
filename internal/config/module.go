package config

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
)

// Module is the files of one directory, with the override files merged in.
type Module struct {
	// Dir is the value of path.module: relative to the root module, with forward slashes.
	Dir     string
	Dialect Dialect
	// Registry is the dialect's: the host of providers whose source names none.
	Registry string
	// Files are the paths, from the root module, of the files that were read.
	Files []string
	// HasTofuFiles says that the directory has files that only OpenTofu reads.
	HasTofuFiles bool

	Variables map[string]*Variable
	Locals    map[string]*Local
	Outputs   map[string]*Output
	// Resources has the resource, data and ephemeral blocks, those inside check blocks too, and in a query the list blocks.
	Resources map[addrs.Resource]*Resource
	// Actions has the action blocks, whose addresses have that mode.
	Actions map[addrs.Resource]*Resource
	Calls   map[string]*ModuleCall
	Checks  map[string]*Check
	Moved   []*Moved
	Removed []*Removed
	Imports []*Import

	RequiredProviders map[string]*RequiredProvider
	Providers         map[addrs.LocalProviderConfig]*Provider
	ProviderMetas     map[addrs.Provider]*ProviderMeta
	Backend           *Backend
	// Encryption counts only in the root module, and lacks what TF_ENCRYPTION adds.
	Encryption *Encryption
}

// ProviderFor gives the provider that a local name stands for in this module.
func (m *Module) ProviderFor(localName string) addrs.Provider {
	if required := m.RequiredProviders[localName]; required != nil {
		return required.Provider
	}
	return addrs.ImpliedProvider(m.Registry, localName)
}

// AliasesOf lists the aliases that the module declares for a provider's local name, with a block or as passed to it.
func (m *Module) AliasesOf(localName string) []string {
	var aliases []string
	if required := m.RequiredProviders[localName]; required != nil {
		aliases = append(aliases, required.Aliases...)
	}
	for addr := range m.Providers {
		if addr.LocalName == localName && addr.Alias != "" {
			aliases = append(aliases, addr.Alias)
		}
	}
	return aliases
}

// Local is one local value.
type Local struct {
	Name  string
	Expr  hcl.Expression
	Range hcl.Range
}

func newModule(dir string, dialect Dialect) *Module {
	return &Module{
		Dir:               dir,
		Dialect:           dialect,
		Registry:          dialect.Registry(),
		Variables:         map[string]*Variable{},
		Locals:            map[string]*Local{},
		Outputs:           map[string]*Output{},
		Resources:         map[addrs.Resource]*Resource{},
		Actions:           map[addrs.Resource]*Resource{},
		Calls:             map[string]*ModuleCall{},
		Checks:            map[string]*Check{},
		RequiredProviders: map[string]*RequiredProvider{},
		Providers:         map[addrs.LocalProviderConfig]*Provider{},
		ProviderMetas:     map[addrs.Provider]*ProviderMeta{},
	}
}

// decodeModule makes a module of a directory's files, which are sorted by name.
func decodeModule(dir string, dialect Dialect, files []sourceFile) (*Module, hcl.Diagnostics) {
	d := &decoder{module: newModule(dir, dialect), files: files, imported: map[addrs.Target]hcl.Range{}}
	var blocks, overrides hcl.Blocks
	for _, file := range files {
		content := d.content(file.Body, schemaOfFile(file.name))
		if isOverrideFile(file.name) {
			overrides = append(overrides, content.Blocks...)
		} else {
			blocks = append(blocks, content.Blocks...)
		}
	}

	// A module for another version of Terraform may be wrong in any way, so only the cause is reported.
	if diags := checkRequiredVersion(blocks, overrides, dialect); diags.HasErrors() {
		return d.module, diags
	}
	d.settings(blocks.OfType("terraform"), overrides.OfType("terraform"))
	for _, block := range d.applyOverrides(blocks, overrides) {
		d.block(block)
	}
	for _, block := range overrides.OfType("locals") {
		d.overrideLocals(block)
	}
	d.settleImportProviders()
	d.checkProviderKeys()
	d.checkActionRefs()
	return d.module, d.diags
}

func fileSchema() *hcl.BodySchema {
	return schema("", "terraform", "required_providers", "provider name", "variable name", "locals", "output name",
		"module name", "resource type name", "data type name", "ephemeral type name", "action type name",
		"moved", "removed", "import", "check name")
}

func (d *decoder) block(block *hcl.Block) {
	switch block.Type {
	case "provider":
		d.provider(block)
	case "variable":
		d.variable(block)
	case "locals":
		d.locals(block)
	case "output":
		d.output(block)
	case "module":
		d.call(block)
	case "resource":
		d.resource(addrs.Managed, block)
	case "data":
		d.resource(addrs.Data, block)
	case "ephemeral":
		d.resource(addrs.Ephemeral, block)
	case "moved":
		d.moved(block)
	case "removed":
		d.removed(block)
	case "import":
		d.importBlock(block)
	case "check":
		d.check(block)
	case "action":
		d.action(block)
	case "list":
		d.listBlock(block)
	case "required_providers":
		d.errorf(block.DefRange, "Misplaced required_providers block", "This block belongs inside a terraform block.")
	}
}

func (d *decoder) locals(block *hcl.Block) {
	for _, attr := range d.attributes(block.Body) {
		d.checkName("local value", attr.Name, attr.NameRange)
		if first := d.module.Locals[attr.Name]; first != nil {
			d.duplicate("local value", attr.Name, first.Range, attr.NameRange)
			continue
		}
		d.module.Locals[attr.Name] = &Local{Name: attr.Name, Expr: attr.Expr, Range: attr.Range}
	}
}
