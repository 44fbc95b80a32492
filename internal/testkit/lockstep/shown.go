package lockstep

import (
	"regexp"
	"slices"
	"strings"
)

// planDocument is a plan's JSON, less the time and the order of what Terraform lists at random.
func planDocument(text string, s step) (tree, error) {
	if text == "" {
		return nil, nil
	}
	var document map[string]any
	if err := decodeJSON(text, &document); err != nil {
		return nil, err
	}
	delete(document, "timestamp")
	if s.tofu {
		excuseOpenTofu(document, s)
	}
	if s.excusing {
		excuseListed(document, s)
	}
	sortList(document, "relevant_attributes")
	sortList(document, "action_invocations")
	if document["complete"] == false {
		// With -target these depend on which module outputs Terraform happens to evaluate.
		delete(document, "relevant_attributes")
	}
	changes, _ := document["resource_changes"].([]any)
	for _, item := range changes {
		resource, _ := item.(map[string]any)
		change, _ := resource["change"].(map[string]any)
		sortList(change, "replace_paths")
	}
	// The references of attributes that are written as blocks come in any order, and so do nested modules.
	sortLists(document["configuration"], "references")
	sortLists(document["planned_values"], "child_modules")
	dropEmptyModules(document["prior_state"])
	return document, nil
}

// dropEmptyModules leaves out the modules with no objects, which Terraform lists once a move has emptied them.
func dropEmptyModules(value tree) {
	object, _ := value.(map[string]any)
	for _, child := range object {
		dropEmptyModules(child)
	}
	modules, _ := object["child_modules"].([]any)
	modules = slices.DeleteFunc(modules, func(module any) bool {
		dropEmptyModules(module)
		members, _ := module.(map[string]any)
		return len(members) == 1
	})
	delete(object, "child_modules")
	if len(modules) > 0 {
		object["child_modules"] = modules
	}
}

// sortLists sorts every list with that key, at any depth.
func sortLists(value tree, key string) {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			sortLists(child, key)
		}
		sortList(value, key)
	case []any:
		for _, child := range value {
			sortLists(child, key)
		}
	}
}

func sortList(object map[string]any, key string) {
	if list, ok := object[key].([]any); ok {
		object[key] = sortedJSON(list)
	}
}

// diffLines picks the diffs of objects and outputs, and the totals, out of a plan's text.
// Each starts with a line that can be recognized, and goes on while lines are indented.
func diffLines(text string) []string {
	start := regexp.MustCompile(`^( ? # \S|Changes to Outputs:$|Plan: )`)
	goesOn := regexp.MustCompile(`^( |[-+.]/[-+.] |$)`)
	var lines []string
	inDiff := false
	for line := range strings.SplitSeq(text, "\n") {
		was := inDiff
		inDiff = start.MatchString(line) || inDiff && goesOn.MatchString(line)
		if inDiff {
			lines = append(lines, line)
		}
		for was && !inDiff && lines[len(lines)-1] == "" {
			lines = lines[:len(lines)-1]
		}
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}
