// Package compare finds the differences between two plans, each as `show -json` prints it.
package compare

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/planfile"
	"github.com/tfhost/tfhost/internal/textfile"
)

// Document is the parts of a plan that are compared.
type Document struct {
	FormatVersion string         `json:"format_version"`
	PlannedValues jsontext.Value `json:"planned_values"`
	Variables     map[string]struct {
		Value jsontext.Value `json:"value"`
	} `json:"variables"`
	Changes []resourceChange  `json:"resource_changes"`
	Drift   []resourceChange  `json:"resource_drift"`
	Outputs map[string]change `json:"output_changes"`
	Checks  []check           `json:"checks"`
	Errored bool              `json:"errored"`
	// Complete is nil where a peer does not say.
	Complete *bool `json:"complete"`

	Deferred []jsontext.Value `json:"deferred_changes"`
	Actions  []*invocation    `json:"action_invocations"`
}

type resourceChange struct {
	Address         string      `json:"address"`
	PreviousAddress string      `json:"previous_address"`
	Deposed         string      `json:"deposed"`
	Provider        string      `json:"provider_name"`
	Reason          plan.Reason `json:"action_reason"`
	Change          change      `json:"change"`
}

type change struct {
	Actions         []string         `json:"actions"`
	Before          jsontext.Value   `json:"before"`
	After           jsontext.Value   `json:"after"`
	AfterUnknown    jsontext.Value   `json:"after_unknown"`
	BeforeSensitive jsontext.Value   `json:"before_sensitive"`
	AfterSensitive  jsontext.Value   `json:"after_sensitive"`
	ReplacePaths    []jsontext.Value `json:"replace_paths"`
	Importing       jsontext.Value   `json:"importing"`
}

type check struct {
	Address struct {
		ToDisplay string `json:"to_display"`
	} `json:"address"`
	Status    string  `json:"status"`
	Instances []check `json:"instances"`
}

// Parse reads a document, in any encoding that a shell may have saved it in.
func Parse(data []byte) (*Document, error) {
	if planfile.IsPlan(data) {
		return nil, errors.New("it is a saved plan, and not its JSON")
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	var d Document
	if err := json.Unmarshal(text, &d); err != nil {
		// The library's own words may quote a value.
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line := 1 + strings.Count(string(text[:min(int(syntax.ByteOffset), len(text))]), "\n")
			return nil, fmt.Errorf("it is not one whole JSON document (see line %d), as the output of `plan -json` is not", line)
		}
		return nil, errors.New("it is JSON, but not in the shape of a plan")
	}
	if d.PlannedValues == nil {
		return nil, errors.New("it is JSON, but not of a plan; `show -json` with no file describes the state")
	}
	if major, _, _ := strings.Cut(d.FormatVersion, "."); major != "0" && major != "1" {
		return nil, fmt.Errorf("it has the format %q, and tfhost reads those below 2.0", d.FormatVersion)
	}
	d.PlannedValues = nil
	return &d, nil
}

// Variable gives the value that a root variable had, if the document has it.
func (d *Document) Variable(name string) (cty.Value, bool) {
	var value ctyjson.SimpleJSONValue
	if err := value.UnmarshalJSON(d.Variables[name].Value); err != nil {
		return cty.NilVal, false
	}
	return value.Value, true
}

// Replaced lists the instances that were named with -replace.
func (d *Document) Replaced() []addrs.AbsResourceInstance {
	var replaced []addrs.AbsResourceInstance
	for _, c := range d.Changes {
		if c.Reason != plan.ReplaceByRequest {
			continue
		}
		if addr, err := addrs.ParseAbsResourceInstance(c.Address); err == nil {
			replaced = append(replaced, addr)
		}
	}
	return replaced
}

// Unsupported names what the plan has that tfhost's never do.
func (d *Document) Unsupported() []string {
	var features []string
	if len(d.Deferred) > 0 {
		features = append(features, "The plan defers changes to a later plan, which tfhost does not do.")
	}
	return features
}
