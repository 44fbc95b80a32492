package eval

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/conversion"
	"github.com/tfhost/tfhost/internal/marks"
)

// Module holds the values of one module instance during a walk. It is safe for concurrent use.
// What has not been set is unknown.
type Module struct {
	Addr   addrs.ModuleInstance
	Config *config.Config
	Parent *Module
	// Iteration is what count and each mean in the module block that made this instance.
	Iteration Iteration

	world *World

	mu                         sync.Mutex
	variables, locals, outputs map[string]cty.Value
	resources                  map[addrs.Resource]*resourceValues
	calls                      map[string]*callValues
}

type resourceValues struct {
	kind      addrs.KeyKind
	ty        cty.Type
	instances map[addrs.InstanceKey]cty.Value
	// whole is built when it is first needed, and shared until an instance changes.
	whole cty.Value
}

type callValues struct {
	instances []*Module
	// built has the call's value for each set of outputs that has been asked for.
	built map[string]cty.Value
}

// NewRoot gives the root module of a walk.
func NewRoot(cfg *config.Config, world *World) *Module {
	return &Module{Config: cfg, world: world}
}

// Detached gives a module of the same walk that has no values.
func (m *Module) Detached(cfg *config.Config) *Module { return NewRoot(cfg, m.world) }

// Expand makes the instances of a module call.
func (m *Module) Expand(call string, iterations []Iteration) []*Module {
	instances := make([]*Module, len(iterations))
	for i, iteration := range iterations {
		instances[i] = &Module{
			Addr: m.Addr.Child(call, iteration.Key), Config: m.Config.Children[call],
			Parent: m, Iteration: iteration, world: m.world,
		}
	}
	store(m, &m.calls, call, &callValues{instances: instances, built: map[string]cty.Value{}})
	return instances
}

func store[K comparable, V any](m *Module, table *map[K]V, key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if *table == nil {
		*table = map[K]V{}
	}
	(*table)[key] = value
}

// SetVariable sets the value of var.NAME.
func (m *Module) SetVariable(name string, value cty.Value) { store(m, &m.variables, name, value) }

// SetLocal sets the value of local.NAME.
func (m *Module) SetLocal(name string, value cty.Value) { store(m, &m.locals, name, value) }

// SetOutput sets a value that the calling module sees.
func (m *Module) SetOutput(name string, value cty.Value) { store(m, &m.outputs, name, value) }

// DeclareResource says that a resource's instances are known. It has none until they are set.
func (m *Module) DeclareResource(resource addrs.Resource, kind addrs.KeyKind, ty cty.Type) {
	store(m, &m.resources, resource, &resourceValues{kind: kind, ty: ty, instances: map[addrs.InstanceKey]cty.Value{}})
}

// DisableResource makes a resource null, as it is when its enabled is false.
func (m *Module) DisableResource(resource addrs.Resource) {
	nothing := cty.NullVal(cty.DynamicPseudoType)
	if resource.Mode == addrs.Ephemeral {
		nothing = nothing.Mark(marks.Ephemeral)
	}
	m.DeclareResource(resource, addrs.KindNone, cty.DynamicPseudoType)
	m.SetInstance(resource, addrs.InstanceKey{}, nothing)
}

// SetInstance sets the value of one instance of a declared resource.
func (m *Module) SetInstance(resource addrs.Resource, key addrs.InstanceKey, value cty.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	values := m.resources[resource]
	values.instances[key], values.whole = value, cty.NilVal
}

func orUnknown(value cty.Value) cty.Value {
	if value == cty.NilVal {
		return cty.DynamicVal
	}
	return value
}

// resourceValue gives a resource for references to it, with all its instances unless keys
// names the only ones that they use: those may be ready long before the rest.
func (m *Module) resourceValue(resource addrs.Resource, keys []addrs.InstanceKey) cty.Value {
	values := m.resources[resource]
	if values == nil {
		return cty.DynamicVal
	}
	if values.whole == cty.NilVal {
		if some, ok := values.only(keys); ok {
			return some
		}
		values.whole = collect(values.kind, values.instances, values.ty)
	}
	return values.whole
}

// only relies on HCL, which indexes an object with a number by the number's text.
func (r *resourceValues) only(keys []addrs.InstanceKey) (cty.Value, bool) {
	members := make(map[string]cty.Value, len(keys))
	for _, key := range keys {
		value, ok := r.instances[key]
		if !ok || key.Kind() == addrs.KindNone {
			return cty.NilVal, false
		}
		name, isName := key.AsString()
		if !isName {
			name = strings.Trim(key.String(), "[]")
		}
		members[name] = value
	}
	return cty.ObjectVal(members), true
}

