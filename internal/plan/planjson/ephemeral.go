package planjson

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
)

// openings stand for the instances of ephemeral resources, which OpenTofu lists among the changes of a normal plan.
func (in Input) openings() []*plan.Change {
	if !in.asOpenTofu() || in.Plan.Mode != plan.Normal {
		return nil
	}
	var opened []*plan.Change
	for _, expansion := range in.Plan.Expansions {
		if expansion.Resource.Mode != addrs.Ephemeral {
			continue
		}
		resource := addrs.AbsResource{Module: expansion.Module, Resource: expansion.Resource}
		provider := addrs.AbsProviderConfig{Provider: in.Config.Resource(resource.Config()).Provider}
		for _, key := range expansion.Keys {
			opened = append(opened, &plan.Change{Addr: resource.Instance(key), PrevAddr: resource.Instance(key), Provider: provider})
		}
	}
	return opened
}

// changes are the plan's with the openings, which come first in each module.
func (in Input) changes() []*plan.Change {
	opened := in.openings()
	if len(opened) == 0 {
		return in.Plan.Changes
	}
	all := slices.Concat(in.Plan.Changes, opened)
	slices.SortStableFunc(all, func(a, b *plan.Change) int {
		switch {
		case a.Addr.Module != b.Addr.Module || isOpening(a) == isOpening(b):
			return a.Addr.Compare(b.Addr)
		case isOpening(a):
			return -1
		default:
			return 1
		}
	})
	return all
}

func isOpening(c *plan.Change) bool { return c.Addr.Resource.Mode == addrs.Ephemeral }

// openingChange has no values, since no plan holds an ephemeral one.
func openingChange(c *plan.Change) *resourceChange {
	null, no := jsontext.Value("null"), jsontext.Value("false")
	return &resourceChange{
		Address: c.Addr.String(), ModuleAddress: c.Addr.Module.String(), instance: newInstance(c.Addr, c.Provider.Provider),
		Change: change{
			Actions: []string{"open"}, Before: null, After: null, AfterUnknown: jsontext.Value("{}"), BeforeSensitive: no, AfterSensitive: no,
		},
	}
}

func openedObject(c *plan.Change) *object {
	return &object{Address: c.Addr.String(), instance: newInstance(c.Addr, c.Provider.Provider), SensitiveValues: jsontext.Value("false")}
}
