package plan

import (
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

// Has reports whether the change includes the operation.
func (c *Change) Has(op Op) bool { return slices.Contains(c.Ops, op) }

// IsReplace reports whether a new object takes the place of the old one.
func (c *Change) IsReplace() bool { return c.Has(Create) && (c.Has(Delete) || c.Has(Forget)) }

// Moved reports whether the object had another address in the stored state.
func (c *Change) Moved() bool { return c.PrevAddr != c.Addr }

// HasChanges reports whether applying the plan would change an object, an address or an output, or run an action.
// As in Terraform, a refresh-only plan that has read a data source counts, whatever it read, and its moves do not.
func (p *Plan) HasChanges() bool {
	return p.HasChangesInOpenTofu() || p.Mode == RefreshOnly && !p.Invokes() && p.hasDataSources()
}

// HasChangesInOpenTofu is HasChanges without what was only read. A destroy that drops a data source counts in both.
func (p *Plan) HasChangesInOpenTofu() bool {
	return p.HasDifferences() || p.Mode == Destroy && p.dropsDataSources()
}

// HasDifferences reports whether the plan has anything to show. What is done to data sources alone is not shown.
func (p *Plan) HasDifferences() bool {
	if p.Mode == RefreshOnly && slices.ContainsFunc(p.Drift, func(c *Change) bool { return len(c.Ops) > 0 }) {
		return true
	}
	return len(p.Invocations) > 0 || slices.ContainsFunc(p.Outputs, func(o *OutputChange) bool { return o.Op != 0 }) ||
		slices.ContainsFunc(p.Changes, (*Change).Notable)
}

func (p *Plan) hasDataSources() bool {
	for addr := range p.PriorState.Resources {
		if addr.Resource.Mode == addrs.Data {
			return true
		}
	}
	return false
}

func (p *Plan) dropsDataSources() bool {
	isData := func(entry statefile.Entry) bool { return entry.Addr.Resource.Mode == addrs.Data }
	return slices.ContainsFunc(p.Selection().Doomed(p.PriorState), isData)
}
