package roundtrip

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"pgregory.net/rapid"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/legacy"
	"github.com/tfhost/tfhost/statefile"
)

func pick[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

func upTo(t *rapid.T, most int) int { return rapid.IntRange(0, most).Draw(t, "count") }

func anyType(t *rapid.T, depth int) cty.Type {
	switch kind := upTo(t, min(2+4*depth, 6)); kind {
	case 3:
		return cty.List(anyType(t, depth-1))
	case 4:
		return cty.Set(anyType(t, depth-1))
	case 5:
		return cty.Map(anyType(t, 0))
	case 6:
		return pick(t, cty.List, cty.Set)(anyObjectType(t, depth-1))
	default:
		return []cty.Type{cty.String, cty.Number, cty.Bool}[kind]
	}
}

func anyObjectType(t *rapid.T, depth int) cty.Type {
	types := map[string]cty.Type{}
	for range 1 + upTo(t, 3) {
		types[pick(t, "a", "a_b", "a-b", "ab", "b")] = anyType(t, depth)
	}
	return cty.Object(types)
}

// anyValue has nulls only for attributes, as a flatmap does.
func anyValue(t *rapid.T, ty cty.Type) cty.Value {
	switch {
	case ty == cty.String:
		return cty.StringVal(rapid.String().Draw(t, "text"))
	case ty == cty.Number:
		return cty.MustParseNumberVal(rapid.StringMatching(`-?[1-9][0-9]{0,30}(\.[0-9]{1,20})?`).Draw(t, "number"))
	case ty == cty.Bool:
		return cty.BoolVal(pick(t, false, true))
	case ty.IsObjectType():
		attributes := map[string]cty.Value{}
		for _, name := range []string{"a", "a_b", "a-b", "ab", "b"} {
			if !ty.HasAttribute(name) {
				continue
			}
			// A set cannot hold several blocks that have nothing set, so one attribute always is.
			if len(attributes) > 0 && upTo(t, 3) == 0 {
				attributes[name] = cty.NullVal(ty.AttributeType(name))
			} else {
				attributes[name] = anyValue(t, ty.AttributeType(name))
			}
		}
		return cty.ObjectVal(attributes)
	default:
		return anyCollection(t, ty)
	}
}

func anyCollection(t *rapid.T, ty cty.Type) cty.Value {
	var elements []cty.Value
	members := map[string]cty.Value{}
	for range pick(t, 0, 1, 2, 11) {
		elements = append(elements, anyValue(t, ty.ElementType()))
		members[pick(t, "k", "k.x", "0", "#", "", "a b/é")] = elements[len(elements)-1]
	}
	switch {
	case len(elements) == 0:
		value, _ := ctyjson.Unmarshal([]byte(map[bool]string{true: "{}", false: "[]"}[ty.IsMapType()]), ty)
		return value
	case ty.IsMapType():
		return cty.MapVal(members)
	case ty.IsSetType():
		return cty.SetVal(elements)
	default:
		return cty.ListVal(elements)
	}
}

func anyFlatmap(t *rapid.T) map[string]string {
	flat, err := legacy.Flatten(anyValue(t, anyObjectType(t, 1)))
	check(t, err)
	return flat
}

func anyAddress(t *rapid.T) (addr addrs.AbsResourceInstance) {
	key := func() addrs.InstanceKey {
		return pick(t, addrs.InstanceKey{}, addrs.IntKey(0), addrs.IntKey(10), addrs.StringKey("0"), addrs.StringKey("\"${a}\".\n<"))
	}
	for range upTo(t, 2) {
		addr.Module = addr.Module.Child(pick(t, "a", "module", "3tier"), key())
	}
	addr.Resource, addr.Key = addrs.Resource{
		Mode: pick(t, addrs.Managed, addrs.Data), Type: pick(t, "t_x", "data"), Name: pick(t, "n", "é-1"),
	}, key()
	return addr
}

func anyObject(t *rapid.T) *statefile.Object {
	object := &statefile.Object{
		SchemaVersion: pick[uint64](t, 0, 1<<63), Tainted: pick(t, false, true), CreateBeforeDestroy: pick(t, false, true),
		Private: rapid.SliceOf(rapid.Byte()).Draw(t, "private"), Identity: pick(t, nil, []byte(`{"n":1}`)),
		SensitivePaths: pick(t, nil, []cty.Path{cty.GetAttrPath("a").IndexInt(1).IndexString("k"), cty.GetAttrPath("b")}),
	}
	for range upTo(t, 2) {
		object.Dependencies = append(object.Dependencies, anyAddress(t).Config())
	}
	if pick(t, false, true) {
		object.Flat = anyFlatmap(t)
		return object
	}
	value := anyValue(t, anyObjectType(t, 1))
	var err error
	object.Attributes, err = ctyjson.Marshal(value, value.Type())
	check(t, err)
	return object
}

func TestAnyStateSurvivesWritingAndReading(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		state := statefile.New()
		state.Serial, state.Lineage = rapid.Uint64().Draw(t, "serial"), rapid.String().Draw(t, "lineage")
		for i := range upTo(t, 2) {
			state.Outputs[fmt.Sprint("o", i)] = statefile.Output{Value: anyValue(t, anyType(t, 1)), Sensitive: pick(t, false, true)}
		}
		for range upTo(t, 5) {
			provider := addrs.AbsProviderConfig{Module: anyAddress(t).Module.Module(), Alias: pick(t, "", "west", "eu.west"),
				Provider: pick(t, addrs.NewLegacyProvider("t"), addrs.BuiltinProvider(), addrs.ImpliedProvider(addrs.OpenTofuRegistry, "t"))}
			state.SetObject(anyAddress(t), pick[addrs.DeposedKey](t, "", "0a1b2c3d"), provider, anyObject(t))
		}
		data := encode(t, state)
		again := decode(t, data)
		if !json.Valid(data) || !again.SameContent(state) || again.Serial != state.Serial ||
			again.Lineage != state.Lineage || !bytes.Equal(encode(t, again), data) {
			t.Fatalf("the state does not survive:\n%s", data)
		}
	})
}

