package cli

import (
	"context"

	"github.com/tfhost/tfhost/internal/diag"
)

// unsupportedCommand is one of Terraform's that tfhost lacks. It says so, whatever its arguments.
func unsupportedCommand(name, instead string) command {
	return command{
		name: name, summary: "Not supported", about: instead,
		hidden: true, rawArgs: true,
		setup: func(*flags) action {
			return func(_ context.Context, in *invocation, _ []string) int {
				return in.report(diag.Errorf("Unsupported command", "tfhost does not have Terraform's %q command. %s", name, instead))
			}
		},
	}
}

const useTerraform = "Run it with Terraform, which works in the same directory."
