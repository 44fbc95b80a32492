package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto"
)

// Schemas are those of the providers that a plan or a state uses.
type Schemas map[addrs.Provider]*tfproto.ProviderSchema

// Resource gives the schema of a resource's type.
func (s Schemas) Resource(provider addrs.Provider, resource addrs.Resource) (*tfproto.Schema, error) {
	if s[provider] == nil {
		return nil, fmt.Errorf("the provider %s, which %s needs, is not installed", provider.ForDisplay(), resource)
	}
	schema := s[provider].Resource(resource.Mode, resource.Type)
	if schema == nil {
		return nil, fmt.Errorf("the provider %s does not have the type of %s", provider.ForDisplay(), resource)
	}
	return schema, nil
}

// Providers lists, in order, those that have an object or an action in the plan or in its prior state.
func (p *Plan) Providers() []addrs.Provider {
	used := map[addrs.Provider]bool{}
	for _, c := range slices.Concat(p.Changes, p.Drift) {
		used[c.Provider.Provider] = true
	}
	for _, v := range p.Invocations {
		used[v.Provider.Provider] = true
	}
	for _, provider := range p.PriorState.Providers() {
		used[provider] = true
	}
	return slices.SortedFunc(maps.Keys(used), addrs.Provider.Compare)
}
