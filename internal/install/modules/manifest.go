package modules

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/textfile"
)

const manifestName = "modules.json"

// Record says where one module call is installed.
type Record struct {
	// Key is the names of the calls from the root, joined by dots.
	Key     string
	Source  string
	Version string `json:",omitempty"`
	// Dir has forward slashes, and is relative to the root module unless the data directory is absolute.
	Dir string
}

// manifest is modules.json, by key.
type manifest map[string]Record

type manifestFile struct{ Modules []Record }

func readManifest(dir string) (manifest, error) {
	name := filepath.Join(dir, manifestName)
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return manifest{}, nil
	} else if err != nil {
		return nil, err
	}
	var file manifestFile
	data, err = textfile.Decode(data)
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", name, err)
	}
	records := make(manifest, len(file.Modules))
	for _, record := range file.Modules {
		record.Dir = filepath.ToSlash(record.Dir)
		records[record.Key] = record
	}
	return records, nil
}

// write keeps the file private if a source may hold a password.
func (m manifest) write(dir string) error {
	m[""] = Record{Dir: "."}
	records := slices.SortedFunc(maps.Values(m), func(a, b Record) int { return strings.Compare(a.Key, b.Key) })
	data, err := json.Marshal(manifestFile{records})
	err = errors.Join(err, os.MkdirAll(dir, 0o755))
	if err != nil {
		return err
	}
	perm := fs.FileMode(0o644)
	if slices.ContainsFunc(records, func(r Record) bool { return Redact(r.Source) != r.Source }) {
		perm = 0o600
	}
	return atomicfile.Write(filepath.Join(dir, manifestName), data, perm)
}

// forget drops the records of a module and of those that it calls, directly or not.
func (m manifest) forget(key string) {
	prefix := key + "."
	maps.DeleteFunc(m, func(other string, _ Record) bool { return other == key || strings.HasPrefix(other, prefix) })
}
