package migrate

import (
	"context"
	"slices"

	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/upgrade/originals"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
)

// prove initializes the migrated directory, and plans.
func (m *migration) prove(ctx context.Context) {
	if !m.ok(m.recordBackend()) {
		return
	}
	setUp := operation.InitOptions{Variables: m.options.Variables, PluginDirs: m.options.PluginDirs}
	if _, diags := m.runner.Init(ctx, setUp); !m.ok(diags) {
		return
	}
	options := operation.PlanOptions{Inputs: remembering(m.options.Inputs), SkipRefresh: true}
	proof, diags := m.runner.Plan(ctx, options)
	if !diags.HasErrors() && m.recordSensitivity(ctx, proof.Data) {
		proof, diags = m.runner.Plan(ctx, options)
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

// recordSensitivity finishes the upgrade of the state that was planned from, and reports whether it had to.
// Today a state records which values came from sensitive ones. Only a plan can tell, and it
// shows each object without that record as an update that changes no value.
func (m *migration) recordSensitivity(ctx context.Context, proof *plan.Plan) bool {
	changes := slices.DeleteFunc(slices.Clone(proof.Changes), func(c *plan.Change) bool { return !onlyMarks(c) })
	workspace, _ := m.manager.WorkspaceName() // The plan has checked it.
	i := slices.IndexFunc(m.states, func(s *migratingState) bool { return s.workspace == workspace })
	if len(changes) == 0 || i < 0 || m.states[i].kept == nil {
		return false
	}
	session, diags := m.manager.Open(ctx, migrationRequest(workspace, m.backend.record))
	if !m.ok(diags) {
		return false
	}
	defer func() { m.ok(session.Close(ctx)) }()
	if originals.Hash(session.Stored()) != m.states[i].kept.Written {
		return false
	}
	state, result := session.State(), &m.result.States[i]
	for _, c := range changes {
		object := *state.Object(c.Addr, "")
		_, object.SensitivePaths = marks.Split(c.After)
		state.SetObject(c.Addr, "", state.Resources[c.Addr.Abs()].Provider, &object)
		result.Notes = append(result.Notes,
			stateup.Note{Kind: stateup.Repaired, Address: c.Addr.String(), Detail: "what it has from sensitive values is marked as sensitive"})
	}
	return m.ok(m.saveState(ctx, session, state, m.states[i].kept))
}

func onlyMarks(c *plan.Change) bool {
	if !slices.Equal(c.Ops, []plan.Op{plan.Update}) || c.Import != nil || c.PrevAddr != c.Addr {
		return false
	}
	before, _ := c.Before.UnmarkDeep()
	after, _ := c.After.UnmarkDeep()
	return before.RawEquals(after)
}
