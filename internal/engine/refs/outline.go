// Package refs finds what each block of a configuration refers to, once for each
// module directory, and describes the configuration as the graph package takes it.
package refs

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/tfproto"
)

// Outline is a configuration with its references. It is never changed.
type Outline struct {
	// Graph lists the modules for the graph builders.
	Graph   []graph.Module
	modules map[addrs.Module]*Module
	dialect config.Dialect
	// Imports are the root module's import blocks, by the block that they name.
	Imports map[addrs.ConfigResource][]*Import
}

// Module is the outline of one module directory.
type Module struct {
	// The references of a variable are those of its validation rules.
	Variables, Locals, Outputs, Checks map[string]*Block
	Calls                              map[string]*Call
	Resources, Actions                 map[addrs.Resource]*Resource
	Providers                          map[graph.ProviderName]*Provider
	Removed                            []*Removed
	// removedAt has the positions in Removed by what is removed: a resource, or a module with no resource.
	removedAt map[addrs.ConfigResource][]int

	described graph.Module
}

// Block is the references of one block.
type Block struct {
	References []eval.Reference
	// DependsOn are waited for, and not evaluated.
	DependsOn []eval.Reference
	// Broken says that a reference is wrong, which has been reported. The block cannot be evaluated.
	Broken bool
}

// Call is a module block. Its own references are those of count, for_each, enabled and the keys of its providers.
type Call struct {
	Block
	Arguments map[string]*Argument
}

// Argument is what a module block gives one variable.
type Argument struct {
	Block
	Expr hcl.Expression
}

// Provider is a provider block.
type Provider struct {
	Block
	Config *config.Provider
}

// Options are what an outline is made from.
type Options struct {
	Config *config.Config
	// Schemas has every provider that a resource uses. The blocks of other providers are not looked into.
	Schemas map[addrs.Provider]*tfproto.ProviderSchema
	// Generate accepts an import that names no block, and gives it one with no body.
	Generate bool
}

// New reports every reference that is wrong. The outline is whole even then.
func New(options Options) (*Outline, hcl.Diagnostics) {
	o := &Outline{modules: map[addrs.Module]*Module{}, dialect: options.Config.Dialect()}
	f := &finder{Options: options, decoders: map[*tfproto.Block]*body.Decoder{}, warned: warnedOfDeprecations(options.Config)}
	shared := map[*config.Module]*Module{}
	for c := range options.Config.All() {
		module := shared[c.Module]
		if module == nil {
			module = f.module(c)
			if c.Parent == nil {
				o.Imports = f.imports(module)
			}
			module.described = describe(c.Module, module)
			shared[c.Module] = module
		}
		o.modules[c.Path] = module
		o.Graph = append(o.Graph, o.describeAt(c))
	}
	return o, f.diags
}

// Module gives the outline of the module at a path, or nil.
func (o *Outline) Module(path addrs.Module) *Module { return o.modules[path] }

// Resource gives the outline of a block, or nil.
func (o *Outline) Resource(addr addrs.ConfigResource) *Resource {
	switch module := o.modules[addr.Module]; {
	case module == nil:
		return nil
	case addr.Resource.Mode == addrs.Action:
		return module.Actions[addr.Resource]
	default:
		return module.Resources[addr.Resource]
	}
}

type finder struct {
	Options
	decoders map[*tfproto.Block]*body.Decoder
	warned   map[*config.Module]bool
	diags    hcl.Diagnostics
}

// warnedOfDeprecations gives the modules that some call reaches without ignore_nested_deprecations on the way.
func warnedOfDeprecations(root *config.Config) map[*config.Module]bool {
	warned := map[*config.Module]bool{}
	var visit func(*config.Config)
	visit = func(c *config.Config) {
		warned[c.Module] = true
		for _, child := range c.Children {
			if !child.Call.IgnoreNestedDeprecations {
				visit(child)
			}
		}
	}
	visit(root)
	return warned
}

func (f *finder) report(block *Block, diags hcl.Diagnostics) {
	f.diags = append(f.diags, diags...)
	block.Broken = block.Broken || diags.HasErrors()
}

func (f *finder) decoder(block *tfproto.Block) *body.Decoder {
	if f.decoders[block] == nil {
		f.decoders[block] = body.NewDecoder(block)
	}
	return f.decoders[block]
}

func (f *finder) site(c *config.Config) eval.Site {
	return eval.Site{Config: c, AllowsDeprecated: !f.warned[c.Module], Schema: func(r *config.Resource) *tfproto.Schema {
		if schema := f.Schemas[r.Provider]; schema != nil {
			return schema.Resource(r.Addr.Mode, r.Addr.Type)
		}
		return nil
	}}
}

