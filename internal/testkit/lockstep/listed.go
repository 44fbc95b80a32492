package lockstep

import "slices"

// excuseListed takes the deliberate differences out of a plan's JSON.
func excuseListed(document map[string]any, s step) {
	if slices.Contains(s.args, "-refresh-only") && !hasDrift(document) {
		delete(document, "applyable")
	}
	replaced := map[tree]bool{}
	changes, _ := document["resource_changes"].([]any)
	for _, item := range changes {
		resource, _ := item.(map[string]any)
		change, _ := resource["change"].(map[string]any)
		if actions, _ := change["actions"].([]any); len(actions) > 1 {
			replaced[resource["address"]] = true
		}
	}
	planned, _ := document["planned_values"].(map[string]any)
	dropSensitiveValues(planned["root_module"], replaced)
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

// dropSensitiveValues leaves an object's flags to be compared in its change alone.
func dropSensitiveValues(module tree, addresses map[tree]bool) {
	members, _ := module.(map[string]any)
	resources, _ := members["resources"].([]any)
	for _, item := range resources {
		if resource, _ := item.(map[string]any); addresses[resource["address"]] {
			delete(resource, "sensitive_values")
		}
	}
	children, _ := members["child_modules"].([]any)
	for _, child := range children {
		dropSensitiveValues(child, addresses)
	}
}
