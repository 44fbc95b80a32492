package cli

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
)

func queryCommand() command {
	return command{
		name:    "query",
		summary: "Find existing objects, and write the blocks that import them",
		about:   "It runs the list blocks of the .tfquery.hcl files, and changes neither the state nor any object.",
		setup: func(f *flags) action {
			var options tfhost.QueryOptions
			f.variables()
			f.compactWarnings()
			f.jsonStream()
			f.profiling()
			f.StringVar(&options.GenerateConfigOut, "generate-config-out", "",
				"Write a resource block and an import block to this new `FILE` for each object that is found.")
			return func(ctx context.Context, in *invocation, _ []string) int {
				options.Variables = f.vars
				lists, diags := in.query(ctx, options)
				in.out.EmptyLists(lists)
				return in.report(diags)
			}
		},
	}
}

func (in *invocation) query(ctx context.Context, options tfhost.QueryOptions) ([]tfhost.List, hcl.Diagnostics) {
	defer in.showProgress()()
	return in.workspace.Query(ctx, options)
}
