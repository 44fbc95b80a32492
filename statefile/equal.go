package statefile

import (
	"bytes"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/parallel"
)

// SameContent reports whether two states have the same objects, outputs and check results.
// It does not look at the serial, the lineage, the version or the origin.
func (s *State) SameContent(o *State) bool {
	return maps.EqualFunc(s.Outputs, o.Outputs, func(a, b Output) bool {
		return a.Sensitive == b.Sensitive && a.Deprecated == b.Deprecated && a.Value.RawEquals(b.Value)
	}) && sameResources(s.Resources, o.Resources) && sameMembers(s.Checks, o.Checks, func(a, b CheckResult) bool {
		return a.Kind == b.Kind && a.Address == b.Address && a.Status == b.Status && sameMembers(a.Objects, b.Objects, sameCheckObject)
	})
}

func sameResources(some, others map[addrs.AbsResource]*Resource) bool {
	if len(some) != len(others) {
		return false
	}
	differs := func(addr addrs.AbsResource) bool {
		a, b := some[addr], others[addr]
		return b == nil || a.Provider != b.Provider || !maps.EqualFunc(a.Objects, b.Objects, (*Object).Equal)
	}
	partDiffers := func(_ int, part []addrs.AbsResource) bool { return slices.ContainsFunc(part, differs) }
	return !slices.Contains(parallel.Map(split(slices.Collect(maps.Keys(some))), partDiffers), true)
}

func sameCheckObject(a, b CheckObject) bool {
	return a.Address == b.Address && a.Status == b.Status && slices.Equal(a.Failures, b.Failures)
}

// Equal reports whether two objects mean the same, however their JSON is laid out. Either may be nil.
func (o *Object) Equal(p *Object) bool {
	if o == p || o == nil || p == nil {
		return o == p
	}
	return o.SchemaVersion == p.SchemaVersion && o.IdentityVersion == p.IdentityVersion && o.ProviderKey == p.ProviderKey &&
		o.Tainted == p.Tainted && o.CreateBeforeDestroy == p.CreateBeforeDestroy && o.SkipDestroy == p.SkipDestroy &&
		bytes.Equal(o.Private, p.Private) && maps.Equal(o.Flat, p.Flat) &&
		sameDependencies(o.Dependencies, p.Dependencies) &&
		sameMembers(o.SensitivePaths, p.SensitivePaths, cty.Path.Equals) &&
		jsonscan.Equal(o.Attributes, p.Attributes) && jsonscan.Equal(o.Identity, p.Identity)
}

func sameDependencies(a, b []addrs.ConfigResource) bool {
	return slices.Equal(a, b) || slices.Equal(dependencyTexts(a), dependencyTexts(b))
}

// sameMembers compares two lists as sets.
func sameMembers[T any](a, b []T, equal func(T, T) bool) bool {
	within := func(some, all []T) bool {
		return !slices.ContainsFunc(some, func(x T) bool {
			return !slices.ContainsFunc(all, func(y T) bool { return equal(x, y) })
		})
	}
	return slices.EqualFunc(a, b, equal) || within(a, b) && within(b, a)
}
