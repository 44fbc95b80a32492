package engine

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// Inspection is the root module's values, for evaluating further expressions. It uses the engine's pool.
type Inspection struct {
	*run
	state   *statefile.State
	changes map[addrs.ConfigResource][]*plan.Change
}

// Inspect works out the configuration's values from a state and, if it is not nil, a plan of
// that state. It configures no provider. What cannot be worked out is unknown.
func (e *Engine) Inspect(
	ctx context.Context, state *statefile.State, planned *plan.Plan, variables map[string]cty.Value,
) (*Inspection, hcl.Diagnostics) {
	p, diags := e.prepare(ctx, state, preparation{allFunctions: true})
	if diags.HasErrors() {
		return nil, tidy(diags)
	}
	g, err := p.wholeGraph()
	if err != nil {
		return nil, p.graphProblems(err)
	}
	s := settings{mode: inspecting, variables: variables}
	inspection := &Inspection{state: state, changes: map[addrs.ConfigResource][]*plan.Change{}}
	if planned != nil {
		inspection.state, s.planTime = planned.PriorState, planned.Timestamp
		for _, change := range planned.Changes {
			inspection.changes[change.Addr.Config()] = append(inspection.changes[change.Addr.Config()], change)
		}
	}
	inspection.run = p.newRun(ctx, s)
	return inspection, tidy(append(diags, inspection.walk(ctx, g, inspection)...))
}

func (n *Inspection) rootOutput(string, cty.Value) {}

func (n *Inspection) resource(_ context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	changes := n.changes[node.Addr()]
	if len(changes) == 0 {
		n.publishStored(node, n.state)
		return nil, nil
	}
	planned := map[addrs.AbsResourceInstance]cty.Value{}
	for _, change := range changes {
		if change.Deposed == "" {
			planned[change.Addr] = change.After
		}
	}
	instances, diags := n.expandBlock(node)
	for _, i := range instances {
		if value, ok := planned[i.addr]; ok {
			i.publish(value)
		} else if stored := n.state.Object(i.addr, ""); stored != nil {
			i.publish(storedValue(stored, i.block.Schema))
		}
	}
	return nil, diags
}

// Scope gives the context in which an expression is evaluated as if it were in the root module.
func (n *Inspection) Scope(expr hcl.Expression) (*hcl.EvalContext, hcl.Diagnostics) {
	site := eval.Site{Config: n.Config, Schema: func(r *config.Resource) *tfproto.Schema {
		return n.outline.Module(addrs.Module{}).Resources[r.Addr].Schema
	}}
	references, diags := site.References(expr.Variables())
	return n.root.Scope(references), diags
}
