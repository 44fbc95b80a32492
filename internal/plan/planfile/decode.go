package planfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctymsgpack "github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// decoder turns records into a plan, and keeps the first error.
type decoder struct {
	err          error
	types        []cty.Type
	dependencies [][]addrs.ConfigResource
	providers    map[string]addrs.AbsProviderConfig
}

func (d *decoder) fail(err error) { d.err = cmp.Or(d.err, err) }

// parser gives a form of parse that leaves its errors with the decoder.
func parser[T any](d *decoder, parse func(string) (T, error)) func(string) T {
	return func(text string) T {
		parsed, err := parse(text)
		d.fail(err)
		return parsed
	}
}

// entry looks in a table whose places start at 1. Place 0 holds the zero value.
func entry[T any](d *decoder, table []T, place int) (item T) {
	if place < 0 || place > len(table) {
		d.fail(errors.New("it refers to an entry that it lacks"))
	} else if place > 0 {
		item = table[place-1]
	}
	return item
}

func (d *decoder) readTypes(encoded [][]byte) {
	d.types = mapped(encoded, func(data []byte) (ty cty.Type) {
		d.fail(recovering(func() error { return ty.UnmarshalJSON(data) }))
		return ty
	})
}

func (d *decoder) plan(r *planRecord) *plan.Plan {
	if r.Mode > plan.RefreshOnly {
		d.fail(fmt.Errorf("its mode %d is unknown", r.Mode))
	}
	d.providers = map[string]addrs.AbsProviderConfig{}
	d.dependencies = mapped(r.Dependencies, func(list []string) []addrs.ConfigResource {
		return mapped(list, parser(d, addrs.ParseConfigResource))
	})
	p := &plan.Plan{
		Mode: r.Mode, Timestamp: r.Timestamp.UTC(), Errored: r.Errored,
		Variables: mappedValues(r.Variables, d.value), EphemeralVariables: r.EphemeralVariables,
		Targets: mapped(r.Targets, parser(d, addrs.ParseTarget)), Excludes: mapped(r.Excludes, parser(d, addrs.ParseTarget)),
		Changes: mapped(r.Changes, d.change), Drift: mapped(r.Drift, d.change), Outputs: mapped(r.Outputs, d.output),
		Expansions: mapped(r.Expansions, d.expansion), NullOutputs: mapped(r.NullOutputs, d.moduleOutput), Checks: r.Checks,
		FunctionResults: r.FunctionResults, Lineage: r.Lineage, Serial: r.Serial,
	}
	var err error
	p.PriorState, err = statefile.Decode(r.PriorState)
	d.fail(err)
	return p
}

func (d *decoder) change(r changeRecord) *plan.Change {
	instance := parser(d, addrs.ParseAbsResourceInstance)
	c := &plan.Change{
		Addr: instance(r.Addr), Deposed: addrs.DeposedKey(r.Deposed), Provider: d.provider(r.Provider), Ops: r.Ops, Reason: r.Reason,
		Before: d.value(r.Before), BeforeIdentity: d.value(r.BeforeIdentity), AfterIdentity: d.value(r.AfterIdentity),
		ReplacePaths: mapped(r.ReplacePaths, d.path), Private: r.Private, GeneratedConfig: r.GeneratedConfig,
		Dependencies: entry(d, d.dependencies, r.Dependencies), StoredDependencies: entry(d, d.dependencies, r.StoredDependencies),
		CreateBeforeDestroy: r.CreateBeforeDestroy, Policies: r.Policies, DeleteLast: r.DeleteLast,
		DetachFrom: mapped(r.DetachFrom, instance), Detached: d.value(r.Detached), DetachedConfig: d.value(r.DetachedConfig),
	}
	c.PrevAddr, c.After = c.Addr, c.Before
	if r.PrevAddr != "" {
		c.PrevAddr = instance(r.PrevAddr)
	}
	if r.After != nil {
		c.After = d.value(*r.After)
	}
	if r.Import != nil {
		c.Import = &plan.Import{ID: r.Import.ID, Identity: d.value(r.Import.Identity)}
	}
	if slices.ContainsFunc(c.Ops, func(op plan.Op) bool { return op < plan.Create || op > plan.Detach }) {
		d.fail(fmt.Errorf("%s has an unknown operation", c.Addr))
	}
	return c
}

func (d *decoder) provider(text string) addrs.AbsProviderConfig {
	provider, ok := d.providers[text]
	if !ok {
		provider = parser(d, addrs.ParseAbsProviderConfig)(text)
		d.providers[text] = provider
	}
	return provider
}

func (d *decoder) output(r outputRecord) *plan.OutputChange {
	if !slices.Contains([]plan.Op{0, plan.Create, plan.Update, plan.Delete}, r.Op) {
		d.fail(fmt.Errorf("the output %q has an unknown operation", r.Name))
	}
	return &plan.OutputChange{
		Name: r.Name, Op: r.Op, Before: d.value(r.Before), After: d.value(r.After),
		BeforeSensitive: r.BeforeSensitive, AfterSensitive: r.AfterSensitive,
	}
}

func (d *decoder) moduleOutput(r moduleOutputRecord) plan.ModuleOutput {
	return plan.ModuleOutput{Module: parser(d, addrs.ParseModuleInstance)(r.Module), Name: r.Name}
}

func (d *decoder) expansion(r expansionRecord) plan.Expansion {
	x := plan.Expansion{Module: parser(d, addrs.ParseModuleInstance)(r.Module), Call: r.Call, Keys: mapped(r.Keys, decodeKey)}
	if r.Call == "" {
		x.Resource = parser(d, addrs.ParseConfigResource)(r.Resource).Resource
	}
	return x
}

func decodeKey(r keyRecord) addrs.InstanceKey {
	switch {
	case r.Index != nil:
		return addrs.IntKey(*r.Index)
	case r.Name != nil:
		return addrs.StringKey(*r.Name)
	default:
		return addrs.InstanceKey{}
	}
}

func (d *decoder) value(r valueRecord) (value cty.Value) {
	ty := entry(d, d.types, r.Type)
	if r.Type == 0 || d.err != nil {
		return cty.NilVal
	}
	d.fail(guarded(r.Data, func() (err error) {
		value, err = ctymsgpack.Unmarshal(r.Data, ty)
		if err == nil {
			value = marks.Sensitive.Apply(value, mapped(r.Sensitive, d.path))
		}
		return err
	}))
	return value
}

func (d *decoder) path(r pathRecord) cty.Path {
	return mapped(r, func(step stepRecord) cty.PathStep {
		if step.Key == nil {
			return cty.GetAttrStep{Name: step.Name}
		}
		return cty.IndexStep{Key: d.value(*step.Key)}
	})
}
