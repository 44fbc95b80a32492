package cli

import "context"

func refreshCommand() command {
	return command{
		name:    "refresh",
		summary: "Bring the state up to date with the real objects",
		about:   "It does not ask. To see the changes first, use apply -refresh-only.",
		setup: func(f *flags) action {
			p := newPlanning(f)
			p.options.RefreshOnly = true
			f.statePaths()
			return func(ctx context.Context, in *invocation, _ []string) int {
				return in.locked(ctx, "refresh", func() int { return p.refreshState(ctx, in) })
			}
		},
	}
}

func (p *planning) refreshState(ctx context.Context, in *invocation) int {
	if in.failed(p.readTargetFiles(in)) {
		return exitError
	}
	p.options.Inputs = in.inputs()
	stopProgress := in.showProgress()
	outputs, diags := in.workspace.Refresh(ctx, p.options)
	stopProgress()
	if in.failed(diags) {
		return exitError
	}
	in.out.NewOutputs(outputs)
	return exitOK
}
