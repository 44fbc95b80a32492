package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/plan/planfile"
)

// showable is a plan or a state.
type showable interface {
	WriteText(io.Writer, tfhost.TextOptions) error
	WriteJSON(io.Writer) error
}

type showFlags struct {
	asJSON, asHTML, state, config *bool
	format, plan, module, why     *string
}

func showCommand() command {
	return command{
		name: "show", args: "[FILE]", maxArgs: 1, data: true,
		summary: "Show a saved plan, a state or the configuration",
		about:   "With no file it shows the current state. The JSON has the sensitive values in it; the other formats hide them.",
		setup: func(f *flags) action {
			f.variables()
			f.secrets()
			return showFlags{
				asJSON: f.jsonDocument(),
				format: f.String("format", "text", "Print in this `FORMAT`: text, json, or for a plan markdown or html."),
				asHTML: f.Bool("html", false, "Print a saved plan as one web page. It is short for -format=html."),
				why:    f.String("why", "", "Say why a saved plan changes what is at this `ADDRESS`."),
				state:  f.Bool("state", false, "Show the current state."),
				plan:   f.String("plan", "", "Show the saved plan in this `FILE`."),
				config: f.Bool("config", false, "Show the whole configuration, as JSON."),
				module: f.String("module", "", "Show what the module in this `DIR` declares, as JSON. It needs no init."),
			}.run
		},
	}
}

func (s showFlags) check(f *flags, args []string) error {
	asked := []bool{len(args) > 0, *s.state, *s.plan != "", *s.config, *s.module != ""}
	subjects := slices.DeleteFunc(asked, func(on bool) bool { return !on })
	forOthers := *s.format == "markdown" || *s.format == "html"
	switch {
	case len(subjects) > 1:
		return errors.New("give only one of a file, -state, -plan, -config and -module")
	case *s.asJSON && *s.format != "json", *s.asHTML && *s.format != "html":
		return errors.New("-json, -html and -format ask for different formats")
	case !forOthers && *s.format != "text" && *s.format != "json":
		return errors.New("-format must be text, json, markdown or html")
	case (*s.config || *s.module != "") && *s.format != "json":
		return errors.New("-config and -module need -json")
	case f.given("why") && *s.format != "text":
		return errors.New("-why prints only text")
	case f.given("why") && len(args) == 0 && *s.plan == "":
		return errors.New("-why needs a saved plan")
	case forOthers && len(args) == 0 && *s.plan == "":
		return errors.New("-format=" + *s.format + " needs a saved plan")
	case forOthers && f.showSensitive:
		return errors.New("-format=" + *s.format + " is for others to read, and never shows sensitive values")
	}
	return nil
}

func (s showFlags) run(ctx context.Context, in *invocation, args []string) int {
	if *s.asJSON && !in.flags.given("format") {
		*s.format = "json"
	} else if *s.asHTML && !in.flags.given("format") {
		*s.format = "html"
	}
	if err := s.check(in.flags, args); err != nil {
		return in.usageError(in.command, err)
	}
	if in.flags.given("why") {
		*s.format = "why"
	}
	switch {
	case *s.config:
		return in.report(in.workspace.WriteConfigJSON(ctx, in.out, in.flags.vars...))
	case *s.module != "":
		return in.report(in.workspace.WriteModuleJSON(ctx, in.out, *s.module, in.flags.vars...))
	case *s.plan != "":
		return s.show(ctx, in, *s.plan, true)
	}
	path := append(args, "")[0]
	onlyOfPlans := *s.format != "text" && *s.format != "json"
	return s.show(ctx, in, path, onlyOfPlans || path != "" && isPlanFile(in.path(path)))
}

// isPlanFile reports whether a file is meant as a saved plan, whether or not it can be used.
func isPlanFile(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	// A failed read is reported by whatever reads the file next.
	start, _ := io.ReadAll(io.LimitReader(file, 64))
	return planfile.IsPlan(start)
}

func (s showFlags) show(ctx context.Context, in *invocation, path string, isPlan bool) int {
	var subject showable
	var plan *tfhost.Plan
	var diags hcl.Diagnostics
	if isPlan {
		plan, diags = in.workspace.LoadPlan(ctx, path)
		subject = plan
	} else {
		subject, diags = in.workspace.ViewState(ctx, path)
	}
	if in.failed(diags) {
		return exitError
	}
	var err error
	switch *s.format {
	case "json":
		err = subject.WriteJSON(in.out)
	case "markdown":
		err = plan.WriteMarkdown(in.out)
	case "html":
		err = plan.WriteHTML(in.out)
	case "why":
		err = plan.WriteWhy(in.out, *s.why, in.out.TextOptions())
	default:
		err = subject.WriteText(in.out, in.out.TextOptions())
	}
	return in.fail("Cannot show it", err)
}
