// Package mock stands in for providers in a test: it says which objects are mocked or overridden, and makes up their values.
package mock

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
)

// Values are what one block of a test file gives: an override, or the defaults of a type.
type Values struct {
	// Given has no marks, but for a module. It is null if the block gives nothing.
	Given cty.Value
	// DuringPlan says that computed attributes have their values in the plan already.
	DuringPlan bool
	// IsOverride is false for what a mock does to every object of a type.
	IsOverride bool
	Range      hcl.Range
}

// Overrides are by their targets.
type Overrides map[addrs.Target]Values

// Provider is a mock_provider block.
type Provider struct {
	DuringPlan bool
	// Defaults are by addresses that have no name.
	Defaults  map[addrs.Resource]Values
	Overrides Overrides
}

// Set is all that is not real in one run of a test.
type Set struct {
	Dialect   config.Dialect
	Providers map[addrs.AbsProviderConfig]*Provider
	// Overrides are those of the file and the run.
	Overrides Overrides
	// Created counts the objects that each instance has had so far, so that a successor does not get the values of the one before.
	Created map[addrs.AbsResourceInstance]int
}

// Object gives the values of an instance, and whether it is mocked or overridden at all.
// An override of the instance comes before one of its resource, and then one of the file or the run before one of the provider.
func (s *Set) Object(addr addrs.AbsResourceInstance, provider addrs.AbsProviderConfig) (Values, bool) {
	mocked := s.Providers[provider]
	targets := []addrs.Target{{Module: addr.Module, Resource: addr.Resource, Key: addr.Key}, {Module: addr.Module, Resource: addr.Resource}}
	if s.Dialect == config.OpenTofu {
		targets = append(targets, addrs.Target{Module: addr.Module.Module().Unkeyed(), Resource: addr.Resource})
	}
	for _, target := range targets {
		if values, ok := s.Overrides[target]; ok {
			return values, true
		}
		if mocked == nil {
			continue
		}
		if values, ok := mocked.Overrides[target]; ok {
			return values, true
		}
	}
	if mocked == nil {
		return Values{}, false
	}
	if values, ok := mocked.Defaults[addrs.Resource{Mode: addr.Resource.Mode, Type: addr.Resource.Type}]; ok {
		return values, true
	}
	return Values{Given: nothing(), DuringPlan: mocked.DuringPlan}, true
}

// Module gives the outputs of a module instance, if it is overridden.
func (s *Set) Module(addr addrs.ModuleInstance) (Values, bool) {
	candidates := []addrs.ModuleInstance{addr, addr.Parent().Child(addr.Module().Call(), addrs.InstanceKey{})}
	if s.Dialect == config.OpenTofu {
		candidates = append(candidates, addr.Module().Unkeyed())
	}
	for _, module := range candidates {
		if values, ok := s.Overrides[addrs.Target{Module: module}]; ok {
			return values, true
		}
	}
	return Values{}, false
}

// Member gives what the values have under a name, or else null.
func (v Values) Member(name string) cty.Value {
	given, marks := v.Given.Unmark()
	if value, ok := member(given, name); ok {
		return value.WithMarks(marks)
	}
	return nothing()
}

func nothing() cty.Value { return cty.NullVal(cty.DynamicPseudoType) }

// HasMembers reports whether a value is an object or a map.
func HasMembers(value cty.Value) bool { return value.Type().IsObjectType() || value.Type().IsMapType() }

func member(value cty.Value, name string) (cty.Value, bool) {
	switch key := cty.StringVal(name); {
	case value.IsNull():
	case value.Type().IsObjectType() && value.Type().HasAttribute(name):
		return value.GetAttr(name), true
	case value.Type().IsMapType() && value.HasIndex(key).True():
		return value.Index(key), true
	}
	return nothing(), false
}
