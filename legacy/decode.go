package legacy

import (
	"fmt"

	"github.com/tfhost/tfhost/internal/jsonscan"
)

// Decode reads a state in format 1, 2 or 3 from UTF-8 JSON.
// The result shares memory with data, which must not be changed afterwards.
func Decode(data []byte) (*State, error) {
	d := decoder{Scanner: jsonscan.New(data), keys: map[string][]string{}}
	state := d.state()
	if err := d.Finish(); err != nil {
		return nil, err
	}
	if err := checkVersion(state.Version); err != nil {
		return nil, err
	}
	return state, nil
}

func checkVersion(version int) error {
	if version < 1 || version > 3 {
		return fmt.Errorf("format %d is not one of the legacy formats 1 to 3", version)
	}
	return nil
}

type decoder struct {
	*jsonscan.Scanner
	// keys has the attributes that each type last had.
	keys map[string][]string
}

func (d decoder) state() *State {
	state := &State{}
	for field := range d.Fields() {
		switch field {
		case "version":
			state.Version = int(d.Uint())
		case "terraform_version":
			state.TerraformVersion = d.Text()
		case "serial":
			state.Serial = d.Uint()
		case "lineage":
			state.Lineage = d.Text()
		case "remote":
			state.Remote = d.RawObject()
		case "backend":
			state.Backend = d.RawObject()
		case "modules":
			for range d.Elements() {
				state.Modules = append(state.Modules, d.module())
			}
		case "resources":
			d.Fail(fmt.Errorf("the key %q belongs to format 4, not to formats 1 to 3", field))
		default:
			d.Raw()
		}
	}
	return state
}

func (d decoder) module() Module {
	var module Module
	for field := range d.Fields() {
		switch field {
		case "path":
			module.Path = d.Texts()
		case "outputs":
			module.Outputs = decodeMap(d, d.output)
		case "resources":
			module.Resources = decodeMap(d, d.resource)
		case "depends_on":
			module.DependsOn = d.Texts()
		default:
			d.Raw()
		}
	}
	return module
}

func decodeMap[T any](d decoder, decode func() T) map[string]T {
	values := map[string]T{}
	for key := range d.Members() {
		if _, seen := values[key]; seen {
			d.Repeated(key)
		}
		values[key] = decode()
	}
	return values
}

func (d decoder) output() Output {
	if d.Peek() == '"' {
		return Output{Type: "string", Value: d.Raw()}
	}
	var output Output
	for field := range d.Fields() {
		switch field {
		case "sensitive":
			output.Sensitive = d.Bool()
		case "type":
			output.Type = d.Text()
		case "value":
			output.Value = d.Raw()
		default:
			d.Raw()
		}
	}
	return output
}

func (d decoder) resource() Resource {
	var resource Resource
	for field := range d.Fields() {
		switch field {
		case "type":
			resource.Type = d.Text()
		case "provider":
			resource.Provider = d.Text()
		case "depends_on":
			resource.DependsOn = d.Texts()
		case "primary":
			if !d.Null() {
				resource.Primary = new(d.object(resource.Type))
			}
		case "deposed":
			resource.Deposed = d.objects(resource.Type)
		case "tainted":
			resource.Tainted = d.objects(resource.Type)
		default:
			d.Raw()
		}
	}
	return resource
}

func (d decoder) objects(typeName string) []Object {
	var objects []Object
	for range d.Elements() {
		if !d.Null() {
			objects = append(objects, d.object(typeName))
		}
	}
	return objects
}

func (d decoder) object(typeName string) Object {
	var object Object
	for field := range d.Fields() {
		switch field {
		case "id":
			object.ID = d.Text()
		case "attributes":
			object.Attributes, d.keys[typeName] = d.TextMap(d.keys[typeName])
		case "meta":
			object.Meta = d.RawObject()
		case "tainted":
			object.Tainted = d.Bool()
		default:
			d.Raw()
		}
	}
	return object
}
