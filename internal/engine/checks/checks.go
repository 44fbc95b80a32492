// Package checks evaluates conditions, and keeps the outcome for each object that has any.
package checks

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/statefile"
)

// Stage is one group of a block's conditions, which are evaluated together.
type Stage uint8

// The stages. A check's data source is its Before; all single groups are After.
const (
	Before Stage = iota
	After
	stages
)

// Results is the outcome of all conditions of one walk. It is safe for concurrent use.
type Results struct {
	mu     sync.Mutex
	blocks map[string]*block
}

type block struct {
	kind statefile.CheckKind
	has  [stages]bool
	// objects is nil until the block's instances are known.
	objects map[string]*object
}

type object struct {
	status   [stages]statefile.CheckStatus
	failures [stages][]string
}

// Object names one instance of a block that has conditions.
type Object struct{ Block, Instance string }

// Named is the Object of a variable ("var"), an output or a check.
func Named(module addrs.ModuleInstance, kind statefile.CheckKind, name string) Object {
	return Object{BlockName(module.Module(), kind, name), qualified(module.String(), kind, name)}
}

// BlockName is the address of a variable, an output or a check in the configuration.
func BlockName(module addrs.Module, kind statefile.CheckKind, name string) string {
	return qualified(module.String(), kind, name)
}

// OfInstance is the Object of a resource instance.
func OfInstance(addr addrs.AbsResourceInstance) Object {
	return Object{addr.Config().String(), addr.String()}
}

func qualified(module string, kind statefile.CheckKind, name string) string {
	if module != "" {
		module += "."
	}
	return module + string(kind) + "." + name
}

// New finds the blocks that have conditions. None has objects yet.
func New(cfg *config.Config) *Results {
	r := &Results{blocks: map[string]*block{}}
	add := func(kind statefile.CheckKind, before, after bool, name func() string) {
		if before || after {
			r.blocks[name()] = &block{kind: kind, has: [stages]bool{before, after}}
		}
	}
	for c := range cfg.All() {
		named := func(kind statefile.CheckKind, name string, before, after bool) {
			add(kind, before, after, func() string { return BlockName(c.Path, kind, name) })
		}
		for name, variable := range c.Module.Variables {
			named(statefile.CheckVariable, name, false, len(variable.Validations) > 0)
		}
		for name, output := range c.Module.Outputs {
			named(statefile.CheckOutput, name, false, len(output.Preconditions) > 0)
		}
		for name, check := range c.Module.Checks {
			named(statefile.CheckBlock, name, check.Data != nil, true)
		}
		for addr, resource := range c.Module.Resources {
			add(statefile.CheckResource, len(resource.Preconditions) > 0, len(resource.Postconditions) > 0,
				addrs.ConfigResource{Module: c.Path, Resource: addr}.String)
		}
	}
	return r
}

// Register makes a block's instances known. Only a plan registers; its apply carries them over.
func (r *Results) Register(name string, instances []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.blocks[name]
	if b == nil {
		return
	}
	if b.objects == nil {
		b.objects = make(map[string]*object, len(instances))
	}
	for _, instance := range instances {
		if b.objects[instance] == nil {
			b.objects[instance] = &object{}
		}
	}
}

// CarryOver takes the objects that a plan registered, with their outcomes unknown again.
func (r *Results) CarryOver(planned []statefile.CheckResult) {
	for _, result := range planned {
		if len(result.Objects) == 0 && result.Status == statefile.CheckUnknown {
			continue
		}
		instances := make([]string, len(result.Objects))
		for i, o := range result.Objects {
			instances[i] = o.Address
		}
		r.Register(result.Address, instances)
	}
}

// Report records the outcome of one stage of a registered object.
func (r *Results) Report(of Object, stage Stage, outcome Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if b := r.blocks[of.Block]; b != nil && b.objects[of.Instance] != nil {
		o := b.objects[of.Instance]
		o.status[stage], o.failures[stage] = outcome.Status, outcome.Failures
	}
}

// Failed reports whether one stage of an object has been reported to fail.
func (r *Results) Failed(of Object, stage Stage) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.blocks[of.Block]
	return b != nil && b.objects[of.Instance] != nil && b.objects[of.Instance].status[stage] == statefile.CheckFail
}

// worse gives the status that counts when there are two.
func worse(a, b statefile.CheckStatus) statefile.CheckStatus {
	order := []statefile.CheckStatus{statefile.CheckPass, statefile.CheckUnknown, statefile.CheckFail, statefile.CheckError}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// List gives the results as a state and a plan hold them.
func (r *Results) List() []statefile.CheckResult {
	r.mu.Lock()
	defer r.mu.Unlock()
	var results []statefile.CheckResult
	for _, name := range slices.Sorted(maps.Keys(r.blocks)) {
		b := r.blocks[name]
		result := statefile.CheckResult{Kind: b.kind, Address: name, Status: statefile.CheckPass}
		if b.objects == nil {
			result.Status = statefile.CheckUnknown
		}
		for _, instance := range slices.Sorted(maps.Keys(b.objects)) {
			listed := statefile.CheckObject{Address: instance, Status: statefile.CheckPass}
			for stage, has := range b.has {
				if o := b.objects[instance]; has {
					listed.Status = worse(listed.Status, cmp.Or(o.status[stage], statefile.CheckUnknown))
					listed.Failures = append(listed.Failures, o.failures[stage]...)
				}
			}
			result.Status = worse(result.Status, listed.Status)
			result.Objects = append(result.Objects, listed)
		}
		results = append(results, result)
	}
	return results
}
