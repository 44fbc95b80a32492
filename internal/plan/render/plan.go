package render

import (
	"fmt"
	"io"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/style"
)

// report is what there is to say about a plan. Changes are compared only as they are printed.
type report struct {
	Options
	plan        *plan.Plan
	schemas     plan.Schemas
	drift       []entry
	changes     []*plan.Change
	outputs     []member
	outputWidth int
	invocations map[addrs.AbsResourceInstance][]*plan.Invocation
	// named are the actions that are invoked by name.
	named []actionEntry
}

func newReport(p *plan.Plan, cfg *config.Config, schemas plan.Schemas, options Options) (r report, err error) {
	r = report{Options: options, plan: p, schemas: schemas, invocations: invocationsByResource(p)}
	r.named, err = r.actionEntries(r.invocations[addrs.AbsResourceInstance{}])
	if err != nil {
		return r, err
	}
	for _, c := range p.Changes {
		if c.Notable() {
			r.changes = append(r.changes, c)
		}
	}
	r.outputs, r.outputWidth = r.outputEntries(p)
	if len(r.changes)+len(r.outputs) > 0 || p.Mode == plan.RefreshOnly {
		r.drift, err = r.driftEntries(p, cfg, schemas)
	}
	return r, err
}

func (r report) eachChange(visit func(entry)) error {
	for _, c := range r.changes {
		e, err := r.newEntry(c, changeHeading(c), pair{}, r.schemas)
		if err == nil && c.Deposed == "" {
			e.actions, err = r.actionEntries(r.invocations[c.Addr])
		}
		if err != nil {
			return err
		}
		visit(e)
	}
	return nil
}

// verdict gives a headline and a sentence for a plan that has nothing to list.
func (r report) verdict() (headline, detail string) {
	switch {
	case r.plan.Errored:
		return "Planning failed.", "The errors say why."
	case r.plan.Mode == plan.RefreshOnly && len(r.plan.Drift) == 0:
		return "No changes.", "Your infrastructure still matches the state."
	case r.plan.Mode == plan.Destroy && !r.plan.HasDifferences():
		return "No changes.", "There are no objects to destroy."
	case r.plan.HasChanges():
		return "No visible changes.", "An apply would only bring the state's records up to date."
	case len(r.plan.Unread) > 0:
		return "No changes.", "The state matches the configuration."
	default:
		return "No changes.", "Your infrastructure matches the configuration."
	}
}

func (r report) isEmpty() bool { return len(r.drift)+len(r.changes)+len(r.outputs)+len(r.named) == 0 }

func (r report) totals() string {
	counts := r.plan.Counts()
	text := fmt.Sprintf("%d to add, %d to change, %d to destroy.", counts.Add, counts.Change, counts.Destroy) + ActionsNote(counts.Invoke)
	if counts.Import > 0 {
		return fmt.Sprintf("%d to import, %s", counts.Import, text)
	}
	return text
}

// Plan writes a plan as text.
func Plan(out io.Writer, data *plan.Plan, cfg *config.Config, schemas plan.Schemas, options Options) error {
	r, err := newReport(data, cfg, schemas, options)
	if err != nil {
		return err
	}
	p := &printer{out: out, colors: options.Colors}
	if r.isEmpty() {
		p.verdict(r)
	}
	if len(r.drift) > 0 {
		p.drift(r)
	}
	if len(r.changes)+len(r.named) > 0 {
		if err := p.changes(r); err != nil {
			return err
		}
	}
	if len(r.named) > 0 {
		p.namedActions(r.named)
	}
	if len(r.outputs) > 0 {
		p.write("\nChanges to Outputs:")
		p.outputs(r)
		if len(r.changes)+len(r.named) == 0 && !data.Errored {
			p.write("\nAn apply would store these values in the state, and change no real object.\n")
		}
	}
	p.deferred(data)
	p.unread(data)
	return p.flush()
}

func (p *printer) deferred(data *plan.Plan) {
	if len(data.Deferred) > 0 {
		p.write("\n", p.colors.Paint(style.Bold, "Deferred:"), " these wait for a later round, and this plan leaves them as they are.\n")
	}
	for _, d := range data.Deferred {
		p.write("  ", style.Clean(d.String()+" "+d.Explanation()), "\n")
	}
}

// unread says what -refresh=changed has not looked at.
func (p *printer) unread(data *plan.Plan) {
	if len(data.Unread) > 0 {
		p.write("\n", p.colors.Paint(style.Bold, "Not refreshed:"), " ", UnreadNote(len(data.Unread)), "\n")
	}
}

// UnreadNote gives the sentences about a number of objects that -refresh=changed has not read.
func UnreadNote(count int) string {
	subject := fmt.Sprintf("%d objects were", count)
	if count == 1 {
		subject = "1 object was"
	}
	return subject + " not read, because of -refresh=changed.\nThis plan does not show what has changed there outside of tfhost."
}

func (p *printer) verdict(r report) {
	look := style.BoldGreen
	if r.plan.Errored {
		look = style.BoldRed
	}
	headline, detail := r.verdict()
	p.write("\n", p.colors.Paint(look, headline), " ", detail, "\n")
}

func (p *printer) drift(r report) {
	p.write("\n", p.colors.Paint(style.Bold, "Objects have changed outside of tfhost"), " since the last apply:\n")
	for _, e := range r.drift {
		p.entry(e)
		p.flushIfFull()
	}
	if len(r.named) > 0 {
		p.write("\nAn apply would record these changes in the state.\n")
	} else if r.plan.Mode == plan.RefreshOnly {
		p.write("\nThis is a refresh-only plan. An apply would record these changes in the state,\nand change no real object.\n")
	} else {
		p.write("\nThe actions below may undo these changes, or follow from them.\n")
	}
}

func (p *printer) changes(r report) error {
	p.legend(r.changes)
	if r.plan.Errored {
		p.write("\nPlanning failed, and this is as far as it got:\n")
	} else {
		p.write("\ntfhost will perform the following actions:\n")
	}
	err := r.eachChange(func(e entry) {
		p.entry(e)
		p.flushIfFull()
	})
	p.write("\n", p.colors.Paint(style.Bold, "Plan:"), " ", r.totals(), "\n")
	return err
}

func (p *printer) legend(changes []*plan.Change) {
	started := false
	for action := plan.CreateAction; action <= plan.CreateThenForget; action++ {
		if !slices.ContainsFunc(changes, func(c *plan.Change) bool { return c.Action() == action }) {
			continue
		}
		if !started {
			p.write("\nThe signs in this plan mean:\n")
			started = true
		}
		if action == plan.ForgetAction {
			p.write(" ")
		}
		p.actionSign(action)
		p.write(" ", actionName(action), "\n")
	}
}

func actionName(action plan.Action) string {
	return [...]string{
		plan.NoAction: "no change", plan.CreateAction: "create", plan.ReadAction: "read during the apply",
		plan.UpdateAction: "update in place", plan.DeleteAction: "destroy", plan.ForgetAction: "forget, and leave in place",
		plan.DeleteThenCreate: "destroy, then create a replacement", plan.CreateThenDelete: "create a replacement, then destroy",
		plan.ForgetThenCreate: "forget, then create a replacement", plan.CreateThenForget: "create a replacement, then forget",
	}[action]
}

func (p *printer) outputs(r report) {
	for _, o := range r.outputs {
		p.assignment(attributeLabel(o.name), r.outputWidth, o.node, 0, mode{})
	}
	p.write("\n")
}
