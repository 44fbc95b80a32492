package cli

import (
	"context"
	"errors"

	"github.com/tfhost/tfhost"
)

func metadataCommand() command {
	return command{name: "metadata", summary: "Describe the language, for other tools"}
}

func metadataFunctionsCommand() command {
	return command{
		name: "metadata functions", data: true,
		summary: "Show the signatures of the built-in functions",
		setup: func(f *flags) action {
			asJSON := f.jsonDocument()
			return func(_ context.Context, in *invocation, _ []string) int {
				if !*asJSON {
					return in.fail("Missing option", errors.New("this command prints JSON only, and needs -json"))
				}
				return in.fail("Cannot write the signatures", in.out.Document(tfhost.Functions()))
			}
		},
	}
}
