package cli

import (
	"context"
	"errors"
)

func providersSchemaCommand() command {
	return command{
		name: "providers schema", data: true,
		summary: "Print the schemas of the providers in use, as JSON",
		about:   "It covers the providers of the configuration and of the state. -json is required.",
		setup: func(f *flags) action {
			asJSON := f.jsonDocument()
			f.variables()
			return func(ctx context.Context, in *invocation, _ []string) int {
				if !*asJSON {
					return in.usageError(in.command, errors.New("-json is required: the schemas have no other form"))
				}
				return in.report(in.workspace.WriteProviderSchemas(ctx, in.out, f.vars...))
			}
		},
	}
}
