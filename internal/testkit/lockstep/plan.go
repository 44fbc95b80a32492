package lockstep

import "strconv"

// planJSON is what is read of show -json. It is no library's type, so that no fault of the tool's types hides here.
type planJSON struct {
	ResourceChanges []resourceChangeJSON  `json:"resource_changes"`
	ResourceDrift   []resourceChangeJSON  `json:"resource_drift"`
	OutputChanges   map[string]changeJSON `json:"output_changes"`
	Checks          []struct {
		checkJSON
		Instances []checkJSON
	}
}

type resourceChangeJSON struct {
	Address         string
	Deposed         string
	ProviderName    string `json:"provider_name"`
	PreviousAddress string `json:"previous_address"`
	ActionReason    string `json:"action_reason"`
	Change          changeJSON
}

type changeJSON struct {
	Actions                  []string
	Before, After, Importing tree
	AfterUnknown             tree   `json:"after_unknown"`
	BeforeSensitive          tree   `json:"before_sensitive"`
	AfterSensitive           tree   `json:"after_sensitive"`
	ReplacePaths             []tree `json:"replace_paths"`
}

type checkJSON struct {
	Address struct {
		ToDisplay string `json:"to_display"`
	}
	Status string
}

type planView struct {
	Changes, Drift map[string]resourceChangeJSON
	Outputs        map[string]changeJSON
	Checks         map[string]checkView
}

type checkView struct {
	Status  string
	Objects map[string]string // each object's status
}

func (p planJSON) view() planView {
	view := planView{
		Changes: changesByObject(p.ResourceChanges),
		Drift:   changesByObject(p.ResourceDrift),
		Outputs: map[string]changeJSON{},
		Checks:  map[string]checkView{},
	}
	for name, change := range p.OutputChanges {
		view.Outputs[name] = change.normalized()
	}
	for _, check := range p.Checks {
		objects := map[string]string{}
		for _, instance := range check.Instances {
			objects[instance.Address.ToDisplay] = instance.Status
		}
		view.Checks[check.Address.ToDisplay] = checkView{check.Status, objects}
	}
	return view
}

func changesByObject(changes []resourceChangeJSON) map[string]resourceChangeJSON {
	byObject := map[string]resourceChangeJSON{}
	for _, c := range changes {
		c.Change = c.Change.normalized()
		byObject[c.Address+" "+c.Deposed] = c
	}
	return byObject
}

func (c changeJSON) normalized() changeJSON {
	c.AfterUnknown, c.BeforeSensitive, c.AfterSensitive = marks(c.AfterUnknown), marks(c.BeforeSensitive), marks(c.AfterSensitive)
	paths := sortedJSON(c.ReplacePaths)
	c.ReplacePaths = nil
	for _, path := range paths {
		c.ReplacePaths = append(c.ReplacePaths, path)
	}
	return c
}

// marks drops the false leaves, which are optional, of an after_unknown or *_sensitive tree.
// The result is true, nil, or a map by attribute name or index.
func marks(value tree) tree {
	kept := map[string]any{}
	keep := func(key string, child tree) {
		if marked := marks(child); marked != nil {
			kept[key] = marked
		}
	}
	switch value := value.(type) {
	case bool:
		if value {
			return true
		}
	case map[string]any:
		for key, child := range value {
			keep(key, child)
		}
	case []any:
		for i, child := range value {
			keep(strconv.Itoa(i), child)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// masked hides what the plan left unknown: ids, random values and times differ from run to run.
func masked(value, unknown tree) tree {
	if unknown == true && value != nil {
		return "(known after apply)"
	}
	children, _ := unknown.(map[string]any)
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{}
		for key, child := range value {
			object[key] = masked(child, children[key])
		}
		return object
	case []any:
		list := []any{}
		for i, child := range value {
			list = append(list, masked(child, children[strconv.Itoa(i)]))
		}
		return list
	}
	return value
}
