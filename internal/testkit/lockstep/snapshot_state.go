package lockstep

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// stateFile is a state of format 4, with its members in the peer's order and their values as the peer wrote them.
type stateFile struct {
	Version          int                        `json:"version"`
	TerraformVersion string                     `json:"terraform_version"`
	Serial           uint64                     `json:"serial"`
	Lineage          string                     `json:"lineage"`
	Outputs          map[string]json.RawMessage `json:"outputs,omitzero"`
	Resources        []resourceFile             `json:"resources,omitzero"`
	CheckResults     []checkFile                `json:"check_results,omitzero"`
}

type resourceFile struct {
	Module    string            `json:"module,omitempty"`
	Mode      string            `json:"mode"`
	Type      string            `json:"type"`
	Name      string            `json:"name"`
	Each      string            `json:"each,omitempty"`
	Provider  string            `json:"provider,omitempty"`
	Instances []json.RawMessage `json:"instances,omitzero"`
}

type checkFile struct {
	ObjectKind string            `json:"object_kind"`
	ConfigAddr string            `json:"config_addr"`
	Status     string            `json:"status"`
	Objects    []json.RawMessage `json:"objects"`
}

// splitState gives a part for each output, resource, object and check, and one for the rest.
func splitState(text string) (parts, bool) {
	var state stateFile
	if json.Unmarshal([]byte(text), &state) != nil || state.Version != 4 {
		return nil, false
	}
	split := parts{}
	for name, output := range state.Outputs {
		split["output "+name] = encodeJSON(output)
	}
	for _, r := range state.Resources {
		address := resourceAddress(r.Module, r.Mode, r.Type, r.Name)
		for _, raw := range r.Instances {
			var instance instanceJSON
			if decodeJSON(string(raw), &instance) != nil {
				return nil, false
			}
			split[strings.TrimSpace("object "+instance.address(address)+" "+instance.Deposed)] = encodeJSON(raw)
		}
		r.Instances = nil
		split["resource "+address] = encodeJSON(r)
	}
	for _, check := range state.CheckResults {
		slices.SortFunc(check.Objects, slices.Compare)
		split["check "+check.ConfigAddr] = encodeJSON(check)
	}
	state.Outputs, state.Resources, state.CheckResults = nil, nil, nil
	split["head"] = encodeJSON(state)
	return split, true
}

func joinState(split parts) (string, error) {
	state := stateFile{Outputs: map[string]json.RawMessage{}, Resources: []resourceFile{}}
	for _, part := range slices.Sorted(maps.Keys(split)) {
		var err error
		switch kind, name, _ := strings.Cut(part, " "); kind {
		case "head":
			err = decodeJSON(split[part], &state)
		case "output":
			state.Outputs[name] = json.RawMessage(split[part])
		case "check":
			var check checkFile
			err = decodeJSON(split[part], &check)
			state.CheckResults = append(state.CheckResults, check)
		case "resource":
			resource := resourceFile{Instances: objectsOf(split, name)}
			err = decodeJSON(split[part], &resource)
			state.Resources = append(state.Resources, resource)
		}
		if err != nil {
			return "", err
		}
	}
	text, err := json.MarshalIndent(state, "", "  ")
	return string(text) + "\n", err
}

func objectsOf(split parts, resource string) []json.RawMessage {
	objects := []json.RawMessage{}
	for _, part := range slices.Sorted(maps.Keys(split)) {
		if rest, ok := strings.CutPrefix(part, "object "+resource); ok && (rest == "" || rest[0] == '[' || rest[0] == ' ') {
			objects = append(objects, json.RawMessage(split[part]))
		}
	}
	return objects
}
