package render

import (
	"fmt"
	"io"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/why"
	"github.com/tfhost/tfhost/internal/style"
)

// Why writes the chain of causes of each change at an address. It is an error if there is none.
func Why(out io.Writer, data *plan.Plan, cfg *config.Config, schemas plan.Schemas, at glob.Address, options Options) error {
	p, tracer := &printer{out: out, colors: options.Colors}, why.New(data, cfg, schemas)
	shown := map[*why.Cause]bool{}
	for _, c := range data.Changes {
		if c.Notable() && at.Matches(c.Addr) {
			if len(shown) > 0 {
				p.write("\n")
			}
			delete(shown, tracer.Of(c))
			p.cause(tracer.Of(c), 0, shown)
		}
	}
	found := len(shown) > 0
	for _, d := range data.Deferred {
		if at.Touches(d.Block) {
			p.write(style.Clean(d.String()+" "+d.Explanation()), "\n")
			found = true
		}
	}
	if !found {
		return fmt.Errorf("the plan has no change at %s", at)
	}
	return p.flush()
}

func (p *printer) cause(c *why.Cause, depth int, shown map[*why.Cause]bool) {
	const deepestIndentation = 30
	p.spaces(2 * min(depth, deepestIndentation))
	if depth == 0 {
		p.paint(style.Bold, style.Clean(c.Text))
	} else {
		p.write("<- ", style.Clean(c.Text))
	}
	if c.Place != "" {
		p.write(" ")
		p.paint(style.Gray, "("+style.Clean(c.Place)+")")
	}
	if shown[c] && len(c.Causes) > 0 {
		p.write(", as above\n")
		return
	}
	p.write("\n")
	p.flushIfFull()
	shown[c] = true
	for _, next := range c.Causes {
		p.cause(next, depth+1, shown)
	}
}
