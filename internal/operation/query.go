package operation

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan/generate"
	"github.com/tfhost/tfhost/internal/project"
)

// QueryOptions has the fields that the library's QueryOptions describes.
type QueryOptions struct {
	project.Inputs
	GenerateConfig    bool
	GenerateConfigOut string
}

// Query runs the list blocks of the directory's query files. It only reads the state, and takes no lock.
func (r *Runner) Query(ctx context.Context, options QueryOptions) (lists []engine.List, diags hcl.Diagnostics) {
	if diags := r.checkGeneratedFile(options.GenerateConfigOut); diags.HasErrors() {
		return nil, diags
	}
	r.Project.WithQueries = true
	run, diags := r.Begin(ctx, "", options.Inputs, false)
	if diags.HasErrors() {
		return nil, diags
	}
	defer func() { diags = append(diags, run.Close(ctx)...) }()
	request := engine.QueryRequest{
		State: run.State, Variables: run.Variables, GenerateConfig: options.GenerateConfig || options.GenerateConfigOut != "",
	}
	diags = append(diags, withFreshSchemas(ctx, run.Engine.Pool, func() (diags hcl.Diagnostics) {
		lists, diags = run.Engine.Query(ctx, request)
		return diags
	})...)
	if options.GenerateConfigOut == "" {
		return lists, diags
	}
	blocks := make([][]generate.Blocks, len(lists))
	for n, list := range lists {
		for _, object := range list.Objects {
			blocks[n] = append(blocks[n], object.Generated)
		}
	}
	return lists, append(diags, r.writeGenerated(options.GenerateConfigOut, generate.ListedFile(blocks))...)
}
