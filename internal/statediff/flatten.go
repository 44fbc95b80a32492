package statediff

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tfhost/tfhost/internal/jsonscan"
)

// FlattenJSON is legacy.Flatten for attributes in JSON whose type is not known. An object in an array is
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
			f.ambiguous = fmt.Errorf("a flatmap cannot hold the key %q of %q", name, strings.TrimSuffix(prefix, "."))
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
			count++
			if f.Peek() == '{' {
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
