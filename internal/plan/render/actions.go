package render

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/internal/style"
)

// actionEntry is one invocation, ready to print.
type actionEntry struct {
	*plan.Invocation
	body node
}

func (r report) actionEntries(invocations []*plan.Invocation) ([]actionEntry, error) {
	var entries []actionEntry
	for _, v := range invocations {
		schema, err := r.schemas.Resource(v.Provider.Provider, v.Action.Resource)
		if err != nil {
			return nil, err
		}
		value := r.shown(tree.FromObject(v.Config, schema.Block))
		if value.IsNull() {
			value = tree.From(rules.EmptyValue(schema.Block))
		}
		entries = append(entries, actionEntry{v, compareBlock(pair{before: value, after: value}, schema.Block)})
	}
	return entries, nil
}

// invocationsByResource has those that nothing triggers under the zero address.
func invocationsByResource(p *plan.Plan) map[addrs.AbsResourceInstance][]*plan.Invocation {
	byResource := map[addrs.AbsResourceInstance][]*plan.Invocation{}
	for _, v := range p.Invocations {
		byResource[v.Trigger.Resource] = append(byResource[v.Trigger.Resource], v)
	}
	return byResource
}

// ActionsNote is what follows a plan's totals if it has invocations.
func ActionsNote(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" Actions: %d to invoke.", count)
}

// triggeredActions follow the change that has them run.
func (p *printer) triggeredActions(actions []actionEntry) {
	for i, a := range actions {
		isBefore := a.Trigger.Event.IsBefore()
		if i == 0 || isBefore != actions[i-1].Trigger.Event.IsBefore() {
			side := "after"
			if isBefore {
				side = "before"
			}
			if i > 0 {
				p.write("\n\n")
			}
			p.line(0, kept)
			p.paint(style.Bold, "# Actions to be invoked "+side+" this change in order:")
		}
		p.actionBlock(a)
	}
	if len(actions) > 0 {
		p.write("\n\n")
	}
}

func (p *printer) namedActions(actions []actionEntry) {
	p.write("\ntfhost will invoke the following action(s):\n")
	for _, a := range actions {
		p.comment(0)
		p.paint(style.Bold, style.Clean(a.Action.String()))
		p.write(" will be invoked")
		p.actionBlock(a)
		p.write("\n")
	}
	p.write("\n")
}

func (p *printer) foldedAction(a actionEntry) {
	p.write("\n<details><summary><code>", htmlText(a.Action.String()), "</code> will be invoked</summary>\n")
	p.fenced(func(diff *printer) {
		diff.actionBlock(a)
		diff.write("\n")
	})
	p.write("\n</details>\n")
}

func (p *printer) actionBlock(a actionEntry) {
	p.line(0, kept)
	p.write("action ", strconv.Quote(a.Action.Resource.Type), " ", strconv.Quote(a.Action.Resource.Name), " {")
	p.line(1, kept)
	p.write("config ")
	start := len(p.buffer)
	p.node(a.body, 1, mode{unfold: true})
	if p.margin == signsInline {
		// Terraform indents the blank lines too.
		p.buffer = append(p.buffer[:start], bytes.ReplaceAll(p.buffer[start:], []byte("\n\n"), []byte("\n        \n"))...)
	}
	p.line(0, kept)
	p.write("}")
}
