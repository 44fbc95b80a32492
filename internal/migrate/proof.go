package migrate

import (
	"context"

	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
)

// prove initializes the migrated directory, and plans.
func (m *migration) prove(ctx context.Context) {
	if !m.ok(m.recordBackend(ctx)) {
		return
	}
	setUp := operation.InitOptions{Variables: m.options.Variables, PluginDirs: m.options.PluginDirs}
	if _, diags := m.runner.Init(ctx, setUp); !m.ok(diags) {
		return
	}
	options := operation.PlanOptions{Inputs: remembering(m.options.Inputs), SkipRefresh: true}
	proof, diags := m.runner.Plan(ctx, options)
	for _, repair := range []repair{addedDefaults, sensitiveMarks} {
		if !diags.HasErrors() && m.finishState(ctx, proof, repair) {
			proof, diags = m.runner.Plan(ctx, options)
		}
	}
	if m.ok(diags) {
		m.result.Plan = proof
	}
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
