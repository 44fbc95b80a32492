package lockstep

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Recording is what the peer gave at each step of a scenario. It stands in for a peer that is not installed.
//
// As text, each step has a line "> STEP", a line for each fact of its result, and for each file that it
// changed a line "@ PATH", followed by "+ PART<tab>VALUE" and "- PART" for the parts that it set and removed.
type Recording struct {
	steps []recordedStep
}

type recordedStep struct {
	line  string
	facts []string
	edits []edit // sorted by path and part
}

// edit sets or removes one part of a file.
type edit struct {
	path, part, value string
	remove            bool
}

// ParseRecording reads what String wrote.
func ParseRecording(text string) (*Recording, error) {
	recording, path := &Recording{}, ""
	for i, line := range strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n") {
		if line == "" {
			continue
		}
		mark, rest, _ := strings.Cut(line, " ")
		if mark == ">" {
			recording.steps, path = append(recording.steps, recordedStep{line: rest}), ""
			continue
		}
		isEdit := mark == "+" || mark == "-"
		if len(recording.steps) == 0 || isEdit && path == "" {
			return nil, fmt.Errorf("line %d of the recording belongs to no step or file", i+1)
		}
		step := &recording.steps[len(recording.steps)-1]
		switch {
		case mark == "@":
			path = rest
		case isEdit:
			part, value, _ := strings.Cut(rest, "\t")
			step.edits = append(step.edits, edit{path: path, part: part, value: value, remove: mark == "-"})
		default:
			step.facts = append(step.facts, line)
		}
	}
	return recording, nil
}

func (r *Recording) String() string {
	var steps []string
	for _, step := range r.steps {
		lines, path := append([]string{"> " + step.line}, step.facts...), ""
		for _, e := range step.edits {
			if e.path != path {
				lines, path = append(lines, "@ "+e.path), e.path
			}
			if e.remove {
				lines = append(lines, "- "+e.part)
			} else {
				lines = append(lines, "+ "+e.part+"\t"+e.value)
			}
		}
		steps = append(steps, strings.Join(lines, "\n")+"\n")
	}
	return strings.Join(steps, "\n")
}

// Providers lists the providers that the peer installed, such as "registry.terraform.io/hashicorp/null".
func (r *Recording) Providers() []string {
	sources := map[string]bool{}
	for _, step := range r.steps {
		for _, fact := range step.facts {
			if words := strings.Fields(fact); len(words) > 1 && words[0] == "locks" {
				sources[words[1]] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(sources))
}
