package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/eval/body"
)

// provisioning is an object with the provisioners that may run for it.
type provisioning struct {
	addr         addrs.AbsResourceInstance
	provisioners []*refs.Provisioner
	module       *eval.Module
	iteration    eval.Iteration
	self         cty.Value
}

func hasProvisioners(provisioners []*refs.Provisioner, onDestroy bool) bool {
	return slices.ContainsFunc(provisioners, func(p *refs.Provisioner) bool { return p.Config.OnDestroy == onDestroy })
}

func (i *instance) provisioning(self *object) provisioning {
	return provisioning{i.addr, i.block.Provisioners, i.module, i.iteration, self.marked()}
}

// provisionersOf gives those of a resource's block, or else of its removed block, and the module that has them.
func (p *prepared) provisionersOf(addr addrs.ConfigResource) ([]*refs.Provisioner, addrs.Module) {
	if block := p.outline.Resource(addr); block != nil {
		return block.Provisioners, addr.Module
	}
	if removed, in := p.outline.RemovedBlock(addr); removed != nil {
		return removed.Provisioners, in
	}
	return nil, addr.Module
}

// destroyProvisioning needs no evaluated module: a destroy provisioner sees only its own object and key.
func (a *applier) destroyProvisioning(addr addrs.AbsResourceInstance, self *object) provisioning {
	p := provisioning{addr: addr, iteration: eval.Iteration{Kind: addr.Key.Kind(), Key: addr.Key}}
	var path addrs.Module
	p.provisioners, path = a.provisionersOf(addr.Config())
	if len(p.provisioners) > 0 {
		p.module, p.self = a.root.Detached(a.Config.Descendant(path)), self.marked()
	}
	return p
}

// arguments evaluates a provisioner's block, and its connection blocks merged argument by argument.
func (p provisioning) arguments(provisioner *refs.Provisioner) (config, connection cty.Value, diags hcl.Diagnostics) {
	scope := eval.WithSelf(p.iteration.Scope(p.module.Scope(provisioner.References)), p.self)
	config, diags = provisioner.Decoder.Decode(provisioner.Config.Body, scope)
	merged := map[string]cty.Value{}
	for _, block := range provisioner.Connections {
		value, more := provisioner.ConnectionDecoder.Decode(block, scope)
		diags = append(diags, more...)
		if more.HasErrors() {
			continue
		}
		for name, argument := range value.AsValueMap() {
			if _, isSet := merged[name]; !isSet || !argument.IsNull() {
				merged[name] = argument
			}
		}
	}
	connection = cty.NullVal(cty.DynamicPseudoType)
	if len(merged) > 0 {
		connection = cty.ObjectVal(merged)
	}
	return config, connection, diags
}

func (i *instance) validateProvisioners() hcl.Diagnostics {
	var diags hcl.Diagnostics
	p := provisioning{addr: i.addr, module: i.module, iteration: i.iteration, self: i.unknown()}
	for _, provisioner := range i.block.Provisioners {
		config, connection, more := p.arguments(provisioner)
		if !more.HasErrors() {
			config, _ = config.UnmarkDeep()
			connection, _ = connection.UnmarkDeep()
			more = append(more, body.Locate(provisioner.Type.Validate(config, connection), provisioner.Config.Body)...)
		}
		diags = append(diags, more...)
	}
	return diags
}

// provision runs the provisioners of a create or of a destroy, in order.
func (a *applier) provision(ctx context.Context, p provisioning, onDestroy bool) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, provisioner := range p.provisioners {
		if provisioner.Config.OnDestroy != onDestroy {
			continue
		}
		config, connection, more := p.arguments(provisioner)
		diags = append(diags, more...)
		if diags.HasErrors() {
			return diags
		}
		failed := a.runProvisioner(ctx, p.addr, provisioner, config, connection)
		if failed.HasErrors() && (!provisioner.Config.ContinueOnFailure || ctx.Err() != nil) {
			return append(diags, failed...)
		}
	}
	return diags
}

func (a *applier) runProvisioner(
	ctx context.Context, addr addrs.AbsResourceInstance, provisioner *refs.Provisioner, config, connection cty.Value,
) hcl.Diagnostics {
	activity := a.Events.announce(Event{Addr: addr, Action: Provisioning, Provisioner: provisioner.Config.Type})
	hide := hiding(connection)
	say := func(line string) {
		told := activity
		told.event.Output = hide.Replace(line)
		told.tell(Output)
	}
	job := builtin.Job{Dir: a.Dir.Path, Env: a.Env, Output: say}
	if config.ContainsMarked() {
		say("(output suppressed, as the provisioner has a sensitive or ephemeral value)")
		job.Output = func(string) {}
	}
	job.Config, _ = config.UnmarkDeep()
	job.Connection, _ = connection.UnmarkDeep()
	diags := provisioner.Type.Validate(job.Config, job.Connection)
	if !diags.HasErrors() {
		if err := provisioner.Type.Run(ctx, job); err != nil {
			diags = diag.ErrorAt(provisioner.Config.Range, provisioner.Config.Type+" provisioner error",
				"The provisioner of %s failed: %s.", addr, hide.Replace(err.Error()))
		}
	}
	activity.end(nil, diags)
	return diags
}

// hiding takes a connection's secrets out of text, as progress and errors name its hosts and users.
func hiding(connection cty.Value) *strings.Replacer {
	var pairs []string
	if !connection.IsNull() {
		for _, argument := range connection.Elements() {
			if plain, found := argument.Unmark(); len(found) > 0 && plain.Type() == cty.String &&
				plain.IsKnown() && !plain.IsNull() && plain.AsString() != "" {
				pairs = append(pairs, plain.AsString(), "(sensitive value)")
			}
		}
	}
	return strings.NewReplacer(pairs...)
}
