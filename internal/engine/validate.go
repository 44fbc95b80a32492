package engine

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/trace"
)

// Validate checks the configuration for what would be wrong with any variables and any state.
func (e *Engine) Validate(ctx context.Context) hcl.Diagnostics {
	p, diags := e.prepare(ctx, nil, preparation{})
	if p == nil {
		return diags
	}
	g, err := p.wholeGraph()
	if err != nil {
		return tidy(append(diags, p.graphProblems(err)...))
	}
	diags = append(diags, p.validate(ctx, g, nil)...)
	if _, err := graph.WorstCase(p.outline.Graph, g).Build(); err != nil {
		for _, d := range p.graphProblems(err) {
			d.Severity, d.Detail = hcl.DiagWarning, "A plan that replaces these objects together would be refused. "+d.Detail
			diags = append(diags, d)
		}
	}
	return tidy(diags)
}

// wholeGraph is the plan graph of the configuration alone, with no state and no targets.
func (p *prepared) wholeGraph() (*graph.Graph, error) {
	return (&graph.PlanBuilder{Modules: p.outline.Graph}).Build()
}

func (p *prepared) validateWhole(ctx context.Context, accepted *Accepted) hcl.Diagnostics {
	g, err := p.wholeGraph()
	if err != nil {
		return p.graphProblems(err)
	}
	return p.validate(ctx, g, accepted)
}

// validate walks a graph that has the whole configuration, with every variable of every module unknown.
func (p *prepared) validate(ctx context.Context, g *graph.Graph, accepted *Accepted) hcl.Diagnostics {
	defer trace.Phase(ctx, "validate")()
	// A block's dependents need nothing of its provider's verdict, unless that is an error, which keeps them from being looked at.
	diags := p.walkValidating(ctx, g, accepted, false)
	if diags.HasErrors() && ctx.Err() == nil {
		return p.walkValidating(ctx, g, accepted, true)
	}
	return diags
}

func (p *prepared) walkValidating(ctx context.Context, g *graph.Graph, accepted *Accepted, inOrder bool) hcl.Diagnostics {
	v := &validator{run: p.newRun(ctx, settings{mode: validating, accepted: accepted}), inOrder: inOrder}
	v.finally = func() []walk.Task { return v.postponed }
	v.findRepeats()
	return v.walkWith(ctx, g, func(node *graph.Node) ([]walk.Task, hcl.Diagnostics) { return v.visitOnce(ctx, node) })
}

// validator is the walk that validates. Since a module sees nothing of its caller, it is
// enough to look into each directory once, and at each module block once.
type validator struct {
	*run
	repeatedModules, repeatedCalls map[addrs.Module]bool
	// Unless inOrder is set, the questions to providers are postponed, and asked side by side. run.mu guards them.
	inOrder   bool
	postponed []walk.Task
}

func (v *validator) findRepeats() {
	type callOf struct {
		block  *config.ModuleCall
		module *config.Module
	}
	v.repeatedModules, v.repeatedCalls = map[addrs.Module]bool{}, map[addrs.Module]bool{}
	modules, calls := map[*config.Module]bool{}, map[callOf]bool{}
	for c := range v.Config.All() {
		call := callOf{c.Call, c.Module}
		v.repeatedModules[c.Path], v.repeatedCalls[c.Path] = modules[c.Module], calls[call]
		modules[c.Module], calls[call] = true, true
	}
}

func (v *validator) visitOnce(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	switch node.Kind {
	case graph.Orphans, graph.OutputDestroy:
		return nil, nil
	case graph.ModuleExpand, graph.ProviderOpen:
	case graph.Variable:
		if v.repeatedCalls[node.Module] || v.repeatedModules[node.Module] && v.isPlainDefault(node) {
			return nil, nil
		}
	default:
		if v.repeatedModules[node.Module] {
			return nil, nil
		}
	}
	return v.visit(ctx, node, v)
}

// isPlainDefault reports whether a variable of a called module has nothing to check: no argument and no rule.
func (v *validator) isPlainDefault(node *graph.Node) bool {
	for _, module := range v.instancesOf(node.Module) {
		if module.Config.Call.Arguments[node.Name] != nil || len(module.Config.Module.Variables[node.Name].Validations) > 0 {
			return false
		}
	}
	return true
}

func (v *validator) rootOutput(string, cty.Value) {}

func (v *validator) resource(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	block := v.outline.Resource(node.Addr())
	if block.Broken || block.Config.Body == nil {
		return nil, nil
	}
	instances, diags := v.expandBlock(node)
	for _, i := range instances {
		i.declareUnknown()
		diags = append(diags, v.validateBlock(ctx, i)...)
	}
	return nil, diags
}

func (v *validator) validateBlock(ctx context.Context, i *instance) hcl.Diagnostics {
	diags := evaluateOnly(i.block.Config.Preconditions, i.scope())
	diags = append(diags, evaluateOnly(i.block.Config.Postconditions, eval.WithSelf(i.scope(), i.unknown()))...)
	diags = append(diags, v.validateImports(i)...)
	diags = append(diags, i.validateProvisioners()...)
	c, more := i.configuration()
	diags = append(diags, more...)
	if more.HasErrors() {
		return diags
	}
	if v.inOrder {
		return append(diags, v.askProvider(ctx, i, c)...)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.postponed = append(v.postponed, func() hcl.Diagnostics { return v.askProvider(ctx, i, c) })
	return diags
}

func (v *validator) askProvider(ctx context.Context, i *instance, c configuration) hcl.Diagnostics {
	provider, diags := v.Pool.Unconfigured(ctx, i.block.Config.Provider)
	if diags.HasErrors() {
		return diags
	}
	more := i.validate(ctx, provider, c)
	if len(more) == 0 {
		v.accepted.addBlock(i.block, c.value)
	}
	return append(diags, diag.About(more, i.addr)...)
}

// evaluateOnly takes no notice of the conditions' results, since their block may turn out to have no instances.
func evaluateOnly(conditions []*config.Condition, scope *hcl.EvalContext) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, condition := range conditions {
		for _, expr := range []hcl.Expression{condition.Condition, condition.Message} {
			_, more := expr.Value(scope)
			diags = append(diags, more...)
		}
	}
	return diags
}

// unknown is all that a validation knows of a resource: its type, unless it has count or for_each or is a list block.
func (i *instance) unknown() cty.Value {
	if i.iteration.Kind != addrs.KindNone || i.addr.Resource.Mode == addrs.List {
		return cty.DynamicVal
	}
	return cty.UnknownVal(i.block.Schema.Type)
}

func (i *instance) declareUnknown() {
	value := i.unknown()
	if i.addr.Resource.Mode == addrs.Ephemeral {
		value = value.Mark(marks.Ephemeral)
	}
	i.module.DeclareResource(i.addr.Resource, addrs.KindNone, value.Type())
	i.publish(value)
}
