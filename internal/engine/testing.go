package engine

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/mock"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// Testing is what a run of a test changes about the walks. A nil one changes nothing.
type Testing struct {
	Mocks *mock.Set
	// Providers has the arguments that the test file gives real providers, in place of the root module's blocks.
	Providers map[addrs.AbsProviderConfig]cty.Value
	// Walked, if set, is given the root module's values when a plan or an apply has been walked, also after errors.
	Walked func(*Values)
}

func (t *Testing) configures(addr addrs.AbsProviderConfig) bool {
	if t == nil {
		return false
	}
	_, isGiven := t.Providers[addr]
	return isGiven || t.Mocks.Providers[addr] != nil
}

// configureForTest leaves a mocked provider unconfigured, so that one process serves every run.
func (r *run) configureForTest(ctx context.Context, addr addrs.AbsProviderConfig) hcl.Diagnostics {
	if value, isGiven := r.Testing.Providers[addr.Block()]; isGiven {
		return diag.About(r.configure(ctx, addr, value), addr)
	}
	provider, diags := r.Pool.Unconfigured(ctx, addr.Provider)
	if diags.HasErrors() {
		return diags
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.configured[addr] = provider
	return diags
}

// kindFor gives the kind of one instance, whose provider may be a double. Every call about an object must go through it.
func (t *Testing) kindFor(k *kind, addr addrs.AbsResourceInstance) *kind {
	if t == nil {
		return k
	}
	double := t.Mocks.Double(k.provider, k.config.Block(), addr, k.schema)
	if double == nil {
		return k
	}
	own := *k
	own.provider = double
	return &own
}

func importDouble(i *instance, k *kind, double *mock.Double) (*object, hcl.Diagnostics) {
	c, diags := i.configuration()
	if diags.HasErrors() {
		return nil, diags
	}
	imported := &object{}
	imported.Value, diags = double.Adopt(c.value)
	imported.markSensitive(k.schema, c.sensitive())
	return imported, diags
}

// withoutOverridden gives each overridden module instance its outputs, and leaves it out: nothing in it is evaluated.
func (r *run) withoutOverridden(instances []*eval.Module) []*eval.Module {
	if r.Testing == nil || r.mode == validating {
		return instances
	}
	return slices.DeleteFunc(instances, func(module *eval.Module) bool {
		values, overridden := r.Testing.Mocks.Module(module.Addr)
		if !overridden {
			return false
		}
		for name, output := range module.Config.Module.Outputs {
			value := values.Member(name)
			if output.Sensitive {
				value = value.Mark(marks.Sensitive)
			}
			module.SetOutput(name, value)
		}
		return true
	})
}

// Values are the root module's as a walk has left them. What it did not reach is unknown.
type Values struct {
	run *run
}

// showValues hands the values to the test. The resources that targets have left out are as the state has them.
func (r *run) showValues(state *statefile.State, selected selection) {
	if r.Testing == nil || r.Testing.Walked == nil {
		return
	}
	for resource := range r.Config.Module.Resources {
		if _, reached := r.expansions[expansionKey{resource: resource}]; !reached && !selected.IsEmpty() {
			r.publishStored(&graph.Node{Resource: resource}, state)
		}
	}
	r.Testing.Walked(&Values{r})
}

// Outputs gives the root module's outputs as an object.
func (v *Values) Outputs() cty.Value { return v.run.root.Outputs() }

// Scope gives a context with what the traversals refer to, as if they were in the root module.
func (v *Values) Scope(traversals []hcl.Traversal) (*hcl.EvalContext, hcl.Diagnostics) {
	site := eval.Site{Config: v.run.Config, AllowsDeprecated: true, Schema: func(r *config.Resource) *tfproto.Schema {
		return v.run.outline.Module(addrs.Module{}).Resources[r.Addr].Schema
	}}
	references, diags := site.References(traversals)
	return v.run.root.Scope(references), diags
}
