package refs

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/tfproto"
)

// Resource is a resource, data or ephemeral block. Its references are those of all its
// parts but the provisioners, which have their own.
type Resource struct {
	Block
	Config *config.Resource
	// Schema and Decoder are nil if the provider has no such type. The block is then broken.
	Schema       *tfproto.Schema
	Decoder      *body.Decoder
	Provisioners []*Provisioner
	Triggers     []Trigger
}

// Provisioner is a provisioner block with the connection blocks that apply to it.
type Provisioner struct {
	Block
	Config  *config.Provisioner
	Type    builtin.ProvisionerType
	Decoder *body.Decoder
	// Connections are the resource's and then the provisioner's own, where they exist.
	Connections       []hcl.Body
	ConnectionDecoder *body.Decoder
}

// Trigger is one entry of replace_triggered_by.
type Trigger struct {
	// Head is the traversal that the entry starts with, and Tail the steps after it.
	Head hcl.Traversal
	Tail []TriggerStep
	At   hcl.Range
}

// TriggerStep is an index that is to be evaluated, or else literal steps.
type TriggerStep struct {
	Index   hcl.Expression
	Literal hcl.Traversal
}

// Removed is a removed block.
type Removed struct {
	Config       *config.Removed
	Provisioners []*Provisioner
}

func (f *finder) resource(site eval.Site, block *config.Resource) *Resource {
	r := &Resource{Config: block, Schema: site.Schema(block)}
	site.Check = block.Check
	f.expressions(&r.Block, site, block.Count, block.ForEach)
	f.dependsOn(&r.Block, site, block.DependsOn)

	site.Repeats = block.KeyKind()
	if r.Schema == nil {
		f.report(&r.Block, f.unknownType(block))
	} else {
		r.Decoder = f.decoder(r.Schema.Block)
	}
	if r.Decoder != nil && block.Body != nil {
		f.traversals(&r.Block, site, r.Decoder.Traversals(block.Body))
		f.checkIgnoreChanges(r)
	}
	f.conditions(&r.Block, site, block.Preconditions)
	// As in Terraform, an attribute that a trigger names need not exist.
	triggerSite := site
	triggerSite.Schema = func(*config.Resource) *tfproto.Schema { return nil }
	for _, expr := range block.ReplaceTriggeredBy {
		f.expressions(&r.Block, triggerSite, expr)
		r.Triggers = append(r.Triggers, triggerOf(expr))
	}

	site.Self = block
	f.conditions(&r.Block, site, block.Postconditions)
	r.Provisioners = f.provisioners(site, block.Connection, block.Provisioners)
	r.Broken = r.Broken || slices.ContainsFunc(r.Provisioners, func(p *Provisioner) bool { return p.Broken })
	return r
}

func (f *finder) unknownType(block *config.Resource) hcl.Diagnostics {
	what := map[addrs.ResourceMode]string{addrs.Managed: "resource type", addrs.Data: "data source", addrs.Ephemeral: "ephemeral resource"}
	addr, hint := block.Addr, ""
	if schema := f.Schemas[block.Provider]; schema != nil {
		hint = diag.DidYouMean(addr.Type, schema.Types(addr.Mode))
		for _, mode := range []addrs.ResourceMode{addrs.Ephemeral, addrs.Data, addrs.Managed} {
			if schema.Resource(mode, addr.Type) != nil {
				hint = " It has that name as a " + what[mode] + ", which another kind of block declares."
			}
		}
	}
	return diag.ErrorAt(block.TypeRange, "Invalid "+what[addr.Mode], "The provider %s does not support the %s %q.%s",
		block.Provider.ForDisplay(), what[addr.Mode], addr.Type, hint)
}

