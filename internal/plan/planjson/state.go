package planjson

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/statefile"
)

type stateDocument struct {
	FormatVersion    string  `json:"format_version"`
	TerraformVersion string  `json:"terraform_version,omitzero"`
	Values           *values `json:"values,omitzero"`
	Checks           []check `json:"checks,omitzero"`
}

// WriteState writes what `show -json` prints for a state. It writes nothing if an object does not fit its schema.
func WriteState(out io.Writer, state *statefile.State, schemas plan.Schemas) error {
	var buffer bytes.Buffer
	if err := write(&buffer, newState(state, schemas)); err != nil {
		return err
	}
	_, err := buffer.WriteTo(out)
	return err
}

func newState(state *statefile.State, schemas plan.Schemas) *stateDocument {
	document := &stateDocument{FormatVersion: stateFormat}
	if state == nil || len(state.Resources)+len(state.Outputs) == 0 {
		return document
	}
	document.TerraformVersion = cmp.Or(state.TerraformVersion, compat.TerraformVersion)
	document.Checks = newChecks(state.Checks)

	all := modules{}
	for _, addr := range slices.SortedFunc(maps.Keys(state.Resources), addrs.AbsResource.Compare) {
		resource := state.Resources[addr]
		for _, key := range slices.SortedFunc(maps.Keys(resource.Objects), func(a, b statefile.ObjectKey) int {
			return cmp.Or(a.Instance.Compare(b.Instance), cmp.Compare(a.Deposed, b.Deposed))
		}) {
			all.add(addr.Module, func() (*object, error) {
				return storedObject(addr.Instance(key.Instance), key.Deposed, resource.Provider.Provider, resource.Objects[key], schemas)
			})
		}
	}
	document.Values = &values{Outputs: map[string]output{}, RootModule: all.root()}
	for name, stored := range state.Outputs {
		document.Values.Outputs[name] = output{stored.Sensitive, stored.Deprecated, tree.From(stored.Value).JSON(), new(stored.Value.Type())}
	}
	return document
}

func storedObject(
	addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, provider addrs.Provider, stored *statefile.Object, schemas plan.Schemas,
) (*object, error) {
	schema, err := schemas.Resource(provider, addr.Resource)
	if err != nil {
		return nil, err
	}
	value, err := tree.FromState(stored, schema)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be shown: %w", addr, err)
	}
	item := &object{
		Address: addr.String(), instance: newInstance(addr, provider), SchemaVersion: stored.SchemaVersion,
		Values: value.JSON(), SensitiveValues: value.SensitiveJSON(), Tainted: stored.Tainted, DeposedKey: string(deposed),
	}
	for _, dependency := range stored.Dependencies {
		item.DependsOn = append(item.DependsOn, dependency.String())
	}
	slices.Sort(item.DependsOn)
	if stored.Identity != nil && schema.Identity != nil {
		item.IdentitySchemaVersion, item.Identity = &stored.IdentityVersion, stored.Identity
	}
	return item, nil
}
