package legacy_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/legacy"
)

var (
	block    = cty.Object(map[string]cty.Type{"n": cty.Number})
	testType = cty.Object(map[string]cty.Type{
		"b": cty.Bool, "n": cty.Number, "list": cty.List(cty.String), "map": cty.Map(cty.String), "lists": cty.Map(cty.List(cty.Bool)),
		"set": cty.Set(block), "one": block, "any": cty.DynamicPseudoType, "pair": cty.Tuple([]cty.Type{cty.String, block}),
	})
)

func flatmap(text string) map[string]string {
	flat := map[string]string{}
	for entry := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(entry, "=")
		flat[key] = value
	}
	return flat
}

var expansions = []struct {
	name, flat, attribute, want string
	unused                      []string
}{
	{"bool as a digit", "b=1", "b", "true", nil},
	{"empty number", "n=", "n", "null", nil},
	{"every digit", "n=9007199254740993", "n", "9007199254740993", nil},
	{"unknown", "n=74D93920-ED26-11E3-AC10-0800200C9A66", "n", "null", []string{"n"}},
	{"no count", "list.0=a", "list", "null", []string{"list.0"}},
	{"empty list", "list.#=0", "list", "[]", nil},
	{"list by number", "list.#=11 list.10=k list.2=c", "list", `[null,null,"c",null,null,null,null,null,null,null,"k"]`, nil},
	{"stale element", "list.#=1 list.0=a list.1=b", "list", `["a"]`, []string{"list.1"}},
	{"list that was a set", "list.#=2 list.123456=a list.98765=b", "list", `["a","b"]`, nil},
	{"dots in keys", "map.%=9 map.a=1 map.a.b=2 map.0=3 map.#=4", "map", `{"#":"4","0":"3","a":"1","a.b":"2"}`, nil},
	{"map of format 2", "map.#=1 map.0=a", "map", `{"0":"a"}`, nil},
	{"map of lists", "lists.%=1 lists.k.#=1 lists.k.0=true", "lists", `{"k":[true]}`, nil},
	{"set with a wrong count", "set.#=5 set.~12.n=1 set.-7.n=2", "set", `[{"n":1},{"n":2}]`, nil},
	{"set of one empty block", "set.#=1", "set", `[{"n":null}]`, nil},
	{"object that was a list", "one.#=1 one.0.n=3", "one", `{"n":3}`, nil},
	{"tuple", "pair.#=2 pair.0=a pair.1.n=1", "pair", `["a",{"n":1}]`, nil},
}

func TestExpand(t *testing.T) {
	for _, c := range expansions {
		t.Run(c.name, func(t *testing.T) {
			value, unused, err := legacy.Expand(flatmap(c.flat), testType)
			if err != nil {
				t.Fatal(err)
			}
			got, err := json.Marshal(ctyjson.SimpleJSONValue{Value: value.GetAttr(c.attribute)})
			if err != nil || string(got) != c.want || !slices.Equal(unused, c.unused) {
				t.Errorf("got %s, unused %q, error %v; want %s, unused %q", got, unused, err, c.want, c.unused)
			}
		})
	}
}

func TestExpandRefuses(t *testing.T) {
	for flat, want := range map[string]string{
		"b=hunter2": "not a bool", "n=hunter2": "not a number", "n=1e99999999": "not a number", "n=Inf": "not a number",
		"list.#=-1": "not a count", "list.#=1000000000": "far more", "any=hunter2": "any type", "one.#=2": "several", "pair.#=1": "wrong number",
	} {
		if _, _, err := legacy.Expand(flatmap(flat), testType); err == nil ||
			!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error with %q and no value", flat, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, c := range expansions {
		f.Add(c.flat)
	}
	f.Fuzz(func(t *testing.T, flat string) {
		value, _, err := legacy.Expand(flatmap(flat), testType)
		if err != nil {
			return
		}
		if _, err := ctyjson.Marshal(value, testType); err != nil || value.Type().TestConformance(testType) != nil {
			t.Fatalf("%#v does not fit its type: %v", value, err)
		}
	})
}
