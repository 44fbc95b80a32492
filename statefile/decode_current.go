package statefile

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/legacy"
)

// decoder reads format 4.
type decoder struct {
	*jsonscan.Scanner
	state  *State
	direct []directDependencies
	// Most objects repeat what their neighbours have, so each distinct text is parsed and kept once.
	providers    map[string]addrs.AbsProviderConfig
	blocks       map[string]addrs.ConfigResource
	dependencies map[string][]addrs.ConfigResource
	paths        map[string][]cty.Path
	unknownKeys  map[string]bool
	flatKeys     []string
}

// instance is one entry of a resource's "instances".
type instance struct {
	key       ObjectKey
	object    *Object
	dependsOn []string
	provider  string
}

func decodeCurrent(data []byte) (*State, error) {
	d := &decoder{
		Scanner: jsonscan.New(data), state: New(),
		providers: map[string]addrs.AbsProviderConfig{}, blocks: map[string]addrs.ConfigResource{},
		dependencies: map[string][]addrs.ConfigResource{}, paths: map[string][]cty.Path{}, unknownKeys: map[string]bool{},
	}
	d.state.Origin.Format = currentFormat
	d.file()
	if err := d.Finish(); err != nil {
		return nil, err
	}
	return d.state, closeDependencies(d.state, d.direct)
}

func (d *decoder) file() {
	for field := range d.Fields() {
		switch field {
		case "version", "tfhost_journal": // The second is no part of the state, and package tfhost reads it.
			d.Raw()
		case "terraform_version":
			d.state.TerraformVersion = d.Text()
		case "serial":
			d.state.Serial = d.Uint()
		case "lineage":
			d.state.Lineage = d.Text()
		case "outputs":
			for name := range d.Members() {
				d.output(name)
			}
		case "resources":
			for range d.Elements() {
				d.resource()
			}
		case "check_results":
			for range d.Elements() {
				d.state.Checks = append(d.state.Checks, d.checkResult())
			}
		case "modules":
			d.Fail(errors.New(`the key "modules" belongs to formats 1 to 3, but "version" says 4`))
		default:
			d.unknown(field)
		}
	}
}

func (d *decoder) unknown(key string) {
	d.Raw()
	if !d.unknownKeys[key] {
		d.unknownKeys[key] = true
		d.state.omit("", fmt.Sprintf("the key %q", key), "it is no part of format 4")
	}
}

func (d *decoder) output(name string) {
	var output Output
	var value, valueType []byte
	for field := range d.Fields() {
		switch field {
		case "value":
			value = d.Raw()
		case "type":
			valueType = d.Raw()
		case "sensitive":
			output.Sensitive = d.Bool()
		case "deprecated":
			output.Deprecated = d.Text()
		default:
			d.unknown(field)
		}
	}
	if _, seen := d.state.Outputs[name]; seen {
		d.Repeated(name)
	}
	var ok bool
	output.Value, ok = decodeValue(value, valueType)
	if !ok {
		d.Fail(fmt.Errorf("the value of the output %q does not fit its type", name))
	}
	d.state.Outputs[name] = output
}

func (d *decoder) resource() {
	var module, mode, typeName, name, provider string
	var instances []instance
	for field := range d.Fields() {
		switch field {
		case "module":
			module = d.Text()
		case "mode":
			mode = d.Text()
		case "type":
			typeName = d.Text()
		case "name":
			name = d.Text()
		case "provider":
			provider = d.Text()
		case "each":
			d.Raw() // The instances' keys say the same.
		case "instances":
			for range d.Elements() {
				instances = append(instances, d.instance())
			}
		default:
			d.unknown(field)
		}
	}
	addr, err := resourceAddress(module, mode, typeName, name)
	d.Fail(err)
	if err == nil {
		d.add(addr, d.providerBlock(provider, addr, instances), instances)
	}
}

func resourceAddress(module, mode, typeName, name string) (addr addrs.AbsResource, err error) {
	prefix := "resource."
	if mode == "data" {
		prefix = "data."
	} else if mode != "managed" {
		return addr, fmt.Errorf(`the mode of a resource is "managed" or "data", not %q`, mode)
	}
	addr, err = addrs.ParseAbsResource(prefix + typeName + "." + name)
	if err != nil {
		return addr, err
	}
	addr.Module, err = addrs.ParseModuleInstance(module)
	return addr, err
}

// providerBlock gives the one block that a resource and its objects name, and gives each object its key.
func (d *decoder) providerBlock(text string, addr addrs.AbsResource, instances []instance) addrs.AbsProviderConfig {
	if text == "" && len(instances) > 0 && !slices.ContainsFunc(instances, func(i instance) bool { return i.provider == "" }) {
		text = instances[0].provider
	}
	common := d.provider(text, addr)
	for _, instance := range instances {
		own := common
		if instance.provider != "" {
			own = d.provider(instance.provider, addr)
		}
		if own.Block() != common.Block() {
			d.Fail(fmt.Errorf("%s has objects of two provider blocks, %s and %s, and a resource can have only one", addr, common, own))
		}
		instance.object.ProviderKey = own.Key
	}
	return common.Block()
}

