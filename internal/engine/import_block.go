package engine

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/tfproto"
)

// importsInto evaluates the import blocks that name a block, each of which must name one of its instances.
func (p *planner) importsInto(node *graph.Node, instances []*instance) (map[addrs.AbsResourceInstance]*importRequest, hcl.Diagnostics) {
	requests, diags := p.importRequests(node)
	if len(requests) == 0 {
		return nil, diags
	}
	declared := make(map[addrs.AbsResourceInstance]bool, len(instances))
	for _, i := range instances {
		declared[i.addr] = true
	}
	byAddr := make(map[addrs.AbsResourceInstance]*importRequest, len(requests))
	for _, request := range requests {
		switch other := byAddr[request.to]; {
		case other != nil:
			diags = append(diags,
				diag.ErrorAt(request.at, "Duplicate import configuration", "The block at %s already imports into %s.", other.at, request.to)...)
		case !declared[request.to]:
			diags = append(diags, diag.ErrorAt(request.at, "Configuration for import target does not exist",
				"The configuration has no instance %s. Check the keys against count and for_each.", request.to)...)
		}
		byAddr[request.to] = request
	}
	return byAddr, diags
}

func (p *planner) importRequests(node *graph.Node) ([]*importRequest, hcl.Diagnostics) {
	if adopt := p.request.adopt; adopt != nil && adopt.to.Config() == node.Addr() {
		return []*importRequest{adopt}, nil
	}
	if p.request.Mode != plan.Normal {
		return nil, nil
	}
	var requests []*importRequest
	var diags hcl.Diagnostics
	for _, block := range p.outline.Imports[node.Addr()] {
		scopes, more := importScopes(block.Config, p.root.Scope(block.References))
		diags = append(diags, more...)
		for _, scope := range scopes {
			request, more := evaluateImport(block.Config, p.outline.Resource(node.Addr()).Schema, scope)
			diags = append(diags, more...)
			if !more.HasErrors() {
				requests = append(requests, request)
			}
		}
	}
	return requests, diags
}

// validateImports evaluates the import blocks that name a block, as far as their values are known.
func (v *validator) validateImports(i *instance) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, block := range v.outline.Imports[i.addr.Config()] {
		scope := v.root.Scope(block.References)
		if block.Broken {
			continue
		}
		if forEach := block.Config.ForEach; forEach != nil {
			if collection, problems := forEach.Value(scope); problems.HasErrors() || collection.IsWhollyKnown() {
				_, problems = importScopes(block.Config, scope)
				diags = append(diags, problems...)
			}
		} else if id := block.Config.ID; id != nil {
			if value, problems := id.Value(scope); problems.HasErrors() || value.IsKnown() {
				_, problems = plainValue(id, cty.String, scope, "id")
				diags = append(diags, problems...)
			}
		} else if identity := block.Config.Identity; identity != nil && i.block.Schema.Identity != nil {
			if value, problems := identity.Value(scope); problems.HasErrors() || value.IsWhollyKnown() {
				_, problems = plainValue(identity, importableIdentity(i.block.Schema.Identity), scope, "identity")
				diags = append(diags, problems...)
			}
		}
	}
	return diags
}

// importScopes gives a scope for each element of an import's for_each, which may also be a list.
func importScopes(block *config.Import, scope *hcl.EvalContext) ([]*hcl.EvalContext, hcl.Diagnostics) {
	if block.ForEach == nil {
		return []*hcl.EvalContext{scope}, nil
	}
	collection, diags := block.ForEach.Value(scope)
	if diags.HasErrors() {
		return nil, diags
	}
	if collection.IsMarked() || collection.IsNull() || !collection.IsWhollyKnown() || !collection.CanIterateElements() {
		return nil, append(diags, diag.ErrorAt(block.ForEach.Range(), "Invalid for_each argument",
			"The for_each of an import must be a collection that is known while planning, and neither sensitive nor ephemeral.")...)
	}
	var scopes []*hcl.EvalContext
	for key, value := range collection.Elements() {
		child := scope.NewChild()
		child.Variables = map[string]cty.Value{"each": cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})}
		scopes = append(scopes, child)
	}
	return scopes, diags
}

func evaluateImport(block *config.Import, schema *tfproto.Schema, scope *hcl.EvalContext) (*importRequest, hcl.Diagnostics) {
	request := &importRequest{at: block.Range}
	keys := make([]addrs.InstanceKey, len(block.ToKeys))
	for n, expr := range block.ToKeys {
		if expr == nil {
			continue
		}
		value, diags := plainValue(expr, cty.DynamicPseudoType, scope, "instance key")
		if diags.HasErrors() {
			return nil, diags
		}
		var err error
		keys[n], err = addrs.KeyFromValue(value)
		if err != nil {
			return nil, diag.ErrorAt(expr.Range(), "Invalid import instance key", "This is not a key: %s.", err)
		}
	}
	for n, call := range block.To.Module.Calls() {
		request.to.Module = request.to.Module.Child(call, keys[n])
	}
	request.to.Resource, request.to.Key = block.To.Resource, keys[len(keys)-1]

	if block.ID != nil {
		id, diags := plainValue(block.ID, cty.String, scope, "id")
		if diags.HasErrors() {
			return nil, diags
		}
		request.ID = id.AsString()
		if request.ID == "" {
			return nil, diag.ErrorAt(block.ID.Range(), "Invalid import id", "The id is empty.")
		}
		return request, diags
	}
	if schema.Identity == nil {
		return nil, diag.ErrorAt(block.Identity.Range(), "Invalid import identity",
			"%s has no identity. Import it by its id.", block.To.Resource.Type)
	}
	var diags hcl.Diagnostics
	request.Identity, diags = plainValue(block.Identity, importableIdentity(schema.Identity), scope, "identity")
	return request, diags
}

// importableIdentity is an identity's type in which what an import need not give is optional.
func importableIdentity(identity *tfproto.Identity) cty.Type {
	var optional []string
	for name, attribute := range identity.Block.Attributes {
		if !attribute.Required {
			optional = append(optional, name)
		}
	}
	return cty.ObjectWithOptionalAttrs(identity.Type.AttributeTypes(), optional)
}

// plainValue evaluates a part of an import, which the plan shows.
func plainValue(expr hcl.Expression, want cty.Type, scope *hcl.EvalContext, what string) (cty.Value, hcl.Diagnostics) {
	value, diags := expr.Value(scope)
	if diags.HasErrors() {
		return value, diags
	}
	if marks.Ephemeral.In(value) || value.IsNull() || !value.IsWhollyKnown() || what == "instance key" && value.IsMarked() {
		return value, diag.ErrorAt(expr.Range(), "Invalid import "+what,
			"The %s must be known while planning, and cannot be null or secret.", what)
	}
	value, _ = value.UnmarkDeep()
	value, err := convert.Convert(value, want)
	if err != nil {
		return value, diag.ErrorAt(expr.Range(), "Invalid import "+what, "The %s is not suitable: %s.", what, err)
	}
	return value, diags
}
