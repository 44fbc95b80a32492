package cli

import (
	"context"
	"errors"
	"os"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/style"
)

func importCommand() command {
	return command{
		name: "import", args: "ADDRESS ID", minArgs: 2, maxArgs: 2,
		summary: "Adopt an existing object into the state",
		about: "ADDRESS is an instance of a resource in the configuration; its provider's documentation says what ID is. " +
			"An import block does the same as part of a plan, which can be reviewed first.",
		setup: func(f *flags) action {
			f.variables()
			f.prompts()
			f.locking()
			f.statePaths()
			f.compactWarnings()
			f.ignoredValue("parallelism")
			f.ignored("ignore-remote-version")
			configDir := f.String("config", ".", "")
			return func(ctx context.Context, in *invocation, args []string) int {
				addr, err := addrs.ParseAbsResourceInstance(args[0])
				if err != nil {
					return in.fail("Invalid address", err)
				}
				if !sameFile(in.dir, in.path(*configDir)) {
					return in.usageError(in.command, errors.New("-config can only name the working directory; for another, use -chdir with -state"))
				}
				stop := in.showProgress()
				diags := in.workspace.Import(ctx, addr, args[1], in.inputs())
				stop()
				if in.failed(diags) {
					return exitError
				}
				in.out.Styledf(style.BoldGreen, "\nImport successful! %s is now in the state.\n", addr)
				return exitOK
			}
		},
	}
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
