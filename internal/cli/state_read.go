package cli

import (
	"context"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

func parseTargets(args []string) ([]addrs.Target, error) {
	targets := make([]addrs.Target, len(args))
	for i, arg := range args {
		var err error
		targets[i], err = addrs.ParseTarget(arg)
		if err != nil {
			return nil, err
		}
	}
	return targets, nil
}

func stateListCommand() command {
	return command{
		name: "state list", args: "[ADDRESS]...", maxArgs: anyNumber, data: true,
		summary: "List the resource instances in the state",
		about:   "Addresses of modules, resources or instances narrow the list.",
		setup: func(f *flags) action {
			f.statePath()
			f.variables()
			id := f.String("id", "", "List only the instances whose id attribute is `ID`.")
			return func(ctx context.Context, in *invocation, args []string) int {
				targets, err := parseTargets(args)
				if err != nil {
					return in.fail("Invalid address", err)
				}
				instances, diags := in.workspace.ListState(ctx, tfhost.ListStateOptions{Targets: targets, ID: *id})
				for _, instance := range instances {
					in.out.Println(instance.String())
				}
				return in.report(diags)
			}
		},
	}
}

func stateShowCommand() command {
	return command{
		name: "state show", args: "ADDRESS", minArgs: 1, maxArgs: 1, data: true,
		summary: "Show one resource instance of the state",
		about:   "Sensitive values are hidden, unless -show-sensitive is given.",
		setup: func(f *flags) action {
			f.secrets()
			f.statePath()
			f.variables()
			return func(ctx context.Context, in *invocation, args []string) int {
				addr, err := addrs.ParseAbsResourceInstance(args[0])
				if err != nil {
					return in.fail("Invalid address", err)
				}
				return in.report(in.workspace.WriteStateObject(ctx, in.out, addr, in.out.TextOptions()))
			}
		},
	}
}

func statePullCommand() command {
	return command{
		name: "state pull", data: true,
		summary: "Print the state, in format 4",
		about:   "It has the sensitive values in it.",
		setup: func(f *flags) action {
			f.variables()
			return func(ctx context.Context, in *invocation, _ []string) int {
				state, diags := in.workspace.PullState(ctx)
				if in.failed(diags) || state == nil {
					return exitCode(diags)
				}
				data, err := statefile.Encode(state)
				if err == nil {
					_, err = in.out.Write(append(data, '\n')) // Terraform ends it with a blank line.
				}
				return in.fail("Cannot write the state", err)
			}
		},
	}
}
