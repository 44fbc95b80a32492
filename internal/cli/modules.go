package cli

import (
	"context"

	"github.com/tfhost/tfhost"
)

func getCommand() command {
	return command{
		name:    "get",
		summary: "Install the modules that the configuration calls",
		about:   "init does this too.",
		setup: func(f *flags) action {
			update := f.Bool("update", false, "Download every module again, at its newest allowed version.")
			f.variables()
			f.testDirectory()
			f.jsonStream()
			return func(ctx context.Context, in *invocation, _ []string) int {
				in.onEvent = in.out.Installation().ModuleEvent
				return in.report(in.workspace.InstallModules(ctx, tfhost.InstallModulesOptions{Variables: f.vars, Upgrade: *update}))
			}
		},
	}
}

func modulesCommand() command {
	return command{
		name: "modules", data: true,
		summary: "List the modules that the configuration calls",
		setup: func(f *flags) action {
			asJSON := f.jsonDocument()
			f.variables()
			return func(ctx context.Context, in *invocation, _ []string) int {
				root, diags := in.workspace.Modules(ctx, f.vars...)
				if in.failed(diags) {
					return exitError
				}
				if *asJSON {
					return in.fail("Cannot write the modules", in.out.ModulesDocument(root))
				}
				in.out.Modules(root)
				return exitOK
			}
		},
	}
}
