package statedown

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/statediff"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/legacy"
	"github.com/tfhost/tfhost/statefile"
)

// legacyWriter builds a file of format 1, 2 or 3.
type legacyWriter struct {
	*conversion
	format  int
	modules map[addrs.Module]legacy.Module
	counted map[addrs.ConfigResource]bool
}

func (c *conversion) legacy(format int) ([]byte, error) {
	c.checkOld()
	l := &legacyWriter{c, format, map[addrs.Module]legacy.Module{}, map[addrs.ConfigResource]bool{}}
	for entry := range c.state.Entries() {
		l.counted[entry.Addr.Config()] = entry.Addr.Key.Kind() == addrs.KindInt
	}
	for entry := range c.state.Entries() {
		l.add(entry)
	}
	if err := l.addOutputs(l.module(addrs.Module{})); err != nil {
		return nil, err
	}
	file := &legacy.State{Version: format, TerraformVersion: c.state.TerraformVersion, Serial: c.state.Serial, Lineage: c.state.Lineage}
	file.Modules = slices.SortedFunc(maps.Values(l.modules), func(a, b legacy.Module) int { return slices.Compare(a.Path, b.Path) })
	return legacy.Encode(file)
}

// module gives the entry of a module, which it adds, with those of its callers, if there is none.
func (l *legacyWriter) module(path addrs.Module) legacy.Module {
	if _, found := l.modules[path]; !found {
		l.modules[path] = legacy.Module{
			Path: append([]string{"root"}, path.Calls()...), Outputs: map[string]legacy.Output{}, Resources: map[string]legacy.Resource{},
		}
		l.module(path.Parent())
	}
	return l.modules[path]
}

func (l *legacyWriter) add(entry statefile.Entry) {
	key, err := legacy.FormatKey(entry.Addr.Resource, entry.Addr.Key)
	if err != nil {
		l.refuse(entry.Addr, "a key of for_each")
		return
	}
	if l.state.Origin.Format >= 4 && strings.ContainsFunc(entry.Addr.Config().String(), func(r rune) bool { return r > unicode.MaxASCII }) {
		l.refuse(entry.Addr.Abs(), "a name with letters outside ASCII")
	}
	object, ok := l.object(entry)
	if !ok {
		return
	}
	resources := l.module(entry.Addr.Module.Module()).Resources
	resource := resources[key]
	resource.Type, resource.Provider = entry.Addr.Resource.Type, entry.Provider.LegacyString()
	resource.DependsOn = slices.Compact(slices.Sorted(slices.Values(append(resource.DependsOn, l.dependencies(entry)...))))
	switch {
	case l.format == 1 && object.Tainted:
		object.Tainted = false
		resource.Tainted = append(resource.Tainted, object)
	case entry.Deposed != "":
		resource.Deposed = append(resource.Deposed, object)
	default:
		resource.Primary = &object
	}
	resources[key] = resource
}

func (l *legacyWriter) object(entry statefile.Entry) (legacy.Object, bool) {
	object := legacy.Object{ID: entry.Object.ID(), Attributes: entry.Object.Flat, Tainted: entry.Object.Tainted}
	if object.Attributes == nil {
		var err error
		object.Attributes, err = statediff.FlattenJSON(entry.Object.Attributes)
		object.ID = object.Attributes["id"]
		switch isData := entry.Addr.Resource.Mode == addrs.Data; {
		case isData && (err != nil || object.ID == ""):
			l.report.Add(stateup.Dropped, entry.String(), "the whole object: it has no form as a flatmap, and the next plan reads it again")
			return object, false
		case err != nil:
			l.refuse(entry, err.Error())
		case object.ID == "":
			l.refuse(entry, "an object with no id, which the target would take for gone")
		}
	}
	if entry.Object.CreateBeforeDestroy {
		l.report.Add(stateup.Dropped, entry.String(), "create_before_destroy: the target takes it from the configuration")
	}
	object.Meta = l.meta(entry)
	return object, true
}

func (l *legacyWriter) meta(entry statefile.Entry) []byte {
	private := entry.Object.Private
	if s := jsonscan.New(private); len(private) > 0 {
		s.RawObject()
		if s.Finish() != nil {
			l.refuse(entry, "private data that is not a JSON object")
			return nil
		}
	}
	meta := jsonscan.Object(private)
	delete(meta, "schema_version")
	if version := entry.Object.SchemaVersion; version > 0 {
		meta["schema_version"] = jsonscan.AppendText(nil, strconv.FormatUint(version, 10))
	}
	return jsonscan.JoinObject(meta)
}

// dependencies makes an object's dependencies relative to its module. One on anything in a called module is on all of it.
func (l *legacyWriter) dependencies(entry statefile.Entry) []string {
	var relative []string
	module := entry.Addr.Module.Module()
	for _, block := range entry.Object.Dependencies {
		key, _ := legacy.FormatKey(block.Resource, addrs.InstanceKey{})
		switch {
		case block.Module == module && l.counted[block]:
			relative = append(relative, key+".*")
		case block.Module == module:
			relative = append(relative, key)
		case module.Contains(block.Module):
			relative = append(relative, "module."+block.Module.Calls()[len(module.Calls())])
		default:
			l.report.Add(stateup.Dropped, entry.Addr.Abs().String(),
				"the dependency on %s: the target records none that leads out of a module", block)
		}
	}
	return relative
}

func (l *legacyWriter) addOutputs(root legacy.Module) error {
	for name, output := range l.state.Outputs {
		value, kind := output.Value, "string"
		switch ty := value.Type(); {
		case value.IsNull():
			l.report.Add(stateup.Dropped, "output."+name, "the whole output: it is null, and the target has no null")
			continue
		case ty.IsMapType() || ty.IsObjectType():
			kind = "map"
		case !ty.IsPrimitiveType():
			kind = "list"
		}
		text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		if err != nil {
			return err
		}
		if kind == "string" && value.Type() != cty.String && l.state.Origin.Format >= 4 {
			text = jsonscan.AppendText(nil, string(text))
			l.report.Add(stateup.Repaired, "output."+name, "becomes a string: the target has no outputs of type %s", value.Type().FriendlyName())
		}
		root.Outputs[name] = legacy.Output{Sensitive: output.Sensitive, Type: kind, Value: text}
	}
	return nil
}
