// Package statediff compares two states by meaning, whichever formats they were read from.
package statediff

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// Difference is one place where two states differ.
type Difference struct {
	// Address is that of an object or an output. It is empty for the state as a whole.
	Address string
	// Path is empty if only one state has the object or output.
	Path string
	// Before and After are for people to read. Each is empty if that state has nothing there.
	Before, After string
}

// What stands for a value that is not shown.
const (
	present   = "(present)"
	sensitive = "(sensitive)"
	withheld  = "(may be sensitive)"
)

// Schemas gives the schema of an object's type, or nil if its provider is not at hand.
type Schemas func(statefile.Entry) *tfproto.Schema

type comparison struct {
	before, after *statefile.State
	schemas       Schemas
	differences   []Difference
}

// Compare gives the differences in order. Those between formats are none: the serial, the spelling
// of a provider, the keys of deposed objects, flatmap against JSON, no index for a count of 1.
func Compare(before, after *statefile.State, schemas Schemas) []Difference {
	c := &comparison{before: before, after: after, schemas: schemas}
	if before.Lineage != "" && after.Lineage != "" {
		c.field("", "lineage", before.Lineage, after.Lineage)
	}
	left, right := index(before, after), index(after, before)
	for _, key := range sortedKeys(left, right, objectKey.compare) {
		switch a, b := left[key], right[key]; {
		case a.Object == nil:
			c.add(b.String(), "", "", present)
		case b.Object == nil:
			c.add(a.String(), "", present, "")
		default:
			c.object(a, b)
		}
	}
	for _, name := range sortedKeys(before.Outputs, after.Outputs, cmp.Compare) {
		c.output(name)
	}
	return c.differences
}

func sortedKeys[K comparable, V any](a, b map[K]V, compare func(K, K) int) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(keys, compare)
	return slices.Compact(keys)
}

func (c *comparison) add(address, path, before, after string) {
	difference := Difference{address, path, before, after}
	if last := len(c.differences) - 1; last < 0 || c.differences[last] != difference {
		c.differences = append(c.differences, difference)
	}
}

func (c *comparison) field(address, path, before, after string) {
	if before != after {
		c.add(address, path, before, after)
	}
}

// objectKey pairs the objects of two states. Deposed ones pair by id, as their keys are arbitrary.
type objectKey struct {
	addr    addrs.AbsResourceInstance
	deposed string
}

func (k objectKey) compare(o objectKey) int {
	return cmp.Or(k.addr.Compare(o.addr), cmp.Compare(k.deposed, o.deposed))
}

func index(state, other *statefile.State) map[objectKey]statefile.Entry {
	entries := make(map[objectKey]statefile.Entry, state.Len())
	for entry := range state.Entries() {
		key := objectKey{addr: entry.Addr}
		if first := entry.Addr.Abs().Instance(addrs.IntKey(0)); state.Origin.Format < 4 && entry.Addr.Key.Kind() == addrs.KindNone &&
			other.Object(entry.Addr, "") == nil && other.Object(first, "") != nil && state.Object(first, "") == nil {
			key.addr = first
		}
		if entry.Deposed != "" {
			key.deposed = "id " + entry.Object.ID()
			for entries[key].Object != nil {
				key.deposed += "+"
			}
		}
		entries[key] = entry
	}
	return entries
}

func (c *comparison) object(before, after statefile.Entry) {
	address, a, b := before.String(), before.Object, after.Object
	if !sameProvider(before.Provider, after.Provider) {
		c.add(address, "provider", before.Provider.String(), after.Provider.String())
	}
	if a.Equal(b) {
		return
	}
	c.field(address, "tainted", strconv.FormatBool(a.Tainted), strconv.FormatBool(b.Tainted))
	c.field(address, "schema_version", strconv.FormatUint(a.SchemaVersion, 10), strconv.FormatUint(b.SchemaVersion, 10))
	c.field(address, "create_before_destroy", strconv.FormatBool(a.CreateBeforeDestroy), strconv.FormatBool(b.CreateBeforeDestroy))
	c.field(address, "skip_destroy", strconv.FormatBool(a.SkipDestroy), strconv.FormatBool(b.SkipDestroy))
	c.attributes(before, after)
	if !samePrivate(a.Private, b.Private) {
		c.add(address, "private", hide(a.Private, withheld), hide(b.Private, withheld))
	}
	if a.IdentityVersion != b.IdentityVersion || !jsonscan.Equal(a.Identity, b.Identity) {
		c.add(address, "identity", hide(a.Identity, withheld), hide(b.Identity, withheld))
	}
	c.members(address, "dependencies", texts(a.Dependencies, addrs.ConfigResource.String), texts(b.Dependencies, addrs.ConfigResource.String))
	if recordsSensitive(c.before, a) == recordsSensitive(c.after, b) {
		c.members(address, "sensitive_attributes", texts(a.SensitivePaths, pathText), texts(b.SensitivePaths, pathText))
	}
}

func texts[T any](list []T, text func(T) string) map[string]string {
	set := make(map[string]string, len(list))
	for _, element := range list {
		set[text(element)] = text(element)
	}
	return set
}

func (c *comparison) members(address, path string, before, after map[string]string) {
	for _, member := range sortedKeys(before, after, cmp.Compare) {
		c.field(address, path, before[member], after[member])
	}
}

func sameProvider(a, b addrs.AbsProviderConfig) bool {
	public := func(host string) bool { return host == addrs.TerraformRegistry || host == addrs.OpenTofuRegistry }
	p, q := a.Provider, b.Provider
	return a.SameName(b) && a.Key == b.Key && p.Type == q.Type &&
		(p == q || p.IsLegacy() || q.IsLegacy() || p.Namespace == q.Namespace && public(p.Hostname) && public(q.Hostname))
}

func samePrivate(a, b []byte) bool {
	none := func(data []byte) bool { return len(data) == 0 || string(data) == "null" || string(data) == "{}" }
	return bytes.Equal(a, b) || none(a) && none(b) || jsonscan.Check(a) == nil && jsonscan.Check(b) == nil && jsonscan.Equal(a, b)
}

func hide(value []byte, placeholder string) string {
	if len(value) == 0 {
		return ""
	}
	return placeholder
}

func (c *comparison) output(name string) {
	address := "output." + name
	a, inBefore := c.before.Outputs[name]
	b, inAfter := c.after.Outputs[name]
	if !inBefore {
		c.add(address, "", "", present)
		return
	} else if !inAfter {
		c.add(address, "", present, "")
		return
	}
	c.field(address, "sensitive", strconv.FormatBool(a.Sensitive), strconv.FormatBool(b.Sensitive))
	// What was read from JSON can be written as JSON. Without types, a tuple equals a list.
	left, _ := ctyjson.SimpleJSONValue{Value: a.Value}.MarshalJSON()
	right, _ := ctyjson.SimpleJSONValue{Value: b.Value}.MarshalJSON()
	jsonscan.Differences(left, right, func(path []jsonscan.Step, left, right []byte) {
		if a.Sensitive || b.Sensitive {
			c.add(address, "value", sensitive, sensitive)
		} else {
			c.add(address, formatSteps("value", path), show(left), show(right))
		}
	})
}
