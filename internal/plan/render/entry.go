package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/relevant"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/internal/style"
)

// entry is one object in a plan, ready to print.
type entry struct {
	change  *plan.Change
	heading heading
	body    node
	actions []actionEntry
}

// newEntry compares the parts of a change that the filter of c lets through.
func (o Options) newEntry(change *plan.Change, h heading, c pair, schemas plan.Schemas) (entry, error) {
	schema, err := schemas.Resource(change.Provider.Provider, change.Addr.Resource)
	if err != nil {
		return entry{}, err
	}
	secrets := change.Secrets
	if o.hidesCopies {
		secrets = slices.Concat(secrets, plan.MarkedIn(change.Before, change.After))
	}
	own := secrets.Finder()
	c.before = o.shown(tree.FromObject(o.secrets.Mark(own.Mark(change.Before)), schema.Block))
	c.after = o.shown(tree.FromObject(o.secrets.Mark(own.Mark(change.After)), schema.Block))
	if change.Action() == plan.ForgetAction {
		c.after = c.before
	}
	for _, path := range change.ReplacePaths {
		c.replace = append(c.replace, tree.FromPath(path).Items)
	}
	return entry{change: change, heading: h, body: compareBlock(c, schema.Block)}, nil
}

// driftEntries are all the drift of a refresh-only plan, and else only what the changes depend on.
func (o Options) driftEntries(p *plan.Plan, cfg *config.Config, schemas plan.Schemas) ([]entry, error) {
	if len(p.Drift) == 0 {
		return nil, nil
	}
	used := map[addrs.AbsResourceInstance]paths{}
	for _, attribute := range relevant.Attributes(p, cfg, schemas) {
		used[attribute.Resource] = append(used[attribute.Resource], attribute.Path.Items)
	}
	var entries []entry
	for _, change := range p.Drift {
		filter := pair{relevant: used[change.Addr], filtered: p.Mode != plan.RefreshOnly}
		if filter.filtered && len(filter.relevant) == 0 {
			continue
		}
		e, err := o.newEntry(change, driftHeading(change), filter, schemas)
		if err != nil {
			return nil, err
		}
		if !filter.filtered || e.body.edit != kept {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (p *printer) entry(e entry) {
	action := e.change.Action()
	// Terraform sets the first two lines about a forgotten object further left.
	comment := func(line int) {
		if action == plan.ForgetAction && p.margin == signsInline && line < 2 {
			p.write("\n # ")
		} else {
			p.comment(0)
		}
	}
	comment(0)
	p.paint(style.Bold, style.Clean(e.heading.subject))
	p.write(" ")
	if e.heading.destructive {
		p.paint(style.BoldRed, e.heading.verb)
	} else {
		p.write(style.Clean(e.heading.verb))
	}
	for i, note := range e.heading.notes {
		comment(i + 1)
		p.write(strings.ReplaceAll(style.Clean(note), "\n", `\n`))
	}
	if p.margin == signsInline {
		p.write("\n")
		p.actionSign(action)
		p.write(" ")
	} else {
		p.line(0, actionEdit(action))
	}
	p.blockHeader(e.change.Addr.Resource)
	p.node(e.body, 0, mode{unfold: p.unfold || e.change.Import != nil})
	p.write("\n")
	p.triggeredActions(e.actions)
}

func (p *printer) blockHeader(resource addrs.Resource) {
	keyword := "resource "
	if resource.Mode == addrs.Data {
		keyword = "data "
	}
	p.write(keyword, strconv.Quote(resource.Type), " ", strconv.Quote(resource.Name), " ")
}

func (p *printer) actionSign(action plan.Action) {
	sign := [...]string{
		plan.NoAction: "   ", plan.CreateAction: "  +", plan.ReadAction: " <=", plan.UpdateAction: "  ~", plan.DeleteAction: "  -",
		plan.ForgetAction: " .", plan.DeleteThenCreate: "-/+", plan.CreateThenDelete: "+/-",
		plan.ForgetThenCreate: "./+", plan.CreateThenForget: "+/.",
	}[action]
	for i, c := range sign {
		look := style.Plain
		switch c {
		case '+':
			look = style.Green
		case '-', '.':
			look = style.Red
		case '~':
			look = style.Yellow
		case '<', '=':
			look = style.Cyan
		}
		p.paint(look, sign[i:i+1])
	}
}

func actionEdit(action plan.Action) edit {
	switch action {
	case plan.CreateAction:
		return added
	case plan.DeleteAction:
		return removed
	case plan.NoAction, plan.ReadAction, plan.ForgetAction:
		return kept
	default:
		return updated
	}
}

// outputEntries are the outputs that change, and the width that all outputs' names need.
func (r report) outputEntries(p *plan.Plan) (changed []member, width int) {
	for _, o := range p.Outputs {
		width = max(width, len(o.Name))
		if o.Op == 0 {
			continue
		}
		c := pair{before: tree.From(r.secrets.Mark(o.Before)), after: tree.From(r.secrets.Mark(o.After)), nullIsAbsent: true}
		c.before.Sensitive, c.after.Sensitive = o.Sensitive(), o.Sensitive()
		c.before, c.after = r.shown(c.before), r.shown(c.after)
		if n := compareUntyped(c); n.edit != kept {
			changed = append(changed, member{o.Name, n})
		}
	}
	return changed, width
}
