package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/mock"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// actionVisitor is a visitor that has work for the nodes Action and Invoke. Other walks pass them by.
type actionVisitor interface {
	action(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics)
}

// InvocationEvent tells of an action that is being run.
type InvocationEvent struct {
	Invocation *plan.Invocation
	Stage      Stage
	// Message is what the provider has said, at the stages Output and Failed.
	Message string
	Elapsed time.Duration
}

func (s *session) Unwrap() tfproto.Provider      { return s.Provider }
func (p pacedProvider) Unwrap() tfproto.Provider { return p.Provider }

func asActionProvider(provider tfproto.Provider) (tfproto.ActionProvider, hcl.Diagnostics) {
	actions, ok := providers.As[tfproto.ActionProvider](provider)
	if !ok {
		return nil, diag.Errorf("Provider cannot run actions", "It describes this action, but lacks the calls to run one.")
	}
	return actions, nil
}

// singleKind is kindOf for an action or a list block. Those are Terraform's, and for_each on providers is OpenTofu's.
func (r *run) singleKind(node *graph.Node) (*kind, hcl.Diagnostics) {
	if r.families[node.Provider] != nil {
		return nil, diag.Unsupported(diag.ErrorAt(r.outline.Resource(node.Addr()).Config.Range, "Unsupported feature",
			"%s uses a provider block with for_each, which tfhost supports only for resources. Give it a block without.", node.Addr()))
	}
	return r.kindOf(node)
}

// actionsOf gives what plans and runs the actions of a kind, which in a test may be a mock.
func (r *run) actionsOf(k *kind) (tfproto.ActionProvider, hcl.Diagnostics) {
	actions, diags := asActionProvider(k.provider)
	if r.Testing != nil && r.Testing.Mocks.Providers[k.config.Block()] != nil {
		return mock.Actions{ActionProvider: actions}, diags
	}
	return actions, diags
}

func (v *validator) action(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	if node.Kind != graph.Action {
		return nil, nil
	}
	return v.resource(ctx, node)
}

func (i *instance) validateAction(ctx context.Context, provider tfproto.Provider, c configuration) hcl.Diagnostics {
	actions, diags := asActionProvider(provider)
	if !diags.HasErrors() {
		diags = actions.ValidateAction(ctx, i.addr.Resource.Type, c.value)
	}
	return i.locate(scrubbed(diags, i.secrets(c)))
}

// secrets are the texts of a configuration that are not to be shown, though a provider may repeat them.
func (i *instance) secrets(c configuration) plan.Secrets {
	return plan.SecretsOf(marks.Sensitive.Apply(c.value, i.hiddenPaths(c)))
}

// hiddenPaths lead to the parts of a configuration that are sensitive, write-only or ephemeral.
func (i *instance) hiddenPaths(c configuration) []cty.Path {
	schema := i.block.Schema.Block
	hidden := slices.Concat(rules.SensitivePaths(schema, c.value), rules.WriteOnlyPaths(schema, c.value))
	for _, marked := range c.marks {
		hidden = append(hidden, marked.Path)
	}
	return hidden
}

func scrubbed(diags hcl.Diagnostics, secrets plan.Secrets) hcl.Diagnostics {
	for _, d := range diags {
		d.Summary, d.Detail = secrets.Scrub(d.Summary), secrets.Scrub(d.Detail)
	}
	return diags
}

// storedConfig is the configuration of an action as a plan keeps it.
func (i *instance) storedConfig(c configuration) cty.Value {
	if i.block.Config.NoConfigBlock {
		return cty.NullVal(i.block.Schema.Type)
	}
	return marks.Sensitive.Apply(rules.NullWriteOnly(i.block.Schema.Block, c.value), c.sensitive())
}

// aboutInvocation gives a provider's diagnostics the summary of their severity, and points them at the trigger, if there is one.
func (r *run) aboutInvocation(v *plan.Invocation, said hcl.Diagnostics, failure, warning string) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, d := range said {
		worded := &hcl.Diagnostic{Severity: d.Severity, Summary: warning, Detail: strings.TrimSuffix(d.Summary+": "+d.Detail, ": ")}
		if d.Severity == hcl.DiagError {
			worded.Summary = failure
		}
		if t := v.Trigger; v.IsTriggered() {
			worded.Subject = r.outline.Resource(t.Resource.Config()).Config.ActionTriggers[t.Block].Actions[t.Index].Range.Ptr()
			diags = append(diags, diag.About(hcl.Diagnostics{worded}, t.Resource)...)
		} else {
			diags = append(diags, diag.About(hcl.Diagnostics{worded}, v.Action)...)
		}
	}
	return diags
}
