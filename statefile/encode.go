package statefile

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/parallel"
)

// Encode writes format 4, in the order and layout that Terraform gives it. The serial and the
// lineage are written as they are, and so is TerraformVersion unless it is empty.
func Encode(state *State) ([]byte, error) {
	e := &encoder{Writer: jsonscan.NewWriter(2, 0)}
	e.Open('{')
	e.Key("version").Uint(currentFormat)
	e.Key("terraform_version").Text(cmp.Or(state.TerraformVersion, compat.TerraformVersion))
	e.Key("serial").Uint(state.Serial)
	e.Key("lineage").Text(state.Lineage)
	e.Key("outputs").Open('{')
	for _, name := range slices.Sorted(maps.Keys(state.Outputs)) {
		if err := e.output(name, state.Outputs[name]); err != nil {
			return nil, fmt.Errorf("encode the output %q: %w", name, err)
		}
	}
	e.Close('}')
	if err := e.resources(state); err != nil {
		return nil, err
	}
	listOrNull(e.Key("check_results"), state.Checks, e.checkResult)
	e.Close('}')
	return e.Finish()
}

type encoder struct {
	*jsonscan.Writer
	// The last list of dependencies and its texts: a resource's instances nearly always have the same.
	dependencies []addrs.ConfigResource
	texts        []string
}

func fileOrder(a, b addrs.AbsResource) int {
	if order := cmp.Compare(a.Module.String(), b.Module.String()); order != 0 {
		return order
	}
	return a.Resource.Compare(b.Resource)
}

// estimateSize errs on the large side: pages never touched cost nothing, and growing would copy.
func estimateSize(state *State, resources []addrs.AbsResource) int {
	const perLine, perObject = 24, 400
	size := 4096
	for _, addr := range resources {
		size += perObject + len(addr.Module.String())
		for _, object := range state.Resources[addr].Objects {
			size += perObject + len(object.Attributes) + 2*len(object.Private) + 4*perLine*len(object.Dependencies) +
				10*perLine*len(object.SensitivePaths)
			if len(object.Attributes) > 1 && object.Attributes[1] != '\n' {
				size += perLine * (4 + bytes.Count(object.Attributes, []byte{','}))
			}
			for key, value := range object.Flat {
				size += perLine + len(key) + len(value)
			}
		}
	}
	return size
}

func listOrNull[T any](w *jsonscan.Writer, list []T, write func(T)) {
	if len(list) == 0 {
		w.Literal("null")
		return
	}
	w.Open('[')
	for _, element := range list {
		write(element)
	}
	w.Close(']')
}

func (e *encoder) output(name string, output Output) error {
	e.Key(name).Open('{')
	if err := encodeValue(e.Writer, output.Value); err != nil {
		return err
	}
	e.flag("sensitive", output.Sensitive)
	if output.Deprecated != "" {
		e.Key("deprecated").Text(output.Deprecated)
	}
	e.Close('}')
	return nil
}

func (e *encoder) flag(key string, set bool) {
	if set {
		e.Key(key).Bool(true)
	}
}

func (e *encoder) resources(state *State) error {
	parts := split(slices.SortedFunc(maps.Keys(state.Resources), fileOrder))
	sizes := parallel.Map(parts, func(_ int, part []addrs.AbsResource) int { return estimateSize(state, part) })
	writers := e.Key("resources").OpenInParts('[', sizes)
	errs := parallel.Map(parts, func(i int, part []addrs.AbsResource) error {
		own := &encoder{Writer: writers[i]}
		for _, addr := range part {
			if err := own.resource(addr, state.Resources[addr]); err != nil {
				return err
			}
		}
		return nil
	})
	e.CloseParts(']', writers)
	return cmp.Or(errs...)
}