func (d *decoder) provider(text string, addr addrs.AbsResource) addrs.AbsProviderConfig {
	if provider, seen := d.providers[text]; seen {
		return provider
	}
	provider, err := legacy.ParseProvider(text, addr.Config())
	d.Fail(err)
	if !strings.Contains(text, "[") {
		d.state.Origin.BareProviders = true
	}
	if strings.Contains(text, "provider[") {
		d.providers[text] = provider // Other spellings can depend on the resource.
	}
	return provider
}

func (d *decoder) add(addr addrs.AbsResource, provider addrs.AbsProviderConfig, instances []instance) {
	resource := d.state.Resources[addr]
	if resource == nil {
		resource = &Resource{Provider: provider, Objects: make(map[ObjectKey]*Object, len(instances))}
		d.state.Resources[addr] = resource
	} else if resource.Provider != provider {
		d.Fail(fmt.Errorf("%s is listed twice, with different providers", addr))
	}
	for _, instance := range instances {
		d.Fail(resource.add(addr, instance.key, instance.object))
		if len(instance.dependsOn) > 0 {
			d.direct = append(d.direct, directDependencies{addr.Config(), instance.object, instance.dependsOn})
		}
	}
}

func (r *Resource) add(addr addrs.AbsResource, key ObjectKey, object *Object) error {
	before := len(r.Objects)
	r.Objects[key] = object
	if len(r.Objects) == before {
		return fmt.Errorf("%s is listed twice", Entry{Addr: addr.Instance(key.Instance), Deposed: key.Deposed})
	}
	return nil
}

func (d *decoder) instance() instance {
	result := instance{object: &Object{}}
	for field := range d.Fields() {
		switch field {
		case "index_key":
			result.key.Instance = d.instanceKey()
		case "deposed":
			result.key.Deposed = addrs.DeposedKey(d.Text())
			d.Fail(checkDeposedKey(result.key.Deposed))
		case "depends_on":
			result.dependsOn = d.Texts()
		case "provider":
			result.provider = d.Text()
		default:
			d.objectField(field, result.object)
		}
	}
	if result.object.Attributes != nil {
		result.object.Flat = nil
	} else if result.object.Flat == nil {
		result.object.Attributes = []byte("{}")
	}
	return result
}

func (d *decoder) objectField(field string, object *Object) {
	switch field {
	case "status":
		status := d.Text()
		object.Tainted = status == "tainted"
		if !object.Tainted && status != "" {
			d.Fail(fmt.Errorf(`the only status of an object is "tainted", not %q`, status))
		}
	case "schema_version":
		object.SchemaVersion = d.Uint()
	case "attributes":
		object.Attributes = d.RawObject()
	case "attributes_flat":
		if !d.Null() {
			object.Flat, d.flatKeys = d.TextMap(d.flatKeys)
		}
	case "sensitive_attributes":
		object.SensitivePaths = interned(d, d.paths, decodePaths)
	case "identity_schema_version":
		object.IdentityVersion = d.Uint()
	case "identity":
		object.Identity = d.RawObject()
	case "private":
		var err error
		object.Private, err = base64.StdEncoding.DecodeString(d.Text())
		if err != nil {
			d.Fail(errors.New(`"private" is not base64`))
		}
	case "dependencies":
		object.Dependencies = interned(d, d.dependencies, d.decodeDependencies)
	case "create_before_destroy":
		object.CreateBeforeDestroy = d.Bool()
	case "skip_destroy":
		object.SkipDestroy = d.Bool()
	default:
		d.unknown(field)
	}
}

func (d *decoder) instanceKey() addrs.InstanceKey {
	if d.Null() {
		return addrs.InstanceKey{}
	}
	if d.Peek() == '"' {
		return addrs.StringKey(cty.NormalizeString(d.Text()))
	}
	index := d.Uint()
	if index > math.MaxInt32 {
		d.Fail(errors.New("an instance's index is out of range"))
	}
	return addrs.IntKey(int(index))
}

func checkDeposedKey(key addrs.DeposedKey) error {
	if key != "" && (len(key) != 8 || strings.ContainsFunc(string(key), func(r rune) bool { return r <= ' ' || r > '~' })) {
		return fmt.Errorf("the key of a deposed object has 8 letters or digits, unlike %q", key)
	}
	return nil
}

// interned reads a list, which it shares with every object that has the same text.
func interned[T any](d *decoder, known map[string][]T, decode func(*jsonscan.Scanner) []T) []T {
	raw := d.Raw()
	list, seen := known[string(raw)]
	if !seen && raw != nil {
		inner := jsonscan.New(raw)
		list = decode(inner)
		d.Fail(errors.Unwrap(inner.Err()))
		known[string(raw)] = list
	}
	return list[:len(list):len(list)]
}

func (d *decoder) decodeDependencies(s *jsonscan.Scanner) []addrs.ConfigResource {
	var blocks []addrs.ConfigResource
	for range s.Elements() {
		text := s.Text()
		block, seen := d.blocks[text]
		if !seen {
			addr, err := addrs.ParseAbsResourceInstance(text)
			s.Fail(err)
			block = addr.Config()
			d.blocks[text] = block
		}
		blocks = append(blocks, block)
	}
	return blocks
}