// collect makes one value of a block's instances. A gap, which targeting can leave, is unknown.
func collect(kind addrs.KeyKind, instances map[addrs.InstanceKey]cty.Value, ty cty.Type) cty.Value {
	switch kind {
	case addrs.KindInt:
		length := 0
		for key := range instances {
			index, _ := key.AsInt()
			length = max(length, index+1)
		}
		elements := make([]cty.Value, length)
		for i := range elements {
			elements[i] = instances[addrs.IntKey(i)]
			if elements[i] == cty.NilVal {
				elements[i] = cty.UnknownVal(ty)
			}
		}
		return cty.TupleVal(elements)
	case addrs.KindString:
		members := make(map[string]cty.Value, len(instances))
		for key, value := range instances {
			name, _ := key.AsString()
			members[name] = value
		}
		return cty.ObjectVal(members)
	default:
		return orUnknown(instances[addrs.InstanceKey{}])
	}
}

// callValue gives a module call with the named outputs alone, or with all if a name is empty.
// The others may not be ready, and may even depend on what is being evaluated.
func (m *Module) callValue(name string, outputs []string) cty.Value {
	call := m.calls[name]
	if call == nil {
		return cty.DynamicVal
	}
	child := m.Config.Children[name]
	if slices.Contains(outputs, "") {
		outputs = slices.Collect(maps.Keys(child.Module.Outputs))
	}
	slices.Sort(outputs)
	outputs = slices.Compact(outputs)
	selection := strings.Join(outputs, " ")
	if value, ok := call.built[selection]; ok {
		return value
	}
	instances := make(map[addrs.InstanceKey]cty.Value, len(call.instances))
	for _, instance := range call.instances {
		instances[instance.Iteration.Key] = instance.outputObject(outputs)
	}
	value := instances[addrs.InstanceKey{}]
	if kind := child.Call.KeyKind(); kind != addrs.KindNone {
		if value == cty.NilVal {
			if len(child.Module.Outputs) == 0 && child.Dialect() == config.OpenTofu {
				// OpenTofu knows a module's instances only by their outputs.
				clear(instances)
			}
			value = uniform(collect(kind, instances, cty.DynamicPseudoType), child.Module, outputs)
		} else if kind == addrs.KindInt {
			value = cty.UnknownVal(cty.List(value.Type()))
		} else {
			value = cty.UnknownVal(cty.Map(value.Type()))
		}
	}
	switch {
	case child.Call.Enabled == nil:
	case len(call.instances) > 0 && call.instances[0].Iteration.Uncertain:
		value = cty.UnknownVal(value.Type())
	case len(call.instances) == 0 || len(child.Module.Outputs) == 0:
		// As in OpenTofu, a module with no outputs is null even while it is enabled.
		value = cty.NullVal(cty.DynamicPseudoType)
	}
	call.built[selection] = orUnknown(value)
	return call.built[selection]
}

// uniform makes a list or a map of a call's instances, if the module declares the whole type of every output.
func uniform(instances cty.Value, module *config.Module, outputs []string) cty.Value {
	types := make(map[string]cty.Type, len(outputs))
	for name, output := range module.Outputs {
		if output.Type.HasDynamicTypes() {
			return instances
		}
		if slices.Contains(outputs, name) {
			types[name] = output.Type.WithoutOptionalAttributesDeep()
		}
	}
	want := cty.Map(cty.Object(types))
	if instances.Type().IsTupleType() {
		want = cty.List(cty.Object(types))
	}
	if converted, err := conversion.Convert(instances, want); err == nil {
		return converted
	}
	return instances
}

// Outputs gives the module's outputs as an object.
func (m *Module) Outputs() cty.Value {
	return m.outputObject(slices.Collect(maps.Keys(m.Config.Module.Outputs)))
}

func (m *Module) outputObject(names []string) cty.Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	members := make(map[string]cty.Value, len(names))
	for _, name := range names {
		members[name] = m.outputs[name]
		if members[name] == cty.NilVal {
			members[name] = cty.UnknownVal(m.Config.Module.Outputs[name].Type.WithoutOptionalAttributesDeep())
		}
	}
	return cty.ObjectVal(members)
}
