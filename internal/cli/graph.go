package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/graph"
)

type graphFlags struct {
	plan, kind, format     string
	cycles, verbose, steps bool
}

func graphCommand() command {
	return command{
		name: "graph", data: true,
		summary: "Draw the order in which things are done",
		about:   "By default it draws the configuration's resources. An arrow leads from a node to one that it waits for.",
		setup: func(f *flags) action {
			var g graphFlags
			f.variables()
			f.ignoredValue("module-depth")
			f.StringVar(&g.plan, "plan", "", "Draw the apply of the saved plan in this `FILE`.")
			f.StringVar(&g.kind, "type", "", "With `plan`, draw variables, providers and all else that a plan visits.")
			f.StringVar(&g.format, "format", "dot", "The `LANGUAGE` of the drawing: dot or mermaid.")
			f.BoolVar(&g.cycles, "draw-cycles", false, "Colour the edges of a cycle, and do not fail because of it.")
			f.BoolVar(&g.verbose, "verbose", false, "Draw the worst case: an apply that replaces every resource.")
			f.BoolVar(&g.steps, "steps", false, "In place of a drawing, list what each step did to an apply's graph.")
			return g.run
		},
	}
}

func (g *graphFlags) check() error {
	switch {
	case g.format != "dot" && g.format != "mermaid":
		return fmt.Errorf("-format is dot or mermaid, not %q", g.format)
	case g.kind == "plan-destroy":
		return errors.New("to draw a destroy, save one with plan -destroy -out=FILE and use -plan=FILE")
	case !slices.Contains([]string{"", "plan", "plan-refresh-only", "apply"}, g.kind):
		return fmt.Errorf("-type is plan, plan-refresh-only or apply, not %q", g.kind)
	case g.plan != "" && g.verbose:
		return errors.New("-verbose draws the configuration's worst case, so it cannot be given with -plan")
	case (g.steps || g.kind == "apply") && g.plan == "" && !g.verbose:
		return errors.New("the graph of an apply needs -plan=FILE or -verbose")
	}
	return nil
}

func (g *graphFlags) run(ctx context.Context, in *invocation, _ []string) int {
	if err := g.check(); err != nil {
		return in.usageError(in.command, err)
	}
	options := tfhost.GraphOptions{WorstCase: g.verbose, Variables: in.flags.vars}
	if g.steps {
		options.Report = in.out.GraphStep
	}
	if g.plan != "" {
		var diags hcl.Diagnostics
		options.Plan, diags = in.workspace.LoadPlan(ctx, g.plan)
		if in.failed(diags) {
			return exitError
		}
	}
	built, diags := in.workspace.Graph(ctx, options)
	if code := in.report(diags); built == nil || g.steps || code != exitOK && !g.cycles {
		return code
	}
	drawing := built.Draw(graph.DrawOptions{BlocksOnly: g.plan == "" && g.kind == "" && !g.verbose && !g.cycles, Cycles: g.cycles})
	text := drawing.DOT
	if g.format == "mermaid" {
		text = drawing.Mermaid
	}
	in.out.Source([]byte(text()))
	return exitOK
}
