package lockstep

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// turns is for providers that act on a server, where a change can be made only once.
// Both programs plan from the same state, and the one whose turn it is applies its own plan.
type turns struct {
	side  *side // nil until the first "turn" step
	plans int
	// differences do not end the scenario: its later steps are slow to reach again.
	differences []error
}

func (r *runner) giveTurn(name string) error {
	r.turns.side = map[string]*side{"terraform": r.terraform, "tool": r.tool}[name]
	if r.turns.side == nil {
		return r.terraform.blame(fmt.Errorf("a turn is for terraform or tool, not %q", name))
	}
	return nil
}

// takeTurn runs a plan, apply or destroy step.
func (r *runner) takeTurn(ctx context.Context, s step) error {
	r.turns.plans++
	planning := step{command: "plan", args: s.args, tofu: s.tofu}
	if s.command == "destroy" {
		planning.args = append(slices.Clip(s.args), "-destroy")
	}
	want, err := r.terraform.planView(ctx, planning)
	if err != nil {
		return r.terraform.blame(err)
	}
	got, err := r.tool.planView(ctx, planning)
	if err != nil {
		return r.tool.blame(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		difference := fmt.Errorf("plan %d, of `%s`: (-Terraform +tool)\n%s", r.turns.plans, s.line, diff)
		r.turns.differences = append(r.turns.differences, r.tool.blame(difference))
	}
	if !s.applies() {
		return nil
	}
	_, err = r.turns.side.mustRun(ctx, "apply", "-no-color", r.turns.side.planFile)
	return r.turns.side.blame(err)
}

func (s *side) planView(ctx context.Context, planning step) (resultView, error) {
	planned, err := s.step(ctx, planning)
	if err != nil {
		return resultView{}, err
	}
	if planned.exit != 0 {
		return resultView{}, fmt.Errorf("plan failed\n%s", planned.output)
	}
	return planned.view(planning)
}
