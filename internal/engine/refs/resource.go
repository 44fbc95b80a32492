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

// Resource is a resource, data, ephemeral, action or list block. Its references are those of all its
// parts but the provisioners and the action triggers, which have their own.
type Resource struct {
	Block
	Config *config.Resource
	// Schema and Decoder are nil if the provider has no such type. The block is then broken.
	Schema         *tfproto.Schema
	Decoder        *body.Decoder
	Provisioners   []*Provisioner
	Triggers       []Trigger
	ActionTriggers []*ActionTrigger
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

func (f *finder) resource(site eval.Site, block *config.Resource) *Resource {
	r := &Resource{Config: block, Schema: site.Schema(block)}
	site.Check = block.Check
	f.expressions(&r.Block, site, block.Count, block.ForEach, block.Enabled, block.IncludeResource, block.Limit)
	f.dependsOn(&r.Block, site, block.DependsOn)

	site.Repeats = block.KeyKind()
	f.expressions(&r.Block, site, block.ProviderKey)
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
	for _, expr := range block.ReplaceTriggeredBy {
		r.References = append(r.References, triggerReferences(site.Config.Module, block.Addr, expr)...)
		r.Triggers = append(r.Triggers, triggerOf(expr))
	}
	r.ActionTriggers = actionTriggers(site, block)

	site.Self = block
	f.conditions(&r.Block, site, block.Postconditions)
	r.Provisioners = f.provisioners(site, block.Connection, block.Provisioners)
	r.Broken = r.Broken || slices.ContainsFunc(r.Provisioners, func(p *Provisioner) bool { return p.Broken })
	return r
}

func (f *finder) unknownType(block *config.Resource) hcl.Diagnostics {
	what := map[addrs.ResourceMode]string{
		addrs.Managed: "resource type", addrs.Data: "data source", addrs.Ephemeral: "ephemeral resource",
		addrs.Action: "action type", addrs.List: "list resource",
	}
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

// triggerReferences gives the resources that an entry of replace_triggered_by waits for. What is wrong with
// it is left to the plan, as a block with no instances may have such an entry.
func triggerReferences(module *config.Module, own addrs.Resource, expr hcl.Expression) []eval.Reference {
	var references []eval.Reference
	for _, traversal := range expr.Variables() {
		ref, diags := eval.ParseReference(traversal)
		if !diags.HasErrors() && ref.Kind == eval.Resource && ref.Resource != own && module.Resources[ref.Resource] != nil {
			references = append(references, ref)
		}
	}
	return references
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
