package ui

import (
	"fmt"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan/render"
	"github.com/tfhost/tfhost/internal/style"
)

// TextOptions are for the plans and states that are written to p.
func (p *Printer) TextOptions() tfhost.TextOptions {
	return tfhost.TextOptions{Color: bool(p.Colors), ShowSensitive: p.ShowSensitive}
}

// Plan shows a new plan: as diffs, or as messages of the stream.
func (p *Printer) Plan(plan *tfhost.Plan) error {
	if !p.stream {
		return plan.WriteText(p, p.TextOptions())
	}
	for _, change := range plan.Drift() {
		p.emitChange("resource_drift", "%s: Drift detected (%s)", change)
	}
	for _, change := range plan.Changes() {
		p.emitPlanned(change)
	}
	for _, invocation := range plan.Invocations() {
		p.emitInvocation(invocation)
	}
	for _, d := range plan.Deferred() {
		p.emit(struct {
			Header
			Address string `json:"address"`
			Reason  string `json:"reason"`
		}{newHeader("deferred_change", d.Address+" "+d.Explanation), d.Address, d.Reason})
	}
	p.emitUnread(plan.Unread())
	totals := plan.Totals()
	p.emitSummary("plan", totals, fmt.Sprintf("Plan: %s%d to add, %d to change, %d to destroy.%s",
		unlessZero(totals.Import, "%d to import, "), totals.Add, totals.Change, totals.Destroy, render.ActionsNote(totals.Invoke)))
	outputs := map[string]outputJSON{}
	for _, output := range plan.OutputChanges() {
		outputs[output.Name] = outputJSON{Sensitive: output.Sensitive, Action: actionWord(output.Actions)}
	}
	if len(outputs) > 0 {
		p.emitOutputs(outputs)
	}
	return nil
}

func (p *Printer) emitUnread(unread []addrs.AbsResourceInstance) {
	if len(unread) == 0 {
		return
	}
	addresses := make([]string, len(unread))
	for i, addr := range unread {
		addresses[i] = addr.String()
	}
	p.emit(struct {
		Header
		Addresses []string `json:"not_refreshed"`
	}{newHeader("not_refreshed", strings.ReplaceAll(render.UnreadNote(len(unread)), "\n", " ")), addresses})
}

// SavedPlan puts in the stream, if there is one, the operations that a saved plan is about to run.
func (p *Printer) SavedPlan(plan *tfhost.Plan) {
	if !p.stream {
		return
	}
	for _, change := range plan.Changes() {
		if !change.Actions.NoOp() {
			p.emitPlanned(change)
		}
	}
}

func (p *Printer) emitPlanned(change tfhost.Change) {
	p.emitChange("planned_change", "%s: Plan to %s", change)
}

type changeJSON struct {
	Resource        resourceJSON      `json:"resource"`
	Previous        *resourceJSON     `json:"previous_resource,omitempty"`
	Action          string            `json:"action"`
	Reason          string            `json:"reason,omitempty"`
	Importing       *tfjson.Importing `json:"importing,omitempty"`
	GeneratedConfig string            `json:"generated_config,omitempty"`
}

func (p *Printer) emitChange(kind, sentence string, c tfhost.Change) {
	change := changeJSON{
		Resource: encodeResource(c.Addr), Action: actionWord(c.Actions), Reason: reasonWord(c.Reason), GeneratedConfig: c.GeneratedConfig,
	}
	if c.Importing {
		change.Importing = &tfjson.Importing{ID: c.ImportID}
		if c.Actions.NoOp() {
			change.Action = "import"
		}
	}
	if c.PrevAddr != c.Addr {
		change.Previous = new(encodeResource(c.PrevAddr))
		if c.Actions.NoOp() {
			change.Action = "move"
		}
	}
	p.emit(struct {
		Header
		Change changeJSON `json:"change"`
	}{newHeader(kind, fmt.Sprintf(sentence, c.Addr, change.Action)), change})
}

// The stream spells actions and reasons otherwise than a plan's JSON does.
func actionWord(actions tfjson.Actions) string {
	switch {
	case len(actions) > 1:
		return "replace"
	case actions.NoOp():
		return "noop"
	case actions.Forget():
		return "remove"
	}
	return string(actions[0])
}

func reasonWord(reason tfjson.ActionReason) string {
	switch reason {
	case tfjson.ActionReasonReplaceByRequest:
		return "requested"
	case tfjson.ActionReasonReplaceByTriggers:
		return "replace_triggered_by"
	}
	return strings.TrimPrefix(string(reason), "replace_because_")
}

func (p *Printer) emitSummary(operation string, totals tfhost.Totals, text string) {
	type changes struct {
		Add       int    `json:"add"`
		Change    int    `json:"change"`
		Import    int    `json:"import"`
		Remove    int    `json:"remove"`
		Actions   int    `json:"action_invocation"`
		Operation string `json:"operation"`
	}
	p.emit(struct {
		Header
		Changes changes `json:"changes"`
	}{newHeader("change_summary", text), changes{totals.Add, totals.Change, totals.Import, totals.Destroy, totals.Invoke, operation}})
}

// PlanNextStep tells a person what to do with a plan that has changes.
func (p *Printer) PlanNextStep(savedTo, generatedTo string) {
	if p.stream {
		return
	}
	if generatedTo != "" {
		p.Printf("\nBlocks for the imports that had none are in %s. Review them before you apply.\n", generatedTo)
	}
	if savedTo == "" {
		p.Printf("\nThis plan was not saved, so an apply will plan again. To save it, use -out=FILE.\n")
	} else {
		p.Printf("\nSaved the plan to: %s\n\nTo make exactly these changes, run:\n    tfhost apply %[1]q\n", savedTo)
	}
}

// Applied sums up an apply that had no error.
func (p *Printer) Applied(result *tfhost.ApplyResult, destroy bool) {
	operation, text := "apply", fmt.Sprintf("Apply complete! Resources: %s%d added, %d changed, %d destroyed.%s",
		unlessZero(result.Imported, "%d imported, "), result.Added, result.Changed, result.Destroyed,
		unlessZero(result.Invoked, " Actions: %d invoked."))
	if destroy {
		operation, text = "destroy", fmt.Sprintf("Destroy complete! Resources: %d destroyed.", result.Destroyed)
	}
	if p.stream {
		p.emitSummary(operation, tfhost.Totals{
			Import: result.Imported, Add: result.Added, Change: result.Changed, Destroy: result.Destroyed, Invoke: result.Invoked,
		}, text)
	} else {
		p.Styledf(style.BoldGreen, "\n%s\n", text)
	}
	if !destroy {
		p.NewOutputs(result.Outputs)
	}
}

// NextRound says that a round has been applied, and that more is to be planned.
func (p *Printer) NextRound(number int) {
	text := fmt.Sprintf("Round %d: planning what had to wait.", number)
	if p.stream {
		p.emit(struct {
			Header
			Round int `json:"round"`
		}{newHeader("round", text), number})
	} else {
		p.Styledf(style.Bold, "\n%s\n", text)
	}
}

func unlessZero(n int, format string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(format, n)
}
