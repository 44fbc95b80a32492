package migrate

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
)

// prove initializes the migrated directory, and plans.
func (r *root) prove(ctx context.Context) hcl.Diagnostics {
	diags := r.recordBackend(ctx)
	if diags.HasErrors() {
		return diags
	}
	_, more := r.runner.Init(ctx, operation.InitOptions{Variables: r.options.Variables, PluginDirs: r.pluginDirs()})
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	options := operation.PlanOptions{Inputs: remembering(r.options.Inputs), SkipRefresh: true}
	proof, planned := r.runner.Plan(ctx, options)
	// An object that is no longer to be replaced shows more of what it lacks.
	for _, repair := range []repair{r.lostInRenames, addedDefaults, addedDefaults, sensitiveMarks} {
		if planned.HasErrors() {
			break
		}
		repaired, more := r.finishState(ctx, proof, repair)
		diags = append(diags, more...)
		if repaired {
			proof, planned = r.runner.Plan(ctx, options)
		}
	}
	diags = append(diags, planned...)
	if !diags.HasErrors() {
		r.result.Proofs = append(r.result.Proofs, Proof{r.dir, proof})
	}
	return diags
}

// remembering asks for each variable only once.
func remembering(inputs project.Inputs) project.Inputs {
	if ask, answers := inputs.Ask, map[string]string{}; ask != nil {
		inputs.Ask = func(ctx context.Context, question project.Question) (answer string, err error) {
			answer, known := answers[question.Name]
			if !known {
				answer, err = ask(ctx, question)
				answers[question.Name] = answer
			}
			return answer, err
		}
	}
	return inputs
}
