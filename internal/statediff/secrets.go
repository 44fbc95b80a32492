package statediff

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/tfproto"
)

// secrets decides which values of a pair of objects may be shown. In doubt, none is.
type secrets struct {
	typeName string
	paths    []cty.Path
	schema   *tfproto.Schema
	// recorded says that paths has what the schema calls sensitive.
	recorded bool
}

// cover gives what to show for the values at a path, if not themselves, and how many of its steps may be shown.
func (s secrets) cover(path []jsonscan.Step, values ...[]byte) (depth int, placeholder string) {
	depth = len(path)
	for _, marked := range s.paths {
		if overlaps(marked, path) {
			depth, placeholder = min(depth, len(marked)), sensitive
		}
	}
	switch {
	case placeholder != "":
		return depth, placeholder
	case s.schema != nil:
		return coverBySchema(s.schema.Block, path)
	case !s.recorded || namesSecret(s.typeName) || namesSecret(formatSteps("", path)) || slices.ContainsFunc(values, holdsSecretKey):
		// An upgrade with no provider gives a file of today's version that has no marks yet.
		return depth, withheld
	}
	return depth, ""
}

// overlaps reports whether one path may lead into the other.
func overlaps(marked cty.Path, path []jsonscan.Step) bool {
	for i := range min(len(marked), len(path)) {
		switch step := marked[i].(type) {
		case cty.GetAttrStep:
			// The value of a dynamic attribute lies one step deeper in JSON than in its path.
			if step.Name != path[i].Key {
				return i > 0 && (path[i].Key == "value" || path[i].Key == "type")
			}
		case cty.IndexStep:
			if step.Key.Type() == cty.String && !step.Key.IsNull() && !path[i].IsIndex &&
				step.Key.AsString() != path[i].Key || path[i].Key == "value" {
				return path[i].Key == "value" || path[i].Key == "type"
			}
		}
	}
	return true
}

func coverBySchema(block *tfproto.Block, path []jsonscan.Step) (depth int, placeholder string) {
	for depth < len(path) {
		nested, attribute := block.Blocks[path[depth].Key], block.Attributes[path[depth].Key]
		depth++
		switch {
		case attribute != nil && attribute.Sensitive:
			return depth, sensitive
		case attribute != nil && attribute.Nested == nil:
			return len(path), ""
		case attribute != nil:
			nested = attribute.Nested
		case nested == nil:
			return len(path), withheld
		}
		block = &nested.Block
		if nested.Nesting != tfproto.NestingSingle && nested.Nesting != tfproto.NestingGroup {
			depth++
		}
	}
	if block.HasSensitive() {
		return len(path), sensitive
	}
	return len(path), ""
}

func namesSecret(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"password", "secret", "token", "private", "sensitive", "credential", "_key"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}

func holdsSecretKey(value []byte) bool {
	return len(value) > 0 && (value[0] == '{' || value[0] == '[') && namesSecret(string(value))
}