func (e *encoder) resource(addr addrs.AbsResource, resource *Resource) error {
	if addr.Resource.Mode == addrs.Ephemeral || resource.Provider.Provider.IsZero() {
		return fmt.Errorf("encode %s: a state holds only managed resources and data sources, each with a provider", addr)
	}
	e.Open('{')
	if !addr.Module.IsRoot() {
		e.Key("module").Text(addr.Module.String())
	}
	e.Key("mode").Text(addr.Resource.Mode.String())
	e.Key("type").Text(addr.Resource.Type)
	e.Key("name").Text(addr.Resource.Name)
	// As OpenTofu writes it, either the resource names the provider or each of its objects does.
	eachNamesProvider := resource.hasProviderKeys()
	if !eachNamesProvider {
		e.Key("provider").Text(resource.Provider.String())
	}
	e.Key("instances").Open('[')
	for _, key := range resource.Keys() {
		object, provider := resource.Objects[key], ""
		if eachNamesProvider {
			provider = resource.ProviderOf(object).String()
		}
		if err := e.instance(key, object, provider); err != nil {
			return fmt.Errorf("encode %s: %w", Entry{Addr: addr.Instance(key.Instance), Deposed: key.Deposed}, err)
		}
	}
	e.Close(']')
	e.Close('}')
	return nil
}

func (r *Resource) hasProviderKeys() bool {
	for _, object := range r.Objects {
		if object.ProviderKey.Kind() != addrs.KindNone {
			return true
		}
	}
	return false
}

func (e *encoder) instance(key ObjectKey, object *Object, provider string) error {
	if object.ProviderKey.Kind() == addrs.KindInt {
		return errors.New("the key of its provider's instance is no string")
	}
	e.Open('{')
	if index, counted := key.Instance.AsInt(); index < 0 {
		return errors.New("its index is negative")
	} else if counted {
		e.Key("index_key").Uint(uint64(index))
	} else if name, named := key.Instance.AsString(); named {
		e.Key("index_key").Text(name)
	}
	if object.Tainted {
		e.Key("status").Text("tainted")
	}
	if key.Deposed != "" {
		e.Key("deposed").Text(string(key.Deposed))
	}
	if provider != "" {
		e.Key("provider").Text(provider)
	}
	err := errors.Join(checkDeposedKey(key.Deposed), e.object(object))
	e.Close('}')
	return err
}

func (e *encoder) object(object *Object) error {
	e.Key("schema_version").Uint(object.SchemaVersion)
	if object.Attributes == nil && object.Flat != nil {
		e.Key("attributes_flat").TextMap(object.Flat)
	} else if err := e.rawObject("attributes", object.Attributes); err != nil {
		return err
	}
	if err := encodePaths(e.Key("sensitive_attributes"), object.SensitivePaths); err != nil {
		return err
	}
	e.Key("identity_schema_version").Uint(object.IdentityVersion)
	if len(object.Identity) > 0 {
		if err := e.rawObject("identity", object.Identity); err != nil {
			return err
		}
	}
	if len(object.Private) > 0 {
		e.Key("private").Text(base64.StdEncoding.EncodeToString(object.Private))
	}
	if len(object.Dependencies) > 0 {
		if !slices.Equal(e.dependencies, object.Dependencies) {
			e.dependencies, e.texts = object.Dependencies, dependencyTexts(object.Dependencies)
		}
		e.Key("dependencies").Texts(e.texts)
	}
	e.flag("create_before_destroy", object.CreateBeforeDestroy)
	e.flag("skip_destroy", object.SkipDestroy)
	return nil
}

func (e *encoder) rawObject(key string, value []byte) error {
	if len(value) == 0 {
		value = []byte("{}")
	}
	if first := jsonscan.New(value).Peek(); first != '{' && first != 'n' {
		return fmt.Errorf("%s: not a JSON object", key)
	}
	e.Key(key).Raw(value)
	if e.Err() != nil {
		return fmt.Errorf("%s: %w", key, e.Err())
	}
	return nil
}

func dependencyTexts(blocks []addrs.ConfigResource) []string {
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		texts[i] = block.String()
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
