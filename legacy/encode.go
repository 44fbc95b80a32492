package legacy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tfhost/tfhost/internal/jsonscan"
)

// Encode writes a state in the format that its Version names.
func Encode(state *State) ([]byte, error) {
	if err := checkVersion(state.Version); err != nil {
		return nil, err
	}
	e := encoder{jsonscan.NewWriter(4, 0), state.Version}
	e.Open('{')
	e.Key("version").Uint(uint64(state.Version))
	if state.TerraformVersion != "" {
		e.Key("terraform_version").Text(state.TerraformVersion)
	}
	e.Key("serial").Uint(state.Serial)
	if state.Version > 1 || state.Lineage != "" {
		e.Key("lineage").Text(state.Lineage)
	}
	if state.Remote != nil {
		e.Key("remote").Raw(state.Remote)
	}
	if state.Backend != nil {
		e.Key("backend").Raw(state.Backend)
	}
	e.Key("modules").Open('[')
	for _, module := range state.Modules {
		if err := e.module(module); err != nil {
			return nil, err
		}
	}
	e.Close(']')
	e.Close('}')
	return e.Finish()
}

type encoder struct {
	*jsonscan.Writer
	version int
}

func (e encoder) module(module Module) error {
	e.Open('{')
	e.Key("path").Texts(module.Path)
	e.Key("outputs").Open('{')
	for _, name := range slices.Sorted(maps.Keys(module.Outputs)) {
		output := module.Outputs[name]
		if e.version == 1 && (output.Sensitive || output.Type != "string") {
			return fmt.Errorf("format 1 cannot hold the output %q: it has only strings that are not sensitive", name)
		}
		e.Key(name)
		e.output(output)
	}
	e.Close('}')
	e.Key("resources").Open('{')
	for _, key := range slices.Sorted(maps.Keys(module.Resources)) {
		e.Key(key)
		e.resource(module.Resources[key])
	}
	e.Close('}')
	e.Key("depends_on").Texts(module.DependsOn)
	e.Close('}')
	return nil
}

func (e encoder) output(output Output) {
	if e.version == 1 {
		e.Raw(output.Value)
		return
	}
	e.Open('{')
	e.Key("sensitive").Bool(output.Sensitive)
	e.Key("type").Text(output.Type)
	e.Key("value").Raw(output.Value)
	e.Close('}')
}

func (e encoder) resource(resource Resource) {
	e.Open('{')
	e.Key("type").Text(resource.Type)
	e.Key("depends_on").Texts(resource.DependsOn)
	e.Key("primary")
	if resource.Primary == nil {
		e.Literal("null")
	} else {
		e.object(*resource.Primary)
	}
	if len(resource.Tainted) > 0 {
		e.objects("tainted", resource.Tainted)
	}
	e.objects("deposed", resource.Deposed)
	e.Key("provider").Text(resource.Provider)
	e.Close('}')
}

func (e encoder) objects(key string, objects []Object) {
	e.Key(key).Open('[')
	for _, object := range objects {
		e.object(object)
	}
	e.Close(']')
}

func (e encoder) object(object Object) {
	e.Open('{')
	e.Key("id").Text(object.ID)
	e.Key("attributes").TextMap(object.Attributes)
	e.Key("meta")
	if object.Meta == nil {
		e.Literal("{}")
	} else {
		e.Raw(object.Meta)
	}
	if e.version > 1 || object.Tainted {
		e.Key("tainted").Bool(object.Tainted)
	}
	e.Close('}')
}
