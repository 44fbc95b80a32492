package planjson

import (
	"io"

	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// testSchemas end the plan and the state of a test's run.
type testSchemas struct {
	FormatVersion string                    `json:"provider_format_version"`
	Schemas       map[string]providerSchema `json:"provider_schemas,omitempty"`
}

// WriteTestPlan writes the test_plan of `test -json -verbose`.
func WriteTestPlan(out io.Writer, in Input) error {
	whole := in.document()
	return write(out, struct {
		FormatVersion      string                  `json:"plan_format_version"`
		OutputChanges      map[string]change       `json:"output_changes,omitempty"`
		ResourceChanges    []lazy[*resourceChange] `json:"resource_changes,omitzero"`
		ResourceDrift      []lazy[*resourceChange] `json:"resource_drift,omitzero"`
		RelevantAttributes []relevantAttribute     `json:"relevant_attributes,omitzero"`
		testSchemas
	}{
		planFormat, whole.OutputChanges, whole.ResourceChanges, whole.ResourceDrift, whole.RelevantAttributes,
		testSchemas{schemaFormat, newProviderSchemas(in.Schemas)},
	})
}

// WriteTestState writes the test_state of `test -json -verbose`.
func WriteTestState(out io.Writer, state *statefile.State, schemas plan.Schemas) error {
	var content values
	if whole := newState(state, schemas); whole.Values != nil {
		content = *whole.Values
	}
	return write(out, struct {
		FormatVersion string `json:"state_format_version"`
		values
		testSchemas
	}{stateFormat, content, testSchemas{schemaFormat, newProviderSchemas(schemas)}})
}
