package planfile

import (
	"bytes"
	"cmp"
	"errors"
	"hash/maphash"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctymsgpack "github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// encoder turns a plan into records, and keeps the first error.
type encoder struct {
	err   error
	types typeTable

	dependencies [][]string
	// knownDependencies finds a list by its hash.
	knownDependencies map[uint64]dependencyList
	seed              maphash.Seed
}

type dependencyList struct {
	blocks []addrs.ConfigResource
	place  int
}

func (e *encoder) plan(p *plan.Plan) planRecord {
	e.knownDependencies, e.seed = map[uint64]dependencyList{}, maphash.MakeSeed()
	record := planRecord{
		Mode: p.Mode, Timestamp: p.Timestamp, Errored: p.Errored,
		Variables: mappedValues(p.Variables, e.value), EphemeralVariables: p.EphemeralVariables,
		Targets: mapped(p.Targets, addrs.Target.String), Excludes: mapped(p.Excludes, addrs.Target.String),
		Changes: mapped(p.Changes, e.change), Drift: mapped(p.Drift, e.change), Outputs: mapped(p.Outputs, e.output),
		Expansions: mapped(p.Expansions, encodeExpansion), NullOutputs: mapped(p.NullOutputs, encodeModuleOutput), Checks: p.Checks,
		FunctionResults: p.FunctionResults, Lineage: p.Lineage, Serial: p.Serial,
	}
	record.Dependencies = e.dependencies
	if p.PriorState != nil {
		var err error
		record.PriorState, err = statefile.Encode(p.PriorState)
		e.err = cmp.Or(e.err, err)
	}
	return record
}

func (e *encoder) change(c *plan.Change) changeRecord {
	record := changeRecord{
		Addr: c.Addr.String(), Deposed: string(c.Deposed), Provider: c.Provider.String(), Ops: c.Ops, Reason: c.Reason,
		Before: e.value(c.Before), BeforeIdentity: e.value(c.BeforeIdentity), AfterIdentity: e.value(c.AfterIdentity),
		ReplacePaths: mapped(c.ReplacePaths, e.path), Private: c.Private, GeneratedConfig: c.GeneratedConfig,
		Dependencies: e.dependencyPlace(c.Dependencies), StoredDependencies: e.dependencyPlace(c.StoredDependencies),
		CreateBeforeDestroy: c.CreateBeforeDestroy, Policies: c.Policies, DeleteLast: c.DeleteLast,
		DetachFrom: mapped(c.DetachFrom, addrs.AbsResourceInstance.String),
		Detached:   e.value(c.Detached), DetachedConfig: e.value(c.DetachedConfig),
	}
	if after := e.value(c.After); !after.equal(record.Before) {
		record.After = &after
	}
	if c.Moved() {
		record.PrevAddr = c.PrevAddr.String()
	}
	if c.Import != nil {
		record.Import = &importRecord{c.Import.ID, e.value(c.Import.Identity)}
	}
	return record
}

func (e *encoder) dependencyPlace(blocks []addrs.ConfigResource) int {
	if len(blocks) == 0 {
		return 0
	}
	hash := maphash.Hash{}
	hash.SetSeed(e.seed)
	for _, block := range blocks {
		maphash.WriteComparable(&hash, block)
	}
	list := e.knownDependencies[hash.Sum64()]
	if !slices.Equal(list.blocks, blocks) {
		e.dependencies = append(e.dependencies, mapped(blocks, addrs.ConfigResource.String))
		list = dependencyList{blocks, len(e.dependencies)}
		e.knownDependencies[hash.Sum64()] = list
	}
	return list.place
}

func (e *encoder) output(o *plan.OutputChange) outputRecord {
	return outputRecord{o.Name, o.Op, e.value(o.Before), e.value(o.After), o.BeforeSensitive, o.AfterSensitive}
}

func encodeModuleOutput(o plan.ModuleOutput) moduleOutputRecord {
	return moduleOutputRecord{o.Module.String(), o.Name}
}

func encodeExpansion(x plan.Expansion) expansionRecord {
	record := expansionRecord{Module: x.Module.String(), Call: x.Call, Keys: mapped(x.Keys, encodeKey)}
	if x.Call == "" {
		record.Resource = x.Resource.String()
	}
	return record
}

func encodeKey(key addrs.InstanceKey) keyRecord {
	if index, ok := key.AsInt(); ok {
		return keyRecord{Index: &index}
	}
	if name, ok := key.AsString(); ok {
		return keyRecord{Name: &name}
	}
	return keyRecord{}
}

func (e *encoder) value(value cty.Value) valueRecord {
	if value == cty.NilVal {
		return valueRecord{}
	}
	plain, marked := value, []cty.PathValueMarks(nil)
	if value.ContainsMarked() {
		plain, marked = value.UnmarkDeepWithPaths()
	}
	if len(marks.Ephemeral.Paths(marked)) > 0 {
		e.err = cmp.Or(e.err, errors.New("it holds an ephemeral value, which must not be stored"))
		return valueRecord{}
	}
	place, typeErr := e.types.place(plain.Type())
	data, err := ctymsgpack.Marshal(plain, plain.Type())
	e.err = cmp.Or(e.err, typeErr, err)
	return valueRecord{place, data, mapped(marks.Sensitive.Paths(marked), e.path)}
}

func (v valueRecord) equal(o valueRecord) bool {
	return v.Type == o.Type && bytes.Equal(v.Data, o.Data) && reflect.DeepEqual(v.Sensitive, o.Sensitive)
}

func (e *encoder) path(path cty.Path) pathRecord {
	return mapped(path, func(step cty.PathStep) stepRecord {
		if attribute, ok := step.(cty.GetAttrStep); ok {
			return stepRecord{Name: attribute.Name}
		}
		return stepRecord{Key: new(e.value(step.(cty.IndexStep).Key))}
	})
}

// typeTable numbers types from 1, so that thousands of objects of one type store it once.
type typeTable struct {
	encoded [][]byte
	places  map[string]int
	// recent spares encoding a type again: objects come in address order, so like follows like.
	recent [4]struct {
		ty    cty.Type
		place int
	}
	next int
}

func (t *typeTable) place(ty cty.Type) (int, error) {
	for _, entry := range t.recent {
		if entry.place != 0 && entry.ty.Equals(ty) {
			return entry.place, nil
		}
	}
	encoded, err := ty.MarshalJSON()
	if err != nil {
		return 0, err
	}
	place := t.places[string(encoded)]
	if place == 0 {
		if t.places == nil {
			t.places = map[string]int{}
		}
		t.encoded = append(t.encoded, encoded)
		place = len(t.encoded)
		t.places[string(encoded)] = place
	}
	t.recent[t.next].ty, t.recent[t.next].place = ty, place
	t.next = (t.next + 1) % len(t.recent)
	return place, nil
}
