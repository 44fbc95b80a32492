package lockstep

import (
	"slices"
	"strings"
)

// excuseListed takes the deliberate differences out of a plan's JSON.
func excuseListed(document map[string]any, s step) {
	if slices.Contains(s.args, "-refresh-only") && !hasDrift(document) && !changesKnownOutput(document) {
		delete(document, "applyable")
	}
	replaced := map[tree]tree{}
	changes, _ := document["resource_changes"].([]any)
	for _, item := range changes {
		resource, _ := item.(map[string]any)
		change, _ := resource["change"].(map[string]any)
		if actions, _ := change["actions"].([]any); len(actions) > 1 {
			replaced[resource["address"]] = change["after_sensitive"]
		}
	}
	planned, _ := document["planned_values"].(map[string]any)
	dropSensitiveFlags(planned["root_module"], replaced)
}

// hasDrift does not count an object that has only moved.
func hasDrift(document map[string]any) bool {
	drift, _ := document["resource_drift"].([]any)
	return slices.ContainsFunc(drift, func(item any) bool {
		resource, _ := item.(map[string]any)
		change, _ := resource["change"].(map[string]any)
		actions, _ := change["actions"].([]any)
		return !slices.Contains(actions, "no-op")
	})
}

func changesKnownOutput(document map[string]any) bool {
	outputs, _ := document["output_changes"].(map[string]any)
	for _, item := range outputs {
		change, _ := item.(map[string]any)
		actions, _ := change["actions"].([]any)
		if !slices.Contains(actions, "no-op") && change["after_unknown"] == false {
			return true
		}
	}
	return false
}

// dropSensitiveFlags leaves the flag of a sensitive attribute of a replacement to be compared in its change alone.
func dropSensitiveFlags(module tree, replaced map[tree]tree) {
	members, _ := module.(map[string]any)
	resources, _ := members["resources"].([]any)
	for _, item := range resources {
		resource, _ := item.(map[string]any)
		dropShared(resource["sensitive_values"], replaced[resource["address"]])
	}
	children, _ := members["child_modules"].([]any)
	for _, child := range children {
		dropSensitiveFlags(child, replaced)
	}
}

// dropShared takes out of flags each attribute that the change flags too.
func dropShared(flags, ofChange tree) {
	switch flags := flags.(type) {
	case map[string]any:
		shared, _ := ofChange.(map[string]any)
		for name, flag := range shared {
			if flag == true {
				delete(flags, name)
			}
			dropShared(flags[name], flag)
		}
	case []any:
		shared, _ := ofChange.([]any)
		for i := range min(len(flags), len(shared)) {
			dropShared(flags[i], shared[i])
		}
	}
}

// hidesOneSidedBlocks reports whether the tool's text hides more blocks than Terraform's, in a plan that has
// a type of blocks which is sensitive as a whole on only one side of a change.
func hidesOneSidedBlocks(terraform, tool resultView) bool {
	hidden := func(v resultView) int {
		return strings.Count(strings.Join(v.Diffs, "\n"), "contents will not be displayed")
	}
	if hidden(tool) <= hidden(terraform) {
		return false
	}
	for _, resource := range terraform.Plan.Changes {
		c := resource.Change
		if showsBlocks(c.Before, c.BeforeSensitive, c.AfterSensitive) || showsBlocks(c.After, c.AfterSensitive, c.BeforeSensitive) {
			return true
		}
	}
	return false
}

// showsBlocks reports whether one side of a change has blocks of a type that only the other side flags.
func showsBlocks(value, flags, otherFlags tree) bool {
	members, _ := value.(map[string]any)
	own, _ := flags.(map[string]any)
	other, _ := otherFlags.(map[string]any)
	for name, flag := range other {
		if blocks, _ := members[name].([]any); flag == true && own[name] != true && len(blocks) > 0 {
			return true
		}
	}
	return false
}
