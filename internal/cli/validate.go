package cli

import (
	"context"

	"github.com/tfhost/tfhost/internal/style"
)

func validateCommand() command {
	return command{
		name:    "validate",
		summary: "Check that the configuration is valid",
		about:   "It needs an initialized directory, but no state, credentials or values for variables.",
		setup: func(f *flags) action {
			asJSON := f.jsonDocument()
			f.compactWarnings()
			f.variables()
			noTests := f.Bool("no-tests", false, "Leave the test files out.")
			f.testDirectory()
			queries := f.Bool("query", false, "Check the .tfquery.hcl files too.")
			return func(ctx context.Context, in *invocation, _ []string) int {
				validate := in.workspace.Validate
				if *queries {
					validate = in.workspace.ValidateQuery
				}
				diags := validate(ctx, f.vars...)
				if !*noTests {
					diags = diags.Extend(in.workspace.ValidateTests(ctx, f.vars...))
				}
				diags = in.wanted(diags)
				if *asJSON {
					if err := in.out.Validation(diags, in.sources()); err != nil {
						return in.fail("Cannot write the result", err)
					}
					return exitCode(diags)
				}
				if in.failed(diags) {
					return exitError
				}
				if len(diags) > 0 {
					in.out.Styledf(style.BoldGreen, "\nSuccess! The configuration is valid, but see the warnings above.\n")
				} else {
					in.out.Styledf(style.BoldGreen, "Success! The configuration is valid.\n")
				}
				return exitOK
			}
		},
	}
}
