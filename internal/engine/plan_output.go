package engine

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

func (p *planner) rootOutput(name string, value cty.Value) {
	stored, existed := p.previous.Outputs[name]
	change := outputDeletion(name, stored)
	if !existed {
		change.Before = cty.NullVal(cty.DynamicPseudoType)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outputs = append(p.outputs, change)
	if value == cty.NilVal {
		return
	}
	change.AfterSensitive = value.HasMark(marks.Sensitive)
	change.After, _ = value.UnmarkDeep()
	switch {
	case change.After.IsNull() && change.Before.IsNull():
		change.Op = 0
	case !existed:
		change.Op = plan.Create
	case p.Config.Dialect() == config.OpenTofu && stored.Deprecated != p.Config.Module.Outputs[name].Deprecated:
		change.Op = plan.Update
	case sameValue(change.After, change.Before) && change.AfterSensitive == change.BeforeSensitive:
		change.Op = 0
	default:
		change.Op = plan.Update
	}
	if change.After.IsWhollyKnown() || p.mode == importing {
		p.storeOutput(p.prior, name, value)
	}
}

func outputDeletion(name string, stored statefile.Output) *plan.OutputChange {
	return &plan.OutputChange{
		Name: name, Op: plan.Delete, Before: stored.Value, BeforeSensitive: stored.Sensitive, After: cty.NullVal(cty.DynamicPseudoType),
	}
}

// storeOutput leaves a null output out of the state. What targeting or an import has left unknown is stored as null.
func (r *run) storeOutput(state *statefile.State, name string, value cty.Value) {
	if value == cty.NilVal {
		delete(state.Outputs, name)
		return
	}
	plain, _ := value.UnmarkDeep()
	if plain.IsNull() {
		delete(state.Outputs, name)
		return
	}
	state.Outputs[name] = statefile.Output{
		Value: cty.UnknownAsNull(plain), Sensitive: value.HasMark(marks.Sensitive), Deprecated: r.Config.Module.Outputs[name].Deprecated,
	}
}
