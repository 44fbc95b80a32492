package tfhost

import (
	"bytes"
	"io"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/render"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/internal/style"
)

// HasChanges reports whether applying the plan would change an object, an address or an output, or run an action.
// In Terraform's dialect, a refresh-only plan that has read a data source counts too: Drift says whether anything has changed outside.
func (p *Plan) HasChanges() bool { return p.made.HasChanges() }

// Errored reports whether planning failed, so that the plan is partial and cannot be applied.
func (p *Plan) Errored() bool { return p.made.Data.Errored }

// Unread lists, in order, the instances whose stored objects a plan with RefreshChanged has taken on trust.
func (p *Plan) Unread() []addrs.AbsResourceInstance { return slices.Clone(p.made.Data.Unread) }

// Deferral is a resource block or a module call that a plan with AllowDeferral has left to a later round.
type Deferral struct {
	// Address has no keys, as all instances wait.
	Address string
	// Reason is spelled as in the plan's JSON, such as "instance_count_unknown".
	Reason string
	// Explanation continues a sentence that begins with the address, and says for which values.
	Explanation string
}

// Deferred lists, by address, what waits for a later round.
func (p *Plan) Deferred() []Deferral {
	return convertEach(p.made.Data.Deferred, func(d plan.Deferral) Deferral { return Deferral{d.String(), string(d.Reason), d.Explanation()} })
}

// Change says what happens to one object, without its values.
type Change struct {
	// PrevAddr differs from Addr if the object moves.
	Addr, PrevAddr addrs.AbsResourceInstance
	Deposed        addrs.DeposedKey
	Actions        tfjson.Actions
	Reason         tfjson.ActionReason
	// ForcedBy names the arguments that force a replacement, with commas between them.
	ForcedBy string
	// Importing is set if the object is adopted: by ImportID, or if that is empty by its identity.
	// A sensitive id reads "(sensitive value)".
	Importing bool
	ImportID  string
	// GeneratedConfig is the block that was written for an import that had none.
	GeneratedConfig string
}

// OutputChange says what happens to one output of the root module.
type OutputChange struct {
	Name      string
	Actions   tfjson.Actions
	Sensitive bool
}

// Totals are the numbers of objects that a plan affects. A replacement counts twice.
type Totals struct {
	Import, Add, Change, Destroy, Forget int
	// Invoke is the number of actions to run.
	Invoke int
}

// Changes lists, by address, the objects that are changed, read, moved or imported.
func (p *Plan) Changes() []Change { return notableChanges(p.made.Data.Changes) }

// Drift lists, by address, the objects that the refresh found changed or gone.
// A refresh-only plan, which has no changes, also lists here those that have moved.
func (p *Plan) Drift() []Change {
	return slices.DeleteFunc(notableChanges(p.made.Data.Drift), func(c Change) bool {
		return c.Actions.NoOp() && p.made.Data.Mode != plan.RefreshOnly
	})
}

// OutputChanges lists every output by name, changed or not.
func (p *Plan) OutputChanges() []OutputChange {
	changes := make([]OutputChange, len(p.made.Data.Outputs))
	for i, o := range p.made.Data.Outputs {
		changes[i] = OutputChange{o.Name, actionsOf(o.Action()), o.Sensitive()}
	}
	return changes
}

// Totals adds up the changes.
func (p *Plan) Totals() Totals { return Totals(p.made.Data.Counts()) }

func notableChanges(all []*plan.Change) []Change {
	var changes []Change
	for _, c := range all {
		if !c.Notable() {
			continue
		}
		change := Change{
			Addr: c.Addr, PrevAddr: c.PrevAddr, Deposed: c.Deposed,
			Actions: actionsOf(c.Action()), Reason: tfjson.ActionReason(c.Reason), GeneratedConfig: c.GeneratedConfig,
			ForcedBy: forcedBy(c),
		}
		if c.Import != nil {
			change.Importing, change.ImportID = true, c.ImportID()
		}
		changes = append(changes, change)
	}
	return changes
}

// forcedBy leaves out what lies within an argument, as a key may be a secret.
func forcedBy(c *plan.Change) string {
	var names []string
	for _, path := range c.ReplacePaths {
		if len(path) > 0 {
			names = append(names, strings.TrimPrefix(rules.FormatPath(path[:1]), "."))
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

func actionsOf(action plan.Action) (actions tfjson.Actions) {
	for _, word := range action.Words() {
		actions = append(actions, tfjson.Action(word))
	}
	return actions
}

// TextOptions say how text for people is written.
type TextOptions struct {
	// Color adds the escape sequences of a terminal. No other control character is ever written.
	Color bool
	// ShowSensitive shows the sensitive values, which are otherwise hidden.
	ShowSensitive bool
}

func (o TextOptions) forRendering() render.Options {
	return render.Options{Colors: style.Palette(o.Color), ShowSensitive: o.ShowSensitive}
}

// WriteText writes the plan for people: drift, the changes with their totals, and the outputs.
func (p *Plan) WriteText(out io.Writer, options TextOptions) error {
	return render.Plan(out, p.made.Data, p.made.Config, p.made.Schemas, options.forRendering())
}

// WriteMarkdown writes the plan as a comment for a pull request. Sensitive values are hidden.
func (p *Plan) WriteMarkdown(out io.Writer) error {
	return render.Markdown(out, p.made.Data, p.made.Config, p.made.Schemas)
}

// WriteHTML writes the plan as one page that needs no network, with search, filters and the cause of each change.
// Sensitive values are hidden.
func (p *Plan) WriteHTML(out io.Writer) error {
	return render.HTML(out, p.made.Data, p.made.Config, p.made.Schemas)
}

// WriteWhy writes, for each change at an address or a pattern, the chain back to the edit, variable or drift that
// caused it. It shows no value. It is an error if the plan has no change there.
func (p *Plan) WriteWhy(out io.Writer, address string, options TextOptions) error {
	at, err := glob.Parse(address)
	if err != nil {
		return err
	}
	return render.Why(out, p.made.Data, p.made.Config, p.made.Schemas, at, options.forRendering())
}

// WriteJSON writes the document of `terraform show -json`, which has the sensitive values in it.
func (p *Plan) WriteJSON(out io.Writer) error {
	return p.made.WriteJSON(out)
}

// JSON gives the document of WriteJSON in terraform-json's types, with numbers as json.Number.
func (p *Plan) JSON() (*tfjson.Plan, error) {
	var text bytes.Buffer
	if err := p.WriteJSON(&text); err != nil {
		return nil, err
	}
	document := new(tfjson.Plan)
	document.UseJSONNumber(true)
	if err := document.UnmarshalJSON(text.Bytes()); err != nil {
		return nil, err
	}
	return document, nil
}
