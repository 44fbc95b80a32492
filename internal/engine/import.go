package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/mock"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/generate"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// importRequest asks for an existing object to be adopted.
type importRequest struct {
	plan.Import
	to      addrs.AbsResourceInstance
	secrets plan.Secrets
	// at is zero for the import command.
	at hcl.Range
}

// Import adopts one existing object at once, and gives the state with it.
func (e *Engine) Import(
	ctx context.Context, state *statefile.State, variables map[string]cty.Value, addr addrs.AbsResourceInstance, id string,
) (*statefile.State, hcl.Diagnostics) {
	switch {
	case addr.Resource.Mode != addrs.Managed:
		return nil, diag.Errorf("Invalid import address", "%s is not a managed resource, so nothing can be imported into it.", addr)
	case e.Config.Resource(addr.Config()) == nil:
		return nil, diag.Errorf("Import target does not exist",
			"The configuration has no resource block for %s. Write one first; it may be empty for now.", addr)
	case state.Object(addr, "") != nil:
		return nil, diag.Errorf("Resource already managed",
			"The state already has an object at %s. To import another there, first forget it with `tfhost state rm`.", addr)
	}
	planned, _, diags := e.Plan(ctx, PlanRequest{
		Mode: plan.RefreshOnly, SkipRefresh: true, State: state, Variables: variables,
		adopt: &importRequest{Import: plan.Import{ID: id}, to: addr},
	})
	if diags.HasErrors() {
		return nil, diags
	}
	// As in Terraform, the state keeps no results of checks, and no outputs that have left the configuration.
	planned.PriorState.Checks = nil
	maps.DeleteFunc(planned.PriorState.Outputs, func(name string, _ statefile.Output) bool { return e.Config.Module.Outputs[name] == nil })
	return planned.PriorState, diags
}

// hideAbsent makes a block with count or for_each wholly unknown to the import command until it has an object, as Terraform does.
func (p *planner) hideAbsent(instances []*instance) []*instance {
	return slices.DeleteFunc(instances, func(i *instance) bool {
		if i.iteration.Kind == addrs.KindNone || i.addr.Abs() == p.request.adopt.to.Abs() || p.previous.Resources[i.addr.Abs()] != nil {
			return false
		}
		i.module.DeclareResource(i.addr.Resource, addrs.KindNone, cty.DynamicPseudoType)
		return true
	})
}

// importObject has the provider find an object, and reads it.
func (p *planner) importObject(ctx context.Context, i *instance, k *kind, request *importRequest) (*object, hcl.Diagnostics) {
	if double, ok := k.provider.(*mock.Double); ok {
		return importDouble(i, k, double)
	}
	event := Event{Addr: i.addr, Action: Importing}
	if request.ID != "" {
		event.IDKey, event.IDValue = "id", request.ID
	}
	activity := p.Events.announce(event)
	found, diags := k.provider.Import(ctx, tfproto.ImportRequest{TypeName: k.name, ID: request.ID, Identity: request.Identity})
	if !diags.HasErrors() {
		found = slices.DeleteFunc(found, func(o tfproto.ImportedObject) bool { return o.TypeName != k.name })
		if len(found) != 1 {
			diags = append(diags, k.blame("Import did not find one object", i.addr, fmt.Errorf("it has %d objects of that type", len(found)))...)
		}
	}
	activity.end(nil, diags)
	if diags.HasErrors() {
		return nil, diags
	}
	stub := &object{Object: found[0].Object}
	if stub.Value.IsNull() {
		return nil, append(diags, k.blame("Import returned null resource", i.addr, errors.New("it is null"))...)
	}
	if request.ID == "" && !isNull(request.Identity) && isNull(stub.Identity) {
		return nil, append(diags, diag.ErrorAt(request.at, "Import returned no identity",
			"The provider gave the object for %s no identity, so it cannot be imported by one. Import it by its id.", i.addr)...)
	}
	stub.markSensitive(k.schema, nil)
	activity = p.Events.begin(Refreshing, i.addr, "", stub)
	imported, more := k.read(ctx, i.addr, stub)
	activity.end(imported, more)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	if imported.Value.IsNull() {
		return nil, append(diags, diag.ErrorAt(request.at, "Cannot import non-existent remote object",
			"The provider found no object to import into %s. Check the ID, and the provider's region or endpoint.", i.addr)...)
	}
	var configured []cty.Path
	if p.mode == importing || p.isOpenTofu() && i.block.Config.Body != nil {
		// The block may be incomplete as yet, and is only asked what is sensitive.
		c, _ := i.configuration()
		configured = c.sensitive()
	}
	return imported, append(diags, k.acceptExisting(i.addr, imported, configured, false)...)
}

// generateConfig writes a block for an imported object that has none, and gives the instance with it as its body.
func (p *planner) generateConfig(
	ctx context.Context, i *instance, k *kind, prior *object, change *plan.Change,
) (*instance, hcl.Diagnostics) {
	if change.Import == nil {
		return nil, diag.ErrorAt(i.block.Config.Range, "Configuration for import target does not exist",
			"%s is already in the state, so no block is generated for it. Write one, or remove the import block.", i.addr)
	}
	arguments, diags := k.suggestArguments(ctx, k.schema, prior.Value)
	if diags.HasErrors() {
		return nil, diags
	}
	write := func(secrets plan.Secrets) string {
		return generate.Resource(i.addr.Resource, i.block.Config.ProviderRef, k.schema.Block, arguments, secrets)
	}
	change.GeneratedConfig = write(change.Secrets)
	// The plan is made with the secrets: without them it could replace the object.
	file, diags := hclsyntax.ParseConfig([]byte(write(nil)), "generated configuration", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	generated, block, config := *i, *i.block, *i.block.Config
	body := file.Body.(*hclsyntax.Body).Blocks[0].Body
	delete(body.Attributes, "provider")
	config.Body, block.Config, generated.block = body, &config, &block
	return &generated, nil
}

// suggestArguments gives a configuration for an object: its provider's, if that has one.
func (k *kind) suggestArguments(ctx context.Context, schema *tfproto.Schema, object cty.Value) (cty.Value, hcl.Diagnostics) {
	arguments, diags := k.provider.GenerateConfig(ctx, k.name, object)
	if arguments.IsNull() {
		arguments = generate.Arguments(schema.Block, object)
	}
	return arguments, diags
}

// keepGenerated records a generated block that has errors all the same: it is a start for the user.
func (p *planner) keepGenerated(change *plan.Change, prior *object, diags hcl.Diagnostics) hcl.Diagnostics {
	if change.GeneratedConfig != "" {
		change.Before, change.After = prior.marked(), prior.marked()
		p.addChange(change)
	}
	return diags
}