func (f *finder) traversals(block *Block, site eval.Site, traversals []hcl.Traversal) {
	references, diags := site.References(traversals)
	block.References = append(block.References, references...)
	f.report(block, diags)
}

func (f *finder) expressions(block *Block, site eval.Site, exprs ...hcl.Expression) {
	for _, expr := range exprs {
		if expr != nil {
			f.traversals(block, site, expr.Variables())
		}
	}
}

func (f *finder) conditions(block *Block, site eval.Site, conditions []*config.Condition) {
	for _, condition := range conditions {
		f.expressions(block, site, condition.Condition, condition.Message)
	}
}

func (f *finder) dependsOn(block *Block, site eval.Site, traversals []hcl.Traversal) {
	site.AllowsDeprecated = true
	references, diags := site.References(traversals)
	for _, ref := range references {
		if len(ref.Rest) > 0 && ref.Kind != eval.Call {
			diags = append(diags, diag.ErrorAt(ref.Range, "Invalid depends_on reference",
				"depends_on names a whole object, such as a resource or a module, not one of its attributes.")...)
		}
	}
	block.DependsOn = references
	f.report(block, diags)
}

func (f *finder) module(c *config.Config) *Module {
	m := &Module{
		Variables: map[string]*Block{}, Locals: map[string]*Block{}, Outputs: map[string]*Block{}, Checks: map[string]*Block{},
		Calls: map[string]*Call{}, Resources: map[addrs.Resource]*Resource{}, Providers: map[graph.ProviderName]*Provider{},
		Actions: map[addrs.Resource]*Resource{},
	}
	site := f.site(c)
	for name, variable := range c.Module.Variables {
		m.Variables[name] = &Block{}
		f.conditions(m.Variables[name], site, variable.Validations)
	}
	for name, local := range c.Module.Locals {
		m.Locals[name] = &Block{}
		f.expressions(m.Locals[name], site, local.Expr)
	}
	for name, output := range c.Module.Outputs {
		block, site := &Block{}, site
		site.AllowsDeprecated = site.AllowsDeprecated || output.IsDeprecated
		f.expressions(block, site, output.Expr)
		f.conditions(block, site, output.Preconditions)
		f.dependsOn(block, site, output.DependsOn)
		m.Outputs[name] = block
	}
	for name, check := range c.Module.Checks {
		block, site := &Block{}, site
		site.Check = name
		f.conditions(block, site, check.Asserts)
		if check.Data != nil {
			block.DependsOn = []eval.Reference{{Kind: eval.Resource, Resource: check.Data.Addr, Range: check.Range}}
		}
		m.Checks[name] = block
	}
	for name, call := range c.Module.Calls {
		m.Calls[name] = f.call(site, call)
	}
	for addr, resource := range c.Module.Resources {
		m.Resources[addr] = f.resource(site, resource)
	}
	for addr, action := range c.Module.Actions {
		m.Actions[addr] = f.resource(site, action)
	}
	for addr, block := range c.Module.Providers {
		provider, site := &Provider{Config: block}, site
		name := providerName(c.Module, addr)
		if block.ForEach != nil {
			f.expressions(&provider.Block, site, block.ForEach)
			site.Repeats = addrs.KindString
		}
		if schema := f.Schemas[name.Provider]; schema != nil {
			f.traversals(&provider.Block, site, f.decoder(schema.Config.Block).Traversals(block.Body))
		}
		m.Providers[name] = provider
	}
	for _, removed := range c.Module.Removed {
		m.addRemoved(f.removed(site, removed))
	}
	return m
}

func (f *finder) call(site eval.Site, block *config.ModuleCall) *Call {
	call := &Call{Arguments: make(map[string]*Argument, len(block.Arguments))}
	f.expressions(&call.Block, site, block.Count, block.ForEach, block.Enabled)
	f.dependsOn(&call.Block, site, block.DependsOn)
	site.Repeats = block.KeyKind()
	for _, passed := range block.Providers {
		f.expressions(&call.Block, site, passed.Key)
	}
	for _, name := range slices.Sorted(maps.Keys(block.Arguments)) {
		argument := &Argument{Expr: block.Arguments[name].Expr}
		f.expressions(&argument.Block, site, argument.Expr)
		call.Arguments[name] = argument
	}
	return call
}

func providerName(module *config.Module, local addrs.LocalProviderConfig) graph.ProviderName {
	return graph.ProviderName{Provider: module.ProviderFor(local.LocalName), Alias: local.Alias}
}
