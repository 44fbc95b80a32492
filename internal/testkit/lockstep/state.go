package lockstep

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

type stateJSON struct {
	Lineage   string
	Serial    uint64
	Outputs   map[string]outputJSON
	Resources []struct {
		Module, Mode, Type, Name, Provider string
		Instances                          []instanceJSON
	}
	CheckResults []struct {
		ConfigAddr string `json:"config_addr"`
		Status     string
		Objects    []struct {
			ObjectAddr string `json:"object_addr"`
			Status     string
		}
	} `json:"check_results"`
}

type outputJSON struct {
	Type, Value tree
	Sensitive   bool
}

type instanceJSON struct {
	IndexKey            tree `json:"index_key"`
	Status, Deposed     string
	Provider            string
	SchemaVersion       tree `json:"schema_version"`
	Attributes          tree
	SensitiveAttributes []tree `json:"sensitive_attributes"`
	Dependencies        []string
	CreateBeforeDestroy bool `json:"create_before_destroy"`
}

type stateView struct {
	Objects map[string][]objectView // by address; an instance can have several deposed objects
	Outputs map[string]outputJSON
	Checks  map[string]checkView
}

type objectView struct {
	Provider, Status          string
	SchemaVersion, Attributes tree
	Sensitive, Dependencies   []string
	CreateBeforeDestroy       bool
}

// readState gives the zero value for a missing or empty file.
func readState(dir string) (stateJSON, error) {
	var state stateJSON
	data, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return state, nil
	}
	if err == nil {
		err = decodeJSON(string(data), &state)
	}
	return state, err
}

// view leaves out what the plan left unknown.
func (s stateJSON) view(plan planJSON) stateView {
	view := stateView{Objects: map[string][]objectView{}, Outputs: map[string]outputJSON{}}
	unknown := plan.unknownByInstance()
	for _, r := range s.Resources {
		resource := resourceAddress(r.Module, r.Mode, r.Type, r.Name)
		for _, instance := range r.Instances {
			address := instance.address(resource)
			object := instance.view(cmp.Or(instance.Provider, r.Provider), r.Type, unknown[address])
			if instance.Deposed != "" {
				address += " deposed"
			}
			view.Objects[address] = append(view.Objects[address], object)
		}
	}
	for _, group := range view.Objects {
		slices.SortFunc(group, func(a, b objectView) int { return strings.Compare(encodeJSON(a), encodeJSON(b)) })
	}
	for name, output := range s.Outputs {
		output.Value = masked(output.Value, marks(plan.OutputChanges[name].AfterUnknown))
		view.Outputs[name] = output
	}
	return view
}

func resourceAddress(module, mode, resourceType, name string) string {
	steps := []string{module, strings.TrimPrefix(mode, "managed"), resourceType, name}
	return strings.Join(slices.DeleteFunc(steps, func(step string) bool { return step == "" }), ".")
}

func (i instanceJSON) address(resource string) string {
	switch key := i.IndexKey.(type) {
	case nil:
		return resource
	case string:
		return resource + "[" + strconv.Quote(key) + "]"
	default:
		return resource + "[" + encodeJSON(key) + "]"
	}
}

func (p planJSON) unknownByInstance() map[string]tree {
	unknown := map[string]tree{}
	for _, c := range p.ResourceChanges {
		if c.Deposed == "" {
			unknown[c.Address] = marks(c.Change.AfterUnknown)
		}
	}
	return unknown
}

func (i instanceJSON) view(provider, resourceType string, unknown tree) objectView {
	// terraform_data stores its dynamic values wrapped, so the paths within them are not the plan's.
	if attributes, ok := unknown.(map[string]any); ok && resourceType == "terraform_data" {
		for name := range attributes {
			attributes[name] = true
		}
	}
	return objectView{
		Provider:            provider,
		Status:              i.Status,
		SchemaVersion:       i.SchemaVersion,
		Attributes:          masked(i.Attributes, unknown),
		Sensitive:           sortedJSON(i.SensitiveAttributes),
		Dependencies:        slices.Sorted(slices.Values(i.Dependencies)),
		CreateBeforeDestroy: i.CreateBeforeDestroy,
	}
}

// exactView has every value, and the check results. Only new ids differ from run to run,
// so each is replaced by its object's address, wherever it has been copied to.
func (s stateJSON) exactView(planText string) (stateView, error) {
	const shortestRandomID = 12
	whole := s.view(planJSON{})
	text := encodeJSON(whole)
	for _, address := range slices.Sorted(maps.Keys(whole.Objects)) {
		attributes, _ := whole.Objects[address][0].Attributes.(map[string]any)
		if id, _ := attributes["id"].(string); len(id) >= shortestRandomID && !strings.Contains(planText, id) {
			text = strings.ReplaceAll(text, id, strings.Trim(encodeJSON("(id of "+address+")"), `"`))
		}
	}
	var view stateView
	if err := decodeJSON(text, &view); err != nil {
		return view, err
	}
	view.Checks = map[string]checkView{}
	for _, check := range s.CheckResults {
		objects := map[string]string{}
		for _, object := range check.Objects {
			objects[object.ObjectAddr] = object.Status
		}
		view.Checks[check.ConfigAddr] = checkView{check.Status, objects}
	}
	return view, nil
}

type historyView struct {
	LineageKept bool
	SerialRight bool // it rose, if anything changed
}

// history is nil unless there is a state both before and after.
func history(before, after stateJSON) *historyView {
	if before.Lineage == "" || after.Lineage == "" {
		return nil
	}
	same := encodeJSON(before.view(planJSON{})) == encodeJSON(after.view(planJSON{}))
	return &historyView{LineageKept: before.Lineage == after.Lineage, SerialRight: same || after.Serial > before.Serial}
}
