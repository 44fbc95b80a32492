package statefile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/legacy"
)

// converter builds the model from formats 1 to 3.
type converter struct {
	state  *State
	direct []directDependencies
	// spelled has the text that each resource's provider was read from.
	spelled map[*Resource]string
}

func decodeLegacy(data []byte) (*State, error) {
	old, err := legacy.Decode(data)
	if err != nil {
		return nil, err
	}
	c := &converter{state: New(), spelled: map[*Resource]string{}}
	state := c.state
	state.TerraformVersion, state.Serial, state.Lineage = cmp.Or(old.TerraformVersion, "0.0.0"), old.Serial, old.Lineage
	state.Origin = Origin{Format: old.Version, BareProviders: true}
	for _, module := range old.Modules {
		if err := c.module(module); err != nil {
			return nil, err
		}
	}
	if old.Backend != nil && len(state.Resources)+len(state.Outputs) == 0 {
		return nil,
			fmt.Errorf("%w: it is the pointer file that init keeps in .terraform, which only says that the state is in a backend of type %q. "+
				`"state pull" prints the state`, ErrNotState, jsonscan.New(jsonscan.Member(old.Backend, "type")).Text())
	}
	if old.Backend != nil || old.Remote != nil {
		state.omit("", "the settings of the remote state", "they belong in the configuration's backend block")
	}
	return state, closeDependencies(state, c.direct)
}

func (c *converter) module(old legacy.Module) error {
	module, err := legacy.ParsePath(old.Path)
	if err != nil {
		return err
	}
	if len(old.DependsOn) > 0 {
		c.state.omit(module.String(), "the module's own dependencies", "format 4 has dependencies only between resources")
	}
	for _, name := range slices.Sorted(maps.Keys(old.Outputs)) {
		if !module.IsRoot() {
			c.state.omit(module.String(), fmt.Sprintf("the output %q", name),
				"format 4 has only the root module's outputs; a plan computes the others")
		} else if err := c.output(name, old.Outputs[name]); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(old.Resources)) {
		resource, instance, err := legacy.ParseKey(key)
		if err != nil {
			return err
		}
		addr := addrs.AbsResourceInstance{Module: module.Unkeyed(), Resource: resource, Key: instance}
		if err := c.instance(addr, old.Resources[key]); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) output(name string, old legacy.Output) error {
	var value ctyjson.SimpleJSONValue
	if _, seen := c.state.Outputs[name]; seen {
		return fmt.Errorf("the output %q is listed twice", name)
	}
	if err := value.UnmarshalJSON(old.Value); err != nil {
		return fmt.Errorf("the output %q has no valid value", name)
	}
	c.state.Outputs[name] = Output{Value: asCollections(value.Value), Sensitive: old.Sensitive}
	return nil
}

// asCollections turns tuples and objects whose elements are all of one type into lists and maps.
func asCollections(value cty.Value) cty.Value {
	if value.IsNull() || !value.CanIterateElements() || value.LengthInt() == 0 {
		return value
	}
	uniform := func(elements []cty.Value) bool {
		return !slices.ContainsFunc(elements, func(e cty.Value) bool {
			return e.Type().HasDynamicTypes() || !e.Type().Equals(elements[0].Type())
		})
	}
	if value.Type().IsTupleType() {
		elements := value.AsValueSlice()
		for i, element := range elements {
			elements[i] = asCollections(element)
		}
		if uniform(elements) {
			return cty.ListVal(elements)
		}
		return cty.TupleVal(elements)
	}
	members := value.AsValueMap()
	for key, member := range members {
		members[key] = asCollections(member)
	}
	if uniform(slices.Collect(maps.Values(members))) {
		return cty.MapVal(members)
	}
	return cty.ObjectVal(members)
}

func (c *converter) instance(addr addrs.AbsResourceInstance, old legacy.Resource) error {
	resource, err := c.resource(addr.Abs(), old.Provider)
	if err != nil {
		return err
	}
	// Objects in format 1's list of tainted ones still exist. As deposed objects they are destroyed, as they were then.
	current, deposed := old.Primary, old.Deposed
	for _, object := range old.Tainted {
		object.Tainted = true
		if current == nil {
			current = &object
		} else {
			deposed = append(deposed, object)
		}
	}
	add := func(key addrs.DeposedKey, from legacy.Object) error {
		object, err := c.object(from)
		if err != nil {
			return fmt.Errorf("%s: %w", addr, err)
		}
		if len(old.DependsOn) > 0 {
			c.direct = append(c.direct, directDependencies{addr.Config(), object, old.DependsOn})
		}
		return resource.add(addr.Abs(), ObjectKey{addr.Key, key}, object)
	}
	for i, object := range deposed {
		if err := add(addrs.DeposedKey(fmt.Sprintf("%08x", i+1)), object); err != nil {
			return err
		}
	}
	if current == nil {
		return nil
	}
	return add("", *current)
}

// resource gives the resource that an instance joins. Old formats name a provider for each instance.
func (c *converter) resource(addr addrs.AbsResource, spelling string) (*Resource, error) {
	resource := c.state.Resources[addr]
	if resource != nil && c.spelled[resource] == spelling {
		return resource, nil
	}
	provider, err := legacy.ParseProvider(spelling, addr.Config())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", addr, err)
	}
	if resource == nil {
		resource = &Resource{Objects: map[ObjectKey]*Object{}}
		c.state.Resources[addr] = resource
	} else {
		// A spelling from before 0.11 does not tell the module, so one that does overrules it.
		had, has := strings.Contains(c.spelled[resource], "provider."), strings.Contains(spelling, "provider.")
		if provider.Provider != resource.Provider.Provider ||
			provider.Alias != resource.Provider.Alias || had && has && provider != resource.Provider {
			return nil,
				fmt.Errorf("%w: the instances of %s belong to different provider configurations, %s and %s. "+
					"Apply with the old release until they agree",
					ErrUnsupported, addr, resource.Provider.LegacyString(), provider.LegacyString())
		}
		if had {
			return resource, nil
		}
	}
	resource.Provider, c.spelled[resource] = provider, spelling
	return resource, nil
}

