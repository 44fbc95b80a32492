package settings

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/compat"
)

// PointerName is the file in the data directory in which init records the backend. It is no state.
const PointerName = "terraform.tfstate"

const pointerVersion = 3

// Pointer is what init recorded, in the form that Terraform reads and writes.
type Pointer struct {
	Type   string          `json:"type"`
	Config json.RawMessage `json:"config"`
	// Hash is that of the backend block alone, without -backend-config.
	Hash json.Number `json:"hash,omitempty"`
}

type pointerFile struct {
	Version          int      `json:"version"`
	TerraformVersion string   `json:"terraform_version,omitempty"`
	Backend          *Pointer `json:"backend,omitempty"`
}

// EncodePointer gives the file that records the settings in use, and the block that they were made from.
func EncodePointer(inUse, block Settings) ([]byte, error) {
	pointer, err := inUse.pointer()
	if err != nil {
		return nil, err
	}
	pointer.Hash = json.Number(fmt.Sprint(block.hash()))
	data, err := json.MarshalIndent(pointerFile{pointerVersion, compat.TerraformVersion, pointer}, "", "  ")
	return append(data, '\n'), err
}

func (s Settings) pointer() (*Pointer, error) {
	encoded, err := ctyjson.Marshal(s.spelled(s.recorded()))
	return &Pointer{Type: s.Type, Config: encoded}, err
}

// DecodePointer gives nil if the file is empty or names no backend.
func DecodePointer(data []byte) (*Pointer, error) {
	if len(data) == 0 {
		return nil, nil
	}
	var file pointerFile
	if json.Unmarshal(data, &file) != nil {
		return nil, errors.New("it is not a record of a backend")
	}
	if file.Version != pointerVersion {
		return nil, fmt.Errorf("it is in format %d, and a record of a backend is in format %d", file.Version, pointerVersion)
	}
	if file.Backend == nil || file.Backend.Type == "" {
		return nil, nil
	}
	return file.Backend, nil
}

func (p *Pointer) arguments() (map[string]cty.Value, error) {
	var config ctyjson.SimpleJSONValue
	if config.UnmarshalJSON(p.Config) != nil || !config.Type().IsObjectType() {
		return nil, errors.New("the backend's recorded arguments are not a JSON object")
	}
	return config.AsValueMap(), nil
}

// Settings are the recorded ones. Those of a nil pointer are the default.
func (p *Pointer) Settings() (Settings, error) {
	if p == nil {
		return Default(), nil
	}
	arguments, err := p.arguments()
	if err != nil {
		return Settings{}, err
	}
	dialect := dialectOf(p.Type, arguments)
	s, err := New(p.Type, withPlainTags(arguments))
	return s.In(dialect), err
}

// MadeFrom reports whether the backend block is still the one that was recorded.
func (p *Pointer) MadeFrom(block Settings) bool {
	before, err := p.Settings()
	if p == nil || err != nil || p.Type != block.Type {
		return false
	}
	block = block.In(before.dialect)
	if p.Hash.String() == fmt.Sprint(block.hash()) || before.Equal(block) {
		return true
	}
	// The hash covers the arguments that are not set, too. From a release with other
	// arguments it says nothing, and the values must do.
	arguments, _ := p.arguments()
	return len(arguments) != before.recorded().LengthInt() && block.within(before)
}

// MarshalJSON gives the settings as a saved plan holds them.
func (s Settings) MarshalJSON() ([]byte, error) {
	pointer, err := s.pointer()
	if err != nil {
		return nil, err
	}
	return json.Marshal(pointer)
}

// UnmarshalJSON reads what MarshalJSON gives.
func (s *Settings) UnmarshalJSON(data []byte) (err error) {
	var pointer Pointer
	err = json.Unmarshal(data, &pointer)
	if err == nil {
		*s, err = pointer.Settings()
	}
	return err
}
