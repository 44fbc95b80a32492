package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/plan/planfile"
)

// showable is a plan or a state.
type showable interface {
	WriteText(io.Writer, tfhost.TextOptions) error
	WriteJSON(io.Writer) error
}

func showCommand() command {
	return command{
		name: "show", args: "[FILE]", maxArgs: 1, data: true,
		summary: "Show a saved plan or a state",
		about:   "With no file it shows the current state. The JSON has the sensitive values in it; the other formats hide them.",
		setup: func(f *flags) action {
			f.variables()
			asJSON := f.jsonDocument()
			format := f.String("format", "text", "Print in this `FORMAT`: text, json, or for a plan markdown.")
			return func(ctx context.Context, in *invocation, args []string) int {
				path := append(args, "")[0]
				isPlan := path != "" && isPlanFile(in.path(path))
				switch {
				case *asJSON && f.given("format") && *format != "json":
					return in.usageError(in.command, errors.New("-json and -format ask for different formats"))
				case *asJSON:
					*format = "json"
				case *format == "markdown":
					if path == "" {
						return in.usageError(in.command, errors.New("-format=markdown needs a saved plan"))
					}
					isPlan = true
				case *format != "text" && *format != "json":
					return in.usageError(in.command, errors.New("-format must be text, json or markdown"))
				}
				return show(ctx, in, path, isPlan, *format)
			}
		},
	}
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
		err = subject.WriteText(in.out, tfhost.TextOptions{Color: bool(in.out.Colors)})
	}
	return in.fail("Cannot show it", err)
}