func (c *converter) object(old legacy.Object) (*Object, error) {
	object := &Object{Flat: old.Attributes, Tainted: old.Tainted}
	if object.Flat == nil {
		object.Flat = map[string]string{}
	}
	if object.Flat["id"] == "" && old.ID != "" {
		object.Flat["id"] = old.ID
	}
	if c.state.Origin.Format < 3 {
		markMaps(object.Flat)
	}
	if len(old.Meta) <= len("{}") {
		return object, nil
	}
	meta := jsonscan.Object(old.Meta)
	if version, found := meta["schema_version"]; found {
		var err error
		object.SchemaVersion, err = strconv.ParseUint(strings.Trim(string(version), `"`), 10, 64)
		if err != nil {
			return nil, errors.New("its schema_version is not a whole number")
		}
		delete(meta, "schema_version")
	}
	if len(meta) > 0 {
		object.Private = jsonscan.Canonical(jsonscan.JoinObject(meta))
	}
	return object, nil
}

// markMaps gives maps the count key "x.%" of format 3. Older formats have "x.#" for every collection.
// Where the keys cannot tell (there are none, or all are numbers), "#" stays, for a schema to settle.
func markMaps(flat map[string]string) {
	var mapPaths []string
	for key := range flat {
		for end := range len(key) {
			if key[end] != '.' {
				continue
			}
			child, _, _ := strings.Cut(key[end+1:], ".")
			if _, counted := flat[key[:end]+".#"]; counted && child != "#" && strings.Trim(child, "-~0123456789") != "" {
				mapPaths = append(mapPaths, key[:end])
			}
		}
	}
	for _, path := range mapPaths {
		if count, counted := flat[path+".#"]; counted {
			flat[path+".%"] = count
			delete(flat, path+".#")
		}
	}
}
