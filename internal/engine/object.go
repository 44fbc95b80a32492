package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// object is a resource object with its values decoded. They have no marks.
type object struct {
	tfproto.Object
	sensitive []cty.Path
	standing
}

// standing is what the host, not the provider, knows of an object.
type standing struct {
	tainted             bool
	dependencies        []addrs.ConfigResource
	createBeforeDestroy bool
	skipDestroy         bool
}

func standingOf(stored *statefile.Object) standing {
	return standing{stored.Tainted, stored.Dependencies, stored.CreateBeforeDestroy, stored.SkipDestroy}
}

func absent(schema *tfproto.Schema) *object {
	return &object{Object: tfproto.Object{Value: cty.NullVal(schema.Type)}}
}

// unmarked makes an object of a value that has its sensitive parts marked.
func unmarked(value cty.Value) *object {
	o := &object{}
	o.Value, o.sensitive = marks.Split(value)
	return o
}

func (o *object) marked() cty.Value { return marks.Sensitive.Apply(o.Value, o.sensitive) }

// markSensitive makes the given paths and the schema's the sensitive ones, as far as the value has them.
func (o *object) markSensitive(schema *tfproto.Schema, paths []cty.Path) {
	if o.Value.IsNull() || !o.Value.IsKnown() {
		o.sensitive = nil
	} else {
		o.sensitive = rules.SensitivePaths(schema.Block, o.Value)
		if samePaths(paths, o.sensitive) {
			return
		}
	}
	// Marking rebuilds the whole value, which the schema's own paths do not need.
	if len(paths) > 0 {
		o.sensitive = append(o.sensitive, paths...)
		_, o.sensitive = marks.Split(o.marked())
		slices.SortFunc(o.sensitive, comparePaths)
	}
}

func (o *object) encode(schema *tfproto.Schema) (*statefile.Object, error) {
	stored := &statefile.Object{
		SchemaVersion: schema.Version, SensitivePaths: o.sensitive, Private: o.Private,
		Tainted: o.tainted, Dependencies: o.dependencies, CreateBeforeDestroy: o.createBeforeDestroy, SkipDestroy: o.skipDestroy,
	}
	var err error
	stored.Attributes, err = ctyjson.Marshal(o.Value, schema.Type)
	if err != nil {
		return nil, fmt.Errorf("its attributes cannot be stored: %w", err)
	}
	if schema.Identity != nil {
		stored.IdentityVersion = schema.Identity.Version
		if !isNull(o.Identity) {
			stored.Identity, err = ctyjson.Marshal(cty.UnknownAsNull(o.Identity), schema.Identity.Type)
			if err != nil {
				return nil, fmt.Errorf("its identity cannot be stored: %w", err)
			}
		}
	}
	return stored, nil
}

// storedValue gives an object's value for references without asking its provider.
// It is unknown if the object would need an upgrade first.
func storedValue(stored *statefile.Object, schema *tfproto.Schema) cty.Value {
	value, err := ctyjson.Unmarshal(stored.Attributes, schema.Type)
	if err != nil {
		return cty.UnknownVal(schema.Type)
	}
	o := &object{Object: tfproto.Object{Value: value}}
	o.markSensitive(schema, stored.SensitivePaths)
	return o.marked()
}

func isNull(value cty.Value) bool { return value == cty.NilVal || value.IsNull() }

// sameValue is false if either has an unknown part.
func sameValue(a, b cty.Value) bool {
	if a.RawEquals(b) {
		return a.IsWhollyKnown()
	}
	equal := a.Equals(b)
	return equal.IsKnown() && equal.True()
}

func samePaths(a, b []cty.Path) bool { return slices.EqualFunc(a, b, cty.Path.Equals) }

func comparePaths(a, b cty.Path) int {
	return strings.Compare(rules.FormatPath(a), rules.FormatPath(b))
}
