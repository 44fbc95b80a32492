package lockstep

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// result is what a program said in one step.
type result struct {
	exit           int
	stdout, output string // output has both streams, of every command of the step
	plan           planJSON
	planText       string
	planOutput     string // what plan itself printed
	generated      string // the file that a query wrote
	events         []event
	places         []string // of the diagnostics, for a step with "@"
	verdicts       []string // of the step test
}

// event is the start or the end of an operation, such as "create:null_resource.a" or "invoke:action.a_b.c@null_resource.a".
type event struct{ kind, operation string }

const (
	applyStart    = "apply_start"
	applyComplete = "apply_complete"
	applyErrored  = "apply_errored"
)

func parseEvents(stream string) ([]event, error) {
	var events []event
	for line := range strings.Lines(stream) {
		var message struct {
			Type string
			Hook hookJSON
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := decodeJSON(line, &message); err != nil {
			return nil, err
		}
		kind := strings.Replace(message.Type, "action_", "apply_", 1)
		if slices.Contains([]string{applyStart, applyComplete, applyErrored}, kind) {
			events = append(events, event{kind, message.Hook.operation()})
		}
	}
	return events, nil
}

type hookJSON struct {
	// Action is a verb, or describes an action block's instance.
	Action    tree
	Resource  struct{ Addr string }
	Lifecycle *struct{ Resource struct{ Addr string } }
}

func (h hookJSON) operation() string {
	action, isBlock := h.Action.(map[string]any)
	switch {
	case !isBlock:
		return fmt.Sprint(h.Action, ":", h.Resource.Addr)
	case h.Lifecycle == nil:
		return fmt.Sprint("invoke:", action["addr"])
	default:
		return fmt.Sprint("invoke:", action["addr"], "@", h.Lifecycle.Resource.Addr)
	}
}

// expect checks a says, hides or order step.
func (r result) expect(s step) error {
	text := strings.Join(strings.Fields(regexp.MustCompile("\x1b\\[[0-9;]*m|│").ReplaceAllString(r.output, " ")), " ")
	switch s.command {
	case "says":
		pattern, err := regexp.Compile("(?i)" + s.args[0])
		if err != nil {
			return err
		}
		if !pattern.MatchString(text) {
			return fmt.Errorf("the output lacks /%s/\n%s", s.args[0], r.output)
		}
	case "hides":
		if strings.Contains(text, s.args[0]) {
			return fmt.Errorf("the output shows %q\n%s", s.args[0], r.output)
		}
	case "order":
		for i := 1; i < len(s.args); i++ {
			end := slices.Index(r.events, event{applyComplete, s.args[i-1]})
			if end < 0 || !slices.Contains(r.events[end:], event{applyStart, s.args[i]}) {
				return fmt.Errorf("%s did not finish before %s started: %v", s.args[i-1], s.args[i], r.events)
			}
		}
	}
	return nil
}

type resultView struct {
	Exit       int
	Plan       planView
	Document   tree     // the whole of show -json for the plan
	Diffs      []string // the lines of the plan's text that are not prose
	Operations []string // those that completed or failed, sorted
	Places     []string // of the diagnostics, for a step with "@"
	Verdicts   []string // of the step test
	Lines      []string // of standard output, for a step with "="
	JSON       tree     // the same, with -json
}

func (r result) view(s step) (resultView, error) {
	view := resultView{Exit: r.exit, Plan: r.plan.view(), Diffs: diffLines(r.planOutput), Places: r.places, Verdicts: r.verdicts}
	var err error
	view.Document, err = planDocument(r.planText, s)
	if err != nil {
		return view, err
	}
	if s.tofu {
		view.Diffs = diffsUnderOpenTofu(view.Diffs, r.plan, s)
	}
	for _, e := range r.events {
		if e.kind != applyStart {
			view.Operations = append(view.Operations, e.kind+" "+e.operation)
		}
	}
	slices.Sort(view.Operations)
	view.Operations = slices.Compact(view.Operations)
	if !s.exact || s.applies() || s.places {
		return view, nil
	}
	if s.command == "query" {
		view.Lines, err = r.queryLines(s)
		return view, err
	}
	if !slices.Contains(s.args, "-json") {
		view.Lines = strings.Split(r.stdout, "\n")
		return view, nil
	}
	err = decodeJSON(r.stdout, &view.JSON)
	if object, ok := view.JSON.(map[string]any); ok && s.command == "show" {
		delete(object, "terraform_version")
	}
	if object, ok := view.JSON.(map[string]any); ok && s.command == "providers" {
		schemas, _ := object["provider_schemas"].(map[string]any)
		blankProse(schemas["terraform.io/builtin/terraform"])
	}
	return view, err
}

// blankProse empties the documentation in a schema. That of the built-in provider is each tool's own.
func blankProse(schema tree) {
	object, _ := schema.(map[string]any)
	for key, member := range object {
		if _, isText := member.(string); isText && (key == "description" || key == "summary") {
			object[key] = ""
		}
		blankProse(member)
	}
}

// tree is a decoded JSON value, whose numbers keep every digit.
type tree = any

func decodeJSON[T any](text string, into *T) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("unreadable JSON %.200q: %w", text, err)
	}
	if decoder.More() {
		return fmt.Errorf("more than one JSON value in %.200q", text)
	}
	return nil
}

// encodeJSON gives equal values the same text, for sorting them.
func encodeJSON[T any](value T) string {
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return string(text)
}

func sortedJSON(values []tree) []string {
	var texts []string
	for _, value := range values {
		texts = append(texts, encodeJSON(value))
	}
	slices.Sort(texts)
	return texts
}
