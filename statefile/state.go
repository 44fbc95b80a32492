package statefile

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
)

// State is the record of what exists, whichever format it was read from.
// New and Decode make one. It is not safe for concurrent change.
type State struct {
	// TerraformVersion is the release that wrote the file.
	TerraformVersion string
	Serial           uint64
	Lineage          string
	// Outputs are the root module's.
	Outputs   map[string]Output
	Resources map[addrs.AbsResource]*Resource
	Checks    []CheckResult
	// Origin describes the file that the state was read from. It is never written.
	Origin Origin
}

// Origin is what a file said beyond the content of its state.
type Origin struct {
	// Format is 1 to 4, or 0 if the state was not read from a file.
	Format int
	// BareProviders says that providers were spelled as before Terraform 0.13: "provider.aws".
	BareProviders bool
	// Omitted lists what the file held that the model has no place for.
	Omitted []Omission
}

// Omission is one thing that reading left out.
type Omission struct {
	// Address is that of the object, module or output. It is empty for the file as a whole.
	Address string
	What    string
	Reason  string
}

// Output is the stored value of a root output. Value has no marks.
type Output struct {
	Value     cty.Value
	Sensitive bool
	// Deprecated is the message of an output that is deprecated, which only OpenTofu allows in a root module.
	Deprecated string
}

// Resource is the objects of one resource block in one module instance.
type Resource struct {
	// Provider is a whole block. If that has for_each, each object has the key of its own instance.
	Provider addrs.AbsProviderConfig
	Objects  map[ObjectKey]*Object
}

// ObjectKey tells the objects of a resource apart.
type ObjectKey struct {
	Instance addrs.InstanceKey
	Deposed  addrs.DeposedKey
}

// Object is one real object. It is never changed once it is in a state, so states share objects.
type Object struct {
	SchemaVersion uint64
	// Attributes is a JSON object in the shape of the provider's schema. It is nil if Flat is set.
	Attributes []byte
	// Flat holds the attributes of an object that no provider has upgraded since Terraform 0.11.
	Flat           map[string]string
	SensitivePaths []cty.Path

	IdentityVersion uint64
	// Identity is a JSON object in the shape of the provider's identity schema, or nil.
	Identity []byte

	Private []byte
	Tainted bool
	// Dependencies are all the blocks that the object depended on, directly or not.
	Dependencies        []addrs.ConfigResource
	CreateBeforeDestroy bool
	// SkipDestroy is OpenTofu's note that the object is to be forgotten and never destroyed.
	SkipDestroy bool
	// ProviderKey names the instance that the object belongs to, if its resource's provider block has for_each.
	ProviderKey addrs.InstanceKey
}

// ID gives the "id" attribute, or nothing if that is not a string. It decodes no other attribute.
func (o *Object) ID() string {
	if o.Flat != nil {
		return o.Flat["id"]
	}
	if id := jsonscan.Member(o.Attributes, "id"); len(id) > 0 && id[0] == '"' {
		return jsonscan.New(id).Text()
	}
	return ""
}

// New gives an empty state with no lineage.
func New() *State {
	return &State{Outputs: map[string]Output{}, Resources: map[addrs.AbsResource]*Resource{}}
}

// Object gives the current object of an instance, or one of its deposed ones, or nil.
func (s *State) Object(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey) *Object {
	if resource := s.Resources[addr.Abs()]; resource != nil {
		return resource.Objects[ObjectKey{addr.Key, deposed}]
	}
	return nil
}

// SetObject stores an object, and makes provider the provider of its whole resource. A key in provider is for this
// object alone, and takes the place of its ProviderKey. The others lose theirs if they were keys of another block.
func (s *State) SetObject(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, provider addrs.AbsProviderConfig, object *Object) {
	resource := s.Resources[addr.Abs()]
	if resource == nil {
		resource = &Resource{Objects: map[ObjectKey]*Object{}}
		s.Resources[addr.Abs()] = resource
	}
	if !provider.SameName(resource.Provider) {
		for key, other := range resource.Objects {
			resource.Objects[key] = other.WithProviderKey(addrs.InstanceKey{})
		}
	}
	if provider.Key.Kind() != addrs.KindNone {
		object = object.WithProviderKey(provider.Key)
	}
	resource.Provider = provider.Block()
	resource.Objects[ObjectKey{addr.Key, deposed}] = object
}

// WithProviderKey gives the object with that ProviderKey: a copy, unless it has it already.
func (o *Object) WithProviderKey(key addrs.InstanceKey) *Object {
	if o.ProviderKey == key {
		return o
	}
	next := *o
	next.ProviderKey = key
	return &next
}

// ProviderOf gives the resource's provider, with the key of the instance that one of its objects belongs to.
func (r *Resource) ProviderOf(object *Object) addrs.AbsProviderConfig {
	return r.Provider.Instance(object.ProviderKey)
}

// RemoveObject forgets an object, and its resource if that was the last.
func (s *State) RemoveObject(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey) {
	if resource := s.Resources[addr.Abs()]; resource != nil {
		delete(resource.Objects, ObjectKey{addr.Key, deposed})
		if len(resource.Objects) == 0 {
			delete(s.Resources, addr.Abs())
		}
	}
}

// Clone gives a state that can be changed without changing s. The objects are shared.
func (s *State) Clone() *State {
	clone := *s
	clone.Outputs = make(map[string]Output, len(s.Outputs))
	maps.Copy(clone.Outputs, s.Outputs)
	clone.Checks = slices.Clone(s.Checks)
	clone.Resources = make(map[addrs.AbsResource]*Resource, len(s.Resources))
	for addr, resource := range s.Resources {
		clone.Resources[addr] = &Resource{Provider: resource.Provider, Objects: maps.Clone(resource.Objects)}
	}
	return &clone
}

// IsLegacy reports whether the state came from a format older than 4, or has a provider with no
// namespace. Today's Terraform and OpenTofu refuse such a state.
func (s *State) IsLegacy() bool {
	if s.Origin.BareProviders || s.Origin.Format > 0 && s.Origin.Format < currentFormat {
		return true
	}
	for _, resource := range s.Resources {
		if resource.Provider.Provider.IsLegacy() {
			return true
		}
	}
	return false
}

func (s *State) omit(address, what, reason string) {
	s.Origin.Omitted = append(s.Origin.Omitted, Omission{address, what, reason})
}
