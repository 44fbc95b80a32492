package statediff

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/legacy"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

func (c *comparison) attributes(before, after statefile.Entry) {
	a, b := before.Object, after.Object
	schema := c.schemas(after)
	left, leftFits := typedJSON(a, schema)
	right, rightFits := typedJSON(b, schema)
	switch {
	case leftFits && rightFits:
	case a.Flat == nil && b.Flat == nil:
		left, right = a.Attributes, b.Attributes
	default:
		left, right = untypedJSON(a, b)
	}
	secrets := secrets{typeName: before.Addr.Resource.Type, paths: slices.Concat(a.SensitivePaths, b.SensitivePaths), schema: schema,
		recorded: recordsSensitive(c.before, a) && recordsSensitive(c.after, b)}
	jsonscan.Differences(left, right, func(path []jsonscan.Step, left, right []byte) {
		if isUnset(left) && isUnset(right) {
			return
		}
		if depth, placeholder := secrets.cover(path, left, right); placeholder != "" {
			if depth < len(path) {
				left, right = []byte(placeholder), []byte(placeholder)
			}
			c.add(before.String(), formatSteps("attributes", path[:depth]), hide(left, placeholder), hide(right, placeholder))
		} else {
			c.add(before.String(), formatSteps("attributes", path), show(left), show(right))
		}
	})
}

// typedJSON writes an object's attributes as its schema has them, which puts sets in one order.
// Keys of a flatmap that the schema lacks are added as they are.
func typedJSON(object *statefile.Object, schema *tfproto.Schema) (text []byte, fits bool) {
	value, unused, fits := Typed(object, schema)
	if !fits {
		return nil, false
	}
	text, err := ctyjson.Marshal(rules.NormalizeRead(schema.Block, value), schema.Type)
	members := jsonscan.Object(text)
	for _, key := range unused {
		if !isNull(members[key]) {
			return nil, false
		}
		members[key] = jsonscan.AppendText(nil, object.Flat[key])
	}
	return jsonscan.JoinObject(members), err == nil
}

// Typed decodes an object by a schema, which may be nil, and gives the keys of a flatmap that it has no place for.
func Typed(object *statefile.Object, schema *tfproto.Schema) (value cty.Value, unused []string, fits bool) {
	if schema == nil {
		return cty.NilVal, nil, false
	}
	// cty panics on some values that contradict their type.
	defer func() { fits = recover() == nil && fits }()
	var err error
	if object.Flat != nil {
		value, unused, err = legacy.Expand(object.Flat, schema.Type)
	} else {
		value, err = ctyjson.Unmarshal(object.Attributes, schema.Type)
	}
	return value, unused, err == nil
}

func isNull(value []byte) bool { return len(value) == 0 || string(value) == "null" }

// isUnset also holds for a block with nothing set, which a flatmap cannot tell from none.
func isUnset(value []byte) bool {
	members := slices.Collect(maps.Values(jsonscan.Object(value)))
	return isNull(value) || len(members) > 0 && !slices.ContainsFunc(members, func(member []byte) bool { return !isNull(member) })
}

func show(value []byte) string {
	if len(value) == 0 {
		return ""
	}
	return string(jsonscan.Canonical(value))
}

func formatSteps(root string, path []jsonscan.Step) string {
	for _, step := range path {
		switch {
		case step.IsIndex:
			root += "[" + step.Key + "]"
		case hclsyntax.ValidIdentifier(step.Key):
			root += "." + step.Key
		default:
			root += addrs.StringKey(step.Key).String()
		}
	}
	return root
}

func pathText(path cty.Path) string { return strings.TrimPrefix(rules.FormatPath(path), ".") }

// recordsSensitive reports whether an object lists the attributes that its schema calls sensitive, as old releases did not.
func recordsSensitive(state *statefile.State, object *statefile.Object) bool {
	written, err := version.NewVersion(state.TerraformVersion)
	return object.Flat == nil && err == nil && slices.Compare(written.Segments(), []int{1, 11}) >= 0
}
