package lockstep

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// longestShown is the size past which a recording has only the digest of an output.
const longestShown = 1000

// facts is a step's result as a recording has it. What a person would look for is spelled out. The rest is
// in digests, which keep a recording small and the peer's wording out of it.
type facts struct {
	lines    []string
	digested map[string]string // the text behind each NAME=DIGEST
	paths    placeholders
}

func newFacts(s step, view resultView, paths placeholders) *facts {
	f := &facts{digested: map[string]string{}, paths: paths}
	if view.Exit != 0 {
		f.add("exit", fmt.Sprint(view.Exit))
	}
	for _, place := range view.Places {
		f.add("reports", place)
	}
	for _, verdict := range view.Verdicts {
		f.add("test", verdict)
	}
	f.addPlan(view.Plan)
	if document, ok := view.Document.(map[string]any); ok {
		f.addDocument(document, view.Diffs)
	}
	for _, operation := range view.Operations {
		f.add(operation)
	}
	f.addOutput(s, view)
	return f
}

func (f *facts) add(words ...string) {
	f.lines = append(f.lines, f.paths.hide(strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")))
}

func (f *facts) digest(name, text string) string {
	text = f.paths.hide(text)
	sum := sha256.Sum256([]byte(text))
	word := fmt.Sprintf("%s=%x", name, sum[:4])
	f.digested[word] = text
	return word
}

func (f *facts) addPlan(plan planView) {
	f.addChanges("drift", plan.Drift)
	f.addChanges("plans", plan.Changes)
	for _, name := range slices.Sorted(maps.Keys(plan.Outputs)) {
		if actions := strings.Join(plan.Outputs[name].Actions, ","); actions != "no-op" {
			f.add("plans", actions, "output."+name)
		}
	}
	for _, address := range slices.Sorted(maps.Keys(plan.Checks)) {
		f.add("check", plan.Checks[address].Status, address)
	}
}

func (f *facts) addChanges(kind string, changes map[string]resourceChangeJSON) {
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		c := changes[key]
		words := []string{kind, strings.Join(c.Change.Actions, ","), c.Address, c.Deposed, c.ActionReason}
		if c.PreviousAddress != "" {
			words = append(words, "from", c.PreviousAddress)
		}
		if c.Change.Importing != nil {
			words = append(words, "importing", encodeJSON(c.Change.Importing))
		}
		if words[1] != "no-op" || c.PreviousAddress != "" || c.Change.Importing != nil {
			f.add(words...)
		}
	}
}

// addDocument digests the large members of the plan's JSON one by one, so that a failure says which differs.
func (f *facts) addDocument(document map[string]any, diffs []string) {
	words, rest := []string{"shows"}, maps.Clone(document)
	for _, name := range []string{"configuration", "prior_state", "resource_changes", "output_changes", "planned_values"} {
		if member, ok := rest[name]; ok {
			words = append(words, f.digest(name, encodeJSON(member)))
			delete(rest, name)
		}
	}
	f.add(append(words, f.digest("rest", encodeJSON(rest)), f.digest("text", strings.Join(diffs, "\n")))...)
}

func (f *facts) addOutput(s step, view resultView) {
	if view.Lines == nil && view.JSON == nil {
		return
	}
	text := strings.Join(view.Lines, "\n")
	if view.JSON != nil {
		text = encodeJSON(view.JSON)
	}
	onlyData := s.command == "output" || s.command == "state" && slices.Contains(s.args, "list")
	switch {
	case !onlyData || len(f.paths.hide(text)) > longestShown:
		f.add("prints", f.digest("stdout", text))
	case view.JSON != nil:
		f.add("prints", text)
	default:
		f.add("prints", fmt.Sprintf("%q", text))
	}
}

// addLocks notes the entries of a lock file that the step changed. Versions and hashes depend on what is installed.
func (f *facts) addLocks(before, after string) {
	entries := func(text string) (found []string) {
		pattern := regexp.MustCompile(`provider "([^"]+)" \{[^}]*?(?:constraints *= ("[^"]*")[^}]*)?\}`)
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			found = append(found, strings.TrimSpace(match[1]+" "+match[2]))
		}
		return found
	}
	was, is := entries(before), entries(after)
	for _, entry := range was {
		if !slices.Contains(is, entry) {
			f.add("unlocks", entry)
		}
	}
	for _, entry := range is {
		if !slices.Contains(was, entry) {
			f.add("locks", entry)
		}
	}
}

// behind gives the texts whose digests are not among the recorded facts.
func (f *facts) behind(recorded []string) string {
	var texts strings.Builder
	known := strings.Join(recorded, "\n")
	for _, word := range slices.Sorted(maps.Keys(f.digested)) {
		if !strings.Contains(known, word) {
			fmt.Fprintf(&texts, "%s stands for:\n%.4000s\n", word, f.digested[word])
		}
	}
	return texts.String()
}
