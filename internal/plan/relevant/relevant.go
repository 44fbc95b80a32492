// Package relevant finds the attributes of resources that a plan's changes are computed from.
// Drift anywhere else cannot be why an object changes, and is not shown.
package relevant

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/tfproto"
)

// Attribute is a part of a resource, or of one of its instances.
type Attribute struct {
	Resource addrs.AbsResourceInstance
	// Path is a list of names and keys.
	Path *tree.Value
}

// Attributes follows references from each changed object and output, through values and other
// resources' arguments. It looks at each expression once in each module instance.
func Attributes(p *plan.Plan, cfg *config.Config, schemas plan.Schemas) []Attribute {
	f := newFinder(cfg, schemas)
	for _, c := range p.Changes {
		if len(c.Ops) > 0 {
			f.resource(c.Addr.Abs(), nil)
		}
	}
	for _, o := range p.Outputs {
		if o.Op != 0 {
			f.output(addrs.ModuleInstance{}, o.Name)
		}
	}
	partial := p.Selection().HasTargets() || p.Invokes()
	if !partial {
		f.unlistedChanges(p)
	}
	if partial || p.Mode == plan.Destroy {
		f.neededOutputs(p)
	}
	f.finish()
	var attributes []Attribute
	for _, key := range slices.Sorted(maps.Keys(f.found)) {
		attributes = append(attributes, f.found[key])
	}
	return attributes
}

type finder struct {
	config   *config.Config
	schemas  plan.Schemas
	decoders map[*tfproto.Block]*body.Decoder
	seen     map[visit]bool
	pending  []use
	found    map[string]Attribute
}

func newFinder(cfg *config.Config, schemas plan.Schemas) *finder {
	return &finder{
		config: cfg, schemas: schemas,
		decoders: map[*tfproto.Block]*body.Decoder{}, seen: map[visit]bool{}, found: map[string]Attribute{},
	}
}

// unlistedChanges starts from what Terraform counts as changed though no plan shows it:
// the outputs of called modules, which are never stored, unless they are null; and the data sources that a destroy drops.
func (f *finder) unlistedChanges(p *plan.Plan) {
	null := map[plan.ModuleOutput]bool{}
	for _, output := range p.NullOutputs {
		null[output] = true
	}
	for _, x := range p.Expansions {
		if x.Call == "" {
			continue
		}
		for _, key := range x.Keys {
			module := x.Module.Child(x.Call, key)
			called := f.config.Descendant(module.Module())
			if called == nil {
				break
			}
			for name := range called.Module.Outputs {
				if !null[plan.ModuleOutput{Module: module, Name: name}] {
					f.output(module, name)
				}
			}
		}
	}
	for addr, resource := range p.PriorState.Resources {
		if p.Mode == plan.Destroy && addr.Resource.Mode == addrs.Data && len(resource.Objects) > 0 {
			f.resource(addr, nil)
		}
	}
}

// neededOutputs starts from the outputs of called modules that a partial walk evaluates:
// those that the planned objects, or their providers, need.
func (f *finder) neededOutputs(p *plan.Plan) {
	needed := newFinder(f.config, f.schemas)
	providers := map[addrs.AbsProviderConfig]bool{}
	for _, c := range p.Changes {
		if !providers[c.Provider] {
			providers[c.Provider] = true
			needed.provider(c.Provider)
		}
		if p.Mode != plan.Destroy {
			needed.resource(c.Addr.Abs(), nil)
		}
	}
	needed.finish()
	for v := range needed.seen {
		if v.kind == eval.Call {
			f.output(v.module, v.name)
		}
	}
}

func (f *finder) provider(addr addrs.AbsProviderConfig) {
	c, schema := f.config.Descendant(addr.Module), f.schemas[addr.Provider]
	if c == nil || schema == nil {
		return
	}
	for local, block := range c.Module.Providers {
		if local.Alias == addr.Alias && c.Module.ProviderFor(local.LocalName) == addr.Provider {
			f.body(addrs.AbsResource{Module: addr.Module.Unkeyed()}, block.Body, schema.Config.Block, nil)
		}
	}
}

func (f *finder) finish() {
	for len(f.pending) > 0 {
		next := f.pending[len(f.pending)-1]
		f.pending = f.pending[:len(f.pending)-1]
		f.follow(next)
	}
}

// visit names something that has been looked into.
type visit struct {
	module   addrs.ModuleInstance
	kind     eval.Kind
	resource addrs.Resource
	name     string
}

// use is a traversal in a module instance, and in a resource if it is in one.
type use struct {
	in        addrs.AbsResource
	traversal hcl.Traversal
}

// enter gives the module to look into, or nil if there is none or the visit is not the first.
func (f *finder) enter(v visit) *config.Config {
	if f.seen[v] {
		return nil
	}
	f.seen[v] = true
	return f.config.Descendant(v.module.Module())
}

func (f *finder) queue(in addrs.AbsResource, traversals []hcl.Traversal) {
	for _, traversal := range traversals {
		f.pending = append(f.pending, use{in, traversal})
	}
}

func (f *finder) expression(module addrs.ModuleInstance, expr hcl.Expression) {
	if expr != nil {
		f.queue(addrs.AbsResource{Module: module}, expr.Variables())
	}
}

func (f *finder) follow(u use) {
	ref, diags := eval.ParseReference(u.traversal)
	if diags.HasErrors() {
		return
	}
	module := u.in.Module
	switch ref.Kind {
	case eval.Resource:
		target := addrs.AbsResource{Module: module, Resource: ref.Resource}
		_, schema := f.block(target)
		if schema == nil {
			return
		}
		attribute := Attribute{target.Instance(ref.Key), pathOf(ref.Rest, schema.Block)}
		f.found[attribute.Resource.String()+string(attribute.Path.JSON())] = attribute
		f.resource(target, attribute.Path)
	case eval.Call:
		f.output(module.Child(ref.Name, ref.Key), ref.Output)
	case eval.Local:
		if c := f.enter(visit{module: module, kind: ref.Kind, name: ref.Name}); c != nil && c.Module.Locals[ref.Name] != nil {
			f.expression(module, c.Module.Locals[ref.Name].Expr)
		}
	case eval.Variable:
		if c := f.enter(visit{module: module, kind: ref.Kind, name: ref.Name}); c != nil && c.Call != nil && c.Call.Arguments[ref.Name] != nil {
			f.expression(module.Parent(), c.Call.Arguments[ref.Name].Expr)
		}
	case eval.Count, eval.Each:
		if c := f.enter(visit{module: module, kind: eval.Each, resource: u.in.Resource}); c != nil && c.Module.Resources[u.in.Resource] != nil {
			block := c.Module.Resources[u.in.Resource]
			f.expression(module, block.Count)
			f.expression(module, block.ForEach)
		}
	}
}

// output looks into one output of a module, or with no name into all.
func (f *finder) output(module addrs.ModuleInstance, name string) {
	c := f.enter(visit{module: module, kind: eval.Call, name: name})
	switch {
	case c == nil:
	case name == "":
		for name := range c.Module.Outputs {
			f.output(module, name)
		}
	case c.Module.Outputs[name] != nil:
		f.expression(module, c.Module.Outputs[name].Expr)
	}
}
