package legacy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Flatten is the reverse of Expand. Nulls are left out, and the members of a set are numbered
// in place of their hashes, which providers work out again when they read them.
//
// It fails on what a flatmap cannot hold: a map key "%", and a dot in a key of a map of collections.
func Flatten(object cty.Value) (map[string]string, error) {
	if !object.Type().IsObjectType() || object.IsNull() || object.ContainsMarked() || !object.IsWhollyKnown() {
		return nil, errors.New("a flatmap holds an object that is known and has no marks")
	}
	flat := map[string]string{}
	if err := flattenMembers(flat, "", object); err != nil {
		return nil, err
	}
	return flat, nil
}

func flatten(flat map[string]string, path string, value cty.Value) error {
	switch ty := value.Type(); {
	case value.IsNull():
	case ty == cty.String:
		flat[path] = value.AsString()
	case ty == cty.Number:
		flat[path] = value.AsBigFloat().Text('f', -1)
	case ty == cty.Bool:
		flat[path] = strconv.FormatBool(value.True())
	case ty.IsObjectType():
		return flattenMembers(flat, path+".", value)
	case ty.IsMapType():
		flat[path+".%"] = strconv.Itoa(value.LengthInt())
		return flattenMembers(flat, path+".", value)
	case value.CanIterateElements():
		flat[path+".#"] = strconv.Itoa(value.LengthInt())
		for index, element := range value.AsValueSlice() {
			if err := flatten(flat, path+"."+strconv.Itoa(index), element); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("a flatmap cannot hold the attribute %q, of type %s", path, ty.FriendlyName())
	}
	return nil
}

func flattenMembers(flat map[string]string, prefix string, value cty.Value) error {
	for key, member := range value.Elements() {
		name := key.AsString()
		if name == "%" || strings.Contains(name, ".") && !member.Type().IsPrimitiveType() {
			return fmt.Errorf("a flatmap cannot hold the key %q of %q", name, strings.TrimSuffix(prefix, "."))
		}
		if err := flatten(flat, prefix+name, member); err != nil {
			return err
		}
	}
	return nil
}
