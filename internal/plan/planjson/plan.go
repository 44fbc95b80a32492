package planjson

import (
	"io"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/relevant"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/tfproto"
)

// Input is a plan and what it takes to describe it.
type Input struct {
	Plan    *plan.Plan
	Config  *config.Config
	Schemas plan.Schemas
	// Provisioner gives the schema of a provisioner, or nil.
	Provisioner func(name string) *tfproto.Block
	// Constraint joins version constraints into one, spelled as in a lock file.
	Constraint func(written []string) string
}

type planDocument struct {
	FormatVersion      string                  `json:"format_version"`
	TerraformVersion   string                  `json:"terraform_version"`
	Variables          map[string]variable     `json:"variables,omitempty"`
	PlannedValues      *values                 `json:"planned_values"`
	ResourceDrift      []lazy[*resourceChange] `json:"resource_drift,omitzero"`
	ResourceChanges    []lazy[*resourceChange] `json:"resource_changes,omitzero"`
	DeferredChanges    []deferredChange        `json:"deferred_changes,omitzero"`
	OutputChanges      map[string]change       `json:"output_changes,omitempty"`
	ActionInvocations  []lazy[*invocation]     `json:"action_invocations,omitzero"`
	PriorState         *stateDocument          `json:"prior_state,omitzero"`
	Configuration      *configuration          `json:"configuration"`
	RelevantAttributes []relevantAttribute     `json:"relevant_attributes,omitzero"`
	Checks             []check                 `json:"checks,omitzero"`
	Timestamp          string                  `json:"timestamp"`
	Applyable          bool                    `json:"applyable"`
	Complete           bool                    `json:"complete"`
	Errored            bool                    `json:"errored"`
	// NotRefreshed is tfhost's own.
	NotRefreshed []string `json:"not_refreshed,omitempty"`
}

type variable struct {
	Value jsontext.Value `json:"value"`
}

type relevantAttribute struct {
	Resource  string         `json:"resource"`
	Attribute jsontext.Value `json:"attribute"`
}

// WritePlan writes what `show -json` prints for a plan.
func WritePlan(out io.Writer, in Input) error {
	document := in.document()
	document.Variables, document.Configuration = in.variables(), in.configuration()
	return write(out, document)
}

// document lacks the variables and the configuration.
func (in Input) document() *planDocument {
	p := in.Plan
	document := &planDocument{
		FormatVersion: planFormat, TerraformVersion: compat.TerraformVersion, PlannedValues: in.plannedValues(),
		OutputChanges: map[string]change{}, Checks: newChecks(p.Checks),
		Timestamp: p.Timestamp.UTC().Format(time.RFC3339),
		Applyable: p.Applyable(), Complete: p.Complete(), Errored: p.Errored,
	}
	for _, addr := range p.Unread {
		document.NotRefreshed = append(document.NotRefreshed, addr.String())
	}
	for _, c := range p.Drift {
		// An object that has only moved is among the changes, if the plan has any.
		if len(c.Ops) > 0 || p.Mode == plan.RefreshOnly {
			document.ResourceDrift = append(document.ResourceDrift, in.resourceChange(c))
		}
	}
	for _, c := range in.changes() {
		if c.Listed() {
			document.ResourceChanges = append(document.ResourceChanges, in.resourceChange(c))
		}
	}
	for _, d := range p.Deferred {
		if !d.IsModule() {
			document.DeferredChanges = append(document.DeferredChanges, newDeferredChange(d))
		}
	}
	for _, v := range p.Invocations {
		document.ActionInvocations = append(document.ActionInvocations, in.invocation(v))
	}
	for _, o := range p.Outputs {
		document.OutputChanges[o.Name] = outputChange(o)
	}
	if prior := newState(p.PriorState, in.Schemas); prior.Values != nil {
		prior.TerraformVersion, prior.Checks = compat.TerraformVersion, nil
		document.PriorState = prior
	}
	for _, attribute := range relevant.Attributes(p, in.Config, in.Schemas) {
		document.RelevantAttributes = append(document.RelevantAttributes,
			relevantAttribute{attribute.Resource.String(), attribute.Path.JSON()})
	}
	return document
}

// variables has the default in place of an ephemeral value, which no plan holds.
func (in Input) variables() map[string]variable {
	variables := map[string]variable{}
	for name, declared := range in.Config.Module.Variables {
		if value, ok := in.Plan.Variables[name]; ok {
			variables[name] = variable{tree.From(value).JSON()}
		} else if value := defaultValue(declared); value != nil {
			variables[name] = variable{value}
		}
	}
	return variables
}

func (in Input) plannedValues() *values {
	kept := make(map[string]*plan.Change, len(in.Plan.Changes))
	for _, c := range in.changes() {
		if c.Deposed == "" && c.Action() != plan.DeleteAction {
			kept[c.Addr.String()] = c
		}
	}
	// Here alone Terraform sorts addresses as text, so that [10] comes before [2].
	all := modules{}
	for _, address := range slices.Sorted(maps.Keys(kept)) {
		c := kept[address]
		all.add(c.Addr.Module, func() (*object, error) { return in.plannedObject(c) })
	}
	planned := &values{Outputs: map[string]output{}, RootModule: all.root()}
	for _, o := range in.Plan.Outputs {
		if o.Op == plan.Delete {
			continue
		}
		item := output{Sensitive: o.Sensitive()}
		if after := tree.From(o.After); after.IsNull() && o.Op == 0 {
			item.Value, item.Type = after.JSON(), new(cty.DynamicPseudoType)
		} else if after.WhollyKnown() {
			item.Value, item.Type = after.JSON(), new(o.After.Type())
		}
		planned.Outputs[o.Name] = item
	}
	return planned
}

func (in Input) plannedObject(c *plan.Change) (*object, error) {
	if isOpening(c) {
		return openedObject(c), nil
	}
	schema, err := in.Schemas.Resource(c.Provider.Provider, c.Addr.Resource)
	if err != nil {
		return nil, err
	}
	convert := tree.FromObject
	if isPlannedTwice(c) {
		convert = tree.FromSuccessor
	}
	after := convert(c.After, schema.Block)
	item := &object{
		Address: c.Addr.String(), instance: newInstance(c.Addr, c.Provider.Provider), SchemaVersion: schema.Version,
		Values: known(after), SensitiveValues: after.SensitiveJSON(),
	}
	if identity := optional(c.AfterIdentity); identity != nil && schema.Identity != nil {
		item.IdentitySchemaVersion, item.Identity = &schema.Identity.Version, identity
	}
	return item, nil
}