func TestAnyFlatmapSurvivesDecodingAndEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := anyValue(t, anyObjectType(t, 2))
		flat, err := legacy.Flatten(value)
		check(t, err)
		expanded, unused, err := legacy.Expand(flat, value.Type())
		check(t, err)
		again, err := legacy.Flatten(expanded)
		check(t, err)
		if len(unused) > 0 || !expanded.RawEquals(value) || fmt.Sprint(again) != fmt.Sprint(flat) {
			t.Fatalf("%v comes back as %v, with %q unused", flat, again, unused)
		}
	})
}

func anyLegacyState(t *rapid.T) []byte {
	state := &legacy.State{Version: pick(t, 2, 3), Serial: 1, Lineage: "l"}
	for _, path := range [][]string{{"root"}, {"root", "2nd"}, {"root", "2nd", "inner"}}[:1+upTo(t, 2)] {
		module := legacy.Module{Path: path, Resources: map[string]legacy.Resource{}}
		provider := pick(t, "", "null.west", "provider.null", "provider.null.eu.west", "module.2nd.provider.null.1x")
		for range upTo(t, 4) {
			resource := legacy.Resource{
				Provider: provider, DependsOn: pick(t, nil, []string{"null_resource.a.*"}, []string{"null_resource.3b", "module.2nd"}),
			}
			for i := range 1 + upTo(t, 2) {
				object := legacy.Object{
					ID: fmt.Sprint(i), Attributes: anyFlatmap(t), Tainted: pick(t, false,
						true), Meta: pick(t, nil, []byte(`{"schema_version":"2","x":{}}`)),
				}
				if i == 0 {
					resource.Primary = &object
				} else {
					resource.Deposed = append(resource.Deposed, object)
				}
			}
			module.Resources[pick(t, "null_resource.a.0", "null_resource.a.11", "null_resource.3b", "data.null_data_source.c")] = resource
		}
		state.Modules = append(state.Modules, module)
	}
	data, err := legacy.Encode(state)
	check(t, err)
	return data
}

func TestUpgradingTwiceIsUpgradingOnce(t *testing.T) {
	dir, w := withState(t, nil)
	rapid.Check(t, func(rt *rapid.T) {
		original := anyLegacyState(rt)
		write(rt, original, dir, stateFile)
		trips, diags := w.RoundTripStates(t.Context(), tfhost.RoundTripOptions{Files: []string{stateFile}})
		checkDiags(rt, diags)
		if !trips[0].OK() {
			rt.Fatalf("the round trip differs: %+v\n%s", trips[0].Differences, original)
		}
		var results [2][]byte
		for i := range results {
			upgrades, diags := w.UpgradeState(t.Context(), tfhost.UpgradeStateOptions{})
			checkDiags(rt, diags)
			if upgrades[0].Due != (i == 0) {
				rt.Fatalf("run %d: %+v", i+1, upgrades[0])
			}
			results[i] = read(rt, dir, stateFile)
		}
		if upgraded := decode(rt, results[0]); !bytes.Equal(results[0], results[1]) ||
			upgraded.IsLegacy() || upgraded.Len() != decode(rt, original).Len() {
			rt.Fatalf("first:\n%s\nsecond:\n%s", results[0], results[1])
		}
	})
}
