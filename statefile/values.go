package statefile

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/jsonscan"
)

// decodeValue reads a value and its type. It gives no reason for a failure, as cty's may quote a secret.
func decodeValue(value, valueType []byte) (result cty.Value, ok bool) {
	// cty panics on some values that contradict their type, such as a list of unlike elements.
	defer func() { ok = recover() == nil && ok }()
	ty, err := ctyjson.UnmarshalType(valueType)
	if err != nil {
		return cty.NilVal, false
	}
	result, err = ctyjson.Unmarshal(value, ty.WithoutOptionalAttributesDeep())
	return result, err == nil
}

// encodeValue writes the members "value" and "type".
func encodeValue(w *jsonscan.Writer, value cty.Value) error {
	if value == cty.NilVal {
		return errors.New("it has no value")
	}
	text, err := ctyjson.Marshal(value, value.Type())
	if err != nil {
		return err
	}
	typeText, err := ctyjson.MarshalType(value.Type())
	if err != nil {
		return err
	}
	w.Key("value").Raw(text)
	w.Key("type").Raw(typeText)
	return w.Err()
}

func decodePaths(s *jsonscan.Scanner) []cty.Path {
	var paths []cty.Path
	for range s.Elements() {
		var path cty.Path
		for range s.Elements() {
			step := jsonscan.Object(s.RawObject())
			switch kind, value := jsonscan.New(step["type"]).Text(), step["value"]; kind {
			case "get_attr":
				name := jsonscan.New(value)
				path = append(path, cty.GetAttrStep{Name: name.Text()})
				if name.Err() != nil {
					s.Fail(errors.New("a sensitive path has a name that is not a string"))
				}
			case "index":
				key, ok := decodeValue(jsonscan.Member(value, "value"), jsonscan.Member(value, "type"))
				path = append(path, cty.IndexStep{Key: key})
				if !ok {
					s.Fail(errors.New("a sensitive path has an index that does not fit its type"))
				}
			default:
				s.Fail(fmt.Errorf("a sensitive path has a step of the unknown type %q", kind))
			}
		}
		paths = append(paths, path)
	}
	return paths
}

func encodePaths(w *jsonscan.Writer, paths []cty.Path) error {
	w.Open('[')
	for _, path := range paths {
		w.Open('[')
		for _, step := range path {
			w.Open('{')
			switch step := step.(type) {
			case cty.GetAttrStep:
				w.Key("type").Text("get_attr")
				w.Key("value").Text(step.Name)
			case cty.IndexStep:
				w.Key("type").Text("index")
				w.Key("value").Open('{')
				if err := encodeValue(w, step.Key); err != nil {
					return fmt.Errorf("sensitive path: %w", err)
				}
				w.Close('}')
			}
			w.Close('}')
		}
		w.Close(']')
	}
	w.Close(']')
	return nil
}
