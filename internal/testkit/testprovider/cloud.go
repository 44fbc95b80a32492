package testprovider

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Cloud is an existing directory with what really exists: a file ID.json for each test_object, which a test
// may edit or remove, and calls.log. Any number of providers may share one. The empty Cloud keeps nothing.
type Cloud string

// Object is a test_object that exists.
type Object struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Value string `json:"value"`
	// Refs and FixedRefs are the IDs of the objects that this one uses.
	Refs      []string `json:"refs"`
	FixedRefs []string `json:"fixed_refs"`
}

func (o Object) uses() []string { return slices.Concat(o.Refs, o.FixedRefs) }

// Path is the file of an object.
func (c Cloud) Path(id string) string { return filepath.Join(string(c), url.PathEscape(id)+".json") }

// Objects lists what exists, in order of ID.
func (c Cloud) Objects() ([]Object, error) {
	entries, err := os.ReadDir(string(c))
	var objects []Object
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		data, err := os.ReadFile(filepath.Join(string(c), entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var object Object
		if err := errors.Join(err, json.Unmarshal(data, &object)); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, err
}

// Calls gives each call so far, as Call.String has it, in the order of their starts.
// A create, update or delete that was carried out is there again at its end, as "done create a".
func (c Cloud) Calls() []string {
	data, _ := os.ReadFile(filepath.Join(string(c), "calls.log")) // There is none before the first call.
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (c Cloud) log(line string) error {
	if c == "" {
		return nil
	}
	return appendLine(filepath.Join(string(c), "calls.log"), line)
}

// get gives null for an object that does not exist.
func (c Cloud) get(id string, t cty.Type) (cty.Value, error) {
	data, err := os.ReadFile(c.Path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return cty.NullVal(t), nil
	} else if err != nil {
		return cty.NullVal(t), err
	}
	return ctyjson.Unmarshal(data, t)
}

// put refuses an object that uses one that does not exist.
func (c Cloud) put(value cty.Value) error {
	data, err := ctyjson.Marshal(value, value.Type())
	var object Object
	if err := errors.Join(err, json.Unmarshal(data, &object)); err != nil {
		return err
	}
	for _, id := range object.uses() {
		if _, err := os.Stat(c.Path(id)); err != nil && id != "" {
			return fmt.Errorf("%s refers to %s, which does not exist", object.Name, id)
		}
	}
	whole := c.Path(object.ID) + ".new"
	return errors.Join(os.WriteFile(whole, data, 0o600), os.Rename(whole, c.Path(object.ID)))
}

// remove refuses an object that another uses.
func (c Cloud) remove(id string) error {
	objects, err := c.Objects()
	if err != nil {
		return err
	}
	for _, other := range objects {
		if other.ID != id && slices.Contains(other.uses(), id) {
			return fmt.Errorf("%s is in use by %s", id, other.ID)
		}
	}
	if err := os.Remove(c.Path(id)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
