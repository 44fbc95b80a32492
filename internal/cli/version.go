package cli

import (
	"context"
)

func versionCommand() command {
	return command{
		name: "version", maxArgs: anyNumber, data: true,
		summary: "Show the versions of tfhost and of the providers in use, and the dialect",
		about:   "The first line names the release of Terraform that tfhost stands in for, because other tools read it.",
		setup: func(f *flags) action {
			asJSON := f.jsonDocument()
			return func(_ context.Context, in *invocation, _ []string) int {
				// Wrappers ask for the version first of all, so a bad lock file or setting is left for the next command.
				providers, _ := in.workspace.ProviderSelections()
				dialect, _ := in.workspace.Dialect()
				if *asJSON {
					return in.fail("Cannot write the version", in.out.VersionDocument(providers, dialect))
				}
				in.out.Version(providers, dialect)
				return exitOK
			}
		},
	}
}
