package suite

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tfhost/tfhost/internal/backend"
)

const recordVersion = 1

// record says which run last applied to a kept state, and has what that run knew and the files do not say.
type record struct {
	Version   int       `json:"version"`
	Directory string    `json:"test_directory"`
	File      string    `json:"file"`
	Run       string    `json:"run"`
	StateKey  string    `json:"state_key"`
	Time      time.Time `json:"time"`
	// Doubles names the mocked providers and the overrides. With more of them, a cleanup would only pretend to destroy.
	Doubles []string `json:"doubles"`
	knowledge
	// Encrypted takes the place of the knowledge if the state is encrypted, and is encrypted as that is.
	Encrypted json.RawMessage `json:"encrypted,omitempty"`
}

// knowledge is the part of a record that may be secret.
type knowledge struct {
	// Given has the variables that were set outside the test file, but for the ephemeral ones. Outputs has those of the earlier runs.
	Given   values `json:"given"`
	Outputs values `json:"outputs"`
}

// conceal encrypts the knowledge, if the session encrypts.
func (r *record) conceal(ctx context.Context, session *backend.Session) error {
	if !session.Encrypts() {
		return nil
	}
	plain, err := json.Marshal(r.knowledge)
	if err != nil {
		return err
	}
	r.knowledge = knowledge{}
	r.Encrypted, err = session.Seal(ctx, plain)
	return err
}

// reveal undoes conceal.
func (r *record) reveal(ctx context.Context, session *backend.Session) error {
	if r.Encrypted == nil {
		return nil
	}
	plain, err := session.Unseal(ctx, r.Encrypted)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, &r.knowledge)
}

// values are stored in cty's MessagePack, which can say that one is unknown. They lose their marks.
type values map[string]cty.Value

func (v values) MarshalJSON() ([]byte, error) {
	encoded := make(map[string][]byte, len(v))
	for name, value := range v {
		value, _ = value.UnmarkDeep()
		data, err := msgpack.Marshal(value, cty.DynamicPseudoType)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		encoded[name] = data
	}
	return json.Marshal(encoded)
}

func (v *values) UnmarshalJSON(text []byte) error {
	var encoded map[string][]byte
	if err := json.Unmarshal(text, &encoded); err != nil {
		return err
	}
	*v = make(values, len(encoded))
	for name, data := range encoded {
		value, err := msgpack.Unmarshal(data, cty.DynamicPseudoType)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		(*v)[name] = value
	}
	return nil
}

func readRecord(dir string) (*record, error) {
	text, err := os.ReadFile(filepath.Join(dir, recordName))
	if err != nil {
		return nil, err
	}
	var header struct{ Version int }
	if err := json.Unmarshal(text, &header); err != nil {
		return nil, err
	}
	if header.Version != recordVersion {
		return nil, fmt.Errorf("it has the format %d, and this release reads only %d", header.Version, recordVersion)
	}
	r := new(record)
	return r, json.Unmarshal(text, r)
}

func (f *file) newRecord(s *setup) *record {
	f.mu.Lock()
	defer f.mu.Unlock()
	given, ephemeral := maps.Clone(f.given), f.ephemeralSources()
	maps.DeleteFunc(given, func(name string, _ cty.Value) bool { return ephemeral[name] })
	return &record{
		Version: recordVersion, Directory: f.tests.Directory, File: f.block.Path, Run: s.run.Name, StateKey: s.run.StateKey,
		Time: time.Now().UTC(), Doubles: s.doubles(), knowledge: knowledge{Given: given, Outputs: maps.Clone(f.outputs)},
	}
}

// ephemeralSources names the variables that are ephemeral in the file or in a run's module, and those that their values come from.
func (f *file) ephemeralSources() map[string]bool {
	found := map[string]bool{}
	var add func(name string)
	follow := func(attr *hcl.Attribute) {
		if attr == nil {
			return
		}
		for _, name := range variablesIn(attr.Expr.Variables()) {
			add(name)
		}
	}
	add = func(name string) {
		if !found[name] {
			found[name] = true
			follow(f.block.Variables[name])
		}
	}
	for name, variable := range f.block.Declared {
		if variable.Ephemeral {
			add(name)
		}
	}
	for _, r := range f.runs {
		for name, variable := range r.Config.Module.Variables {
			if variable.Ephemeral {
				add(name)
				follow(r.Variables[name])
			}
		}
	}
	return found
}

func (s *setup) doubles() []string {
	var names []string
	for provider := range s.mocks.Providers {
		names = append(names, provider.String())
	}
	for target := range s.mocks.Overrides {
		names = append(names, target.String())
	}
	slices.Sort(names)
	return names
}
