package legacy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/jsonscan"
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
	return flat, flattenMembers(flat, "", object)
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
			return errKey(name, prefix)
		}
		if err := flatten(flat, prefix+name, member); err != nil {
			return err
		}
	}
	return nil
}

// FlattenJSON is Flatten for attributes in JSON whose type is not known. An object in an array is
// taken for a block, and any other for a map. After an error the result is complete but ambiguous.
func FlattenJSON(attributes []byte) (map[string]string, error) {
	if err := jsonscan.Check(attributes); err != nil {
		return nil, err
	}
	f := jsonFlattener{Scanner: jsonscan.New(attributes), flat: map[string]string{}}
	f.members("")
	return f.flat, errors.Join(f.Err(), f.ambiguous)
}

type jsonFlattener struct {
	*jsonscan.Scanner
	flat      map[string]string
	ambiguous error
}

func (f *jsonFlattener) members(prefix string) (count int) {
	for name := range f.Members() {
		if name == "%" || strings.Contains(name, ".") && (f.Peek() == '{' || f.Peek() == '[') {
			f.ambiguous = errKey(name, prefix)
		}
		if !f.Null() {
			f.value(prefix + name)
			count++
		}
	}
	return count
}

func (f *jsonFlattener) value(path string) {
	switch f.Peek() {
	case '{':
		f.flat[path+".%"] = strconv.Itoa(f.members(path + "."))
	case '[':
		count := 0
		for index := range f.Elements() {
			if count++; f.Peek() == '{' {
				f.members(path + "." + strconv.Itoa(index) + ".")
			} else if !f.Null() {
				f.value(path + "." + strconv.Itoa(index))
			}
		}
		f.flat[path+".#"] = strconv.Itoa(count)
	case '"':
		f.flat[path] = f.Text()
	default:
		f.flat[path] = string(f.Raw())
	}
}

func errKey(name, prefix string) error {
	return fmt.Errorf("a flatmap cannot hold the key %q of %q", name, strings.TrimSuffix(prefix, "."))
}