func (f *finder) checkIgnoreChanges(r *Resource) {
	for _, traversal := range r.Config.IgnoreChanges {
		diags := body.CheckTraversal(r.Schema.Block, traversal)
		if diags.HasErrors() {
			f.report(&r.Block, diags)
			continue
		}
		if first, ok := traversal[0].(hcl.TraverseAttr); ok {
			if attribute := r.Schema.Block.Attributes[first.Name]; attribute != nil && attribute.Computed && !attribute.Optional {
				f.report(&r.Block, diag.WarningAt(traversal.SourceRange(), "Redundant ignore_changes element",
					"The provider alone decides %q, so there is no configured value to ignore.", first.Name))
			}
		}
	}
}

// triggerOf takes apart an expression that the loader has found to be a reference with indexes.
func triggerOf(expr hcl.Expression) Trigger {
	trigger := Trigger{At: expr.Range()}
	for {
		switch e := expr.(type) {
		case *hclsyntax.IndexExpr:
			trigger.Tail, expr = slices.Insert(trigger.Tail, 0, TriggerStep{Index: e.Key}), e.Collection
		case *hclsyntax.RelativeTraversalExpr:
			trigger.Tail, expr = slices.Insert(trigger.Tail, 0, TriggerStep{Literal: e.Traversal}), e.Source
		default:
			trigger.Head, _ = hcl.AbsTraversalForExpr(expr)
			return trigger
		}
	}
}

func (f *finder) provisioners(site eval.Site, connection hcl.Body, blocks []*config.Provisioner) []*Provisioner {
	var provisioners []*Provisioner
	for _, block := range blocks {
		p := &Provisioner{Config: block, ConnectionDecoder: body.NewDecoder(builtin.ConnectionSchema())}
		provisioners = append(provisioners, p)
		var known bool
		p.Type, known = builtin.Provisioner(block.Type)
		if !known {
			f.report(&p.Block, diag.ErrorAt(block.Range, "Unknown provisioner", "There is no provisioner %q. tfhost has %s.",
				block.Type, strings.Join(builtin.ProvisionerNames(), ", ")))
			continue
		}
		p.Decoder = f.decoder(p.Type.Schema)
		f.traversals(&p.Block, site, p.Decoder.Traversals(block.Body))
		for _, connection := range []hcl.Body{connection, block.Connection} {
			if connection != nil {
				p.Connections = append(p.Connections, connection)
				f.traversals(&p.Block, site, p.ConnectionDecoder.Traversals(connection))
			}
		}
	}
	return provisioners
}

func (f *finder) removed(site eval.Site, block *config.Removed) *Removed {
	if module := site.Config.Descendant(block.From.Module.Module()); module != nil && !f.ValidateOnly {
		if block.From.IsModule() || module.Module.Resources[block.From.Resource] != nil {
			f.diags = append(f.diags, diag.ErrorAt(block.Range, "Removed object still exists",
				"This block says that %s has been removed, but the configuration still declares it.", block.From)...)
		}
	}
	// The block that had the count or for_each is gone, so either may be meant.
	site.Self, site.AnyRepetition = &config.Resource{}, true
	return &Removed{Config: block, Provisioners: f.provisioners(site, block.Connection, block.Provisioners)}
}

// RemovedBlock gives the removed block that speaks of a resource, or nil. One that forgets comes first, then the most specific.
func (o *Outline) RemovedBlock(addr addrs.ConfigResource) (*Removed, addrs.Module) {
	var found *Removed
	var in addrs.Module
	for path := addr.Module; ; path = path.Parent() {
		if module := o.modules[path]; module != nil {
			relative := addrs.ConfigResource{Module: addrs.NewModule(addr.Module.Calls()[len(path.Calls()):]...), Resource: addr.Resource}
			for _, removed := range module.Removed {
				if removed.Config.From.Touches(relative) && (found == nil || outranks(removed.Config, found.Config)) {
					found, in = removed, path
				}
			}
		}
		if path.IsRoot() {
			return found, in
		}
	}
}

func outranks(a, b *config.Removed) bool {
	if a.Destroy != b.Destroy {
		return !a.Destroy
	}
	return b.From.IsModule() && !a.From.IsModule()
}
