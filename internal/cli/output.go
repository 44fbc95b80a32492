package cli

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/ui"
)

type outputFlags struct{ asJSON, raw *bool }

func outputCommand() command {
	return command{
		name: "output", args: "[NAME]", maxArgs: 1, data: true,
		summary: "Show the outputs of the root module",
		about:   "It reads them from the state. A sensitive value is shown only with its name, -json or -show-sensitive.",
		setup: func(f *flags) action {
			f.statePath()
			f.variables()
			f.secrets()
			return outputFlags{f.jsonDocument(), f.Bool("raw", false, "Print one string, number or bool bare, for a script.")}.run
		},
	}
}

func (o outputFlags) run(ctx context.Context, in *invocation, args []string) int {
	if *o.raw && (*o.asJSON || len(args) == 0) {
		return in.usageError(in.command, errors.New("-raw needs the name of an output, and cannot be given with -json"))
	}
	outputs, diags := in.workspace.Outputs(ctx)
	switch {
	case in.failed(diags):
		return exitError
	case *o.asJSON && len(args) == 0:
		return in.fail("Cannot print the outputs", in.out.OutputsDocument(outputs))
	case len(outputs) == 0 && !*o.asJSON:
		return in.report(diag.Warningf("No outputs found",
			"The state has no outputs. An apply or a refresh records those that the root module declares."))
	case len(args) == 0:
		in.out.Outputs(outputs)
		return exitOK
	}
	output, ok := outputs[args[0]]
	if !ok {
		return in.report(diag.Errorf(`Output "`+args[0]+`" not found`, "The state has no such output: one that is new or null is not recorded.%s",
			diag.DidYouMean(args[0], slices.Collect(maps.Keys(outputs)))))
	}
	return in.fail("Cannot print the output "+args[0], o.print(in, output.Value))
}

func (o outputFlags) print(in *invocation, value cty.Value) error {
	switch {
	case *o.asJSON:
		return in.out.ValueDocument(value)
	case *o.raw:
		return in.out.RawValue(value)
	}
	in.out.Println(ui.FormatValue(value))
	return nil
}
