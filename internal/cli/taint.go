package cli

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
)

func taintCommand() command {
	return command{
		name: "taint", args: "ADDRESS", minArgs: 1, maxArgs: 1,
		summary: "Mark a resource instance to be replaced",
		about:   "\"plan -replace=ADDRESS\" does the same without a change to the state that others see.",
		setup:   taintSetup((*tfhost.Workspace).Taint, "marked as tainted"),
	}
}

func untaintCommand() command {
	return command{
		name: "untaint", args: "ADDRESS", minArgs: 1, maxArgs: 1,
		summary: "Take the mark of taint from a resource instance",
		setup:   taintSetup((*tfhost.Workspace).Untaint, "successfully untainted"),
	}
}

type taintMethod func(*tfhost.Workspace, context.Context, addrs.AbsResourceInstance, tfhost.TaintOptions) (bool, hcl.Diagnostics)

func taintSetup(method taintMethod, outcome string) func(*flags) action {
	return func(f *flags) action {
		var options tfhost.TaintOptions
		f.surgery()
		f.statePaths()
		f.BoolVar(&options.AllowMissing, "allow-missing", false, "Succeed also if the state has no such instance.")
		return func(ctx context.Context, in *invocation, args []string) int {
			addr, err := addrs.ParseAbsResourceInstance(args[0])
			if err != nil {
				return in.fail("Invalid address", err)
			}
			done, diags := method(in.workspace, ctx, addr, options)
			if done {
				in.out.Printf("Resource instance %s has been %s.\n", addr, outcome)
			}
			return in.report(diags)
		}
	}
}
