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
	asJSON, state, config *bool
	format, plan, module  *string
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
				format: f.String("format", "text", "Print in this `FORMAT`: text, json, or for a plan markdown."),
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
	switch {
	case len(subjects) > 1:
		return errors.New("give only one of a file, -state, -plan, -config and -module")
	case *s.asJSON && f.given("format") && *s.format != "json":
		return errors.New("-json and -format ask for different formats")
	case !slices.Contains([]string{"text", "json", "markdown"}, *s.format):
		return errors.New("-format must be text, json or markdown")
	case (*s.config || *s.module != "") && !*s.asJSON && *s.format != "json":
		return errors.New("-config and -module need -json")
	case *s.format == "markdown" && len(args) == 0 && *s.plan == "":
		return errors.New("-format=markdown needs a saved plan")
	case *s.format == "markdown" && f.showSensitive:
		return errors.New("-format=markdown is for others to read, and never shows sensitive values")
	}
	return nil
}

func (s showFlags) run(ctx context.Context, in *invocation, args []string) int {
	if err := s.check(in.flags, args); err != nil {
		return in.usageError(in.command, err)
	}
	if *s.asJSON {
		*s.format = "json"
	}
	switch {
	case *s.config:
		return in.report(in.workspace.WriteConfigJSON(ctx, in.out, in.flags.vars...))
	case *s.module != "":
		return in.report(in.workspace.WriteModuleJSON(ctx, in.out, *s.module, in.flags.vars...))
	case *s.plan != "":
		return show(ctx, in, *s.plan, true, *s.format)
	}
	path := append(args, "")[0]
	return show(ctx, in, path, *s.format == "markdown" || path != "" && isPlanFile(in.path(path)), *s.format)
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

func show(ctx context.Context, in *invocation, path string, isPlan bool, format string) int {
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
	switch format {
	case "json":
		err = subject.WriteJSON(in.out)
	case "markdown":
		err = plan.WriteMarkdown(in.out)
	default:
		err = subject.WriteText(in.out, in.out.TextOptions())
	}
	return in.fail("Cannot show it", err)
}
