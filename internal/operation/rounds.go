package operation

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
)

// earlierRounds is what a plan knows of those that came before it in the same apply.
type earlierRounds struct {
	destroyed int
	// waited has, for each round, the lines about what had to wait.
	waited []string
}

// following gives the options of the round after options.After, and what that needs to know.
func following(options PlanOptions) (PlanOptions, earlierRounds) {
	last := options.After
	if last == nil {
		return options, earlierRounds{}
	}
	// What was asked for at a prompt is not asked for again.
	options.Variables = slices.Concat(last.inputs().Variables, options.Variables)
	options.Replace, options.ReplacePatterns = nil, nil
	for _, d := range last.Data.Deferred {
		options.Replace = append(options.Replace, d.Replace...)
	}
	return options, earlierRounds{
		destroyed: last.earlier.destroyed + last.Data.Counts().Destroy,
		waited:    append(slices.Clip(last.earlier.waited), waitingLines(last.Data)),
	}
}

func waitingLines(planned *plan.Plan) string {
	var text strings.Builder
	for _, d := range planned.Deferred {
		text.WriteString("\n  " + d.String() + " " + d.Explanation())
	}
	return text.String()
}

// checkProgress refuses a round after which the same would wait again.
func (p *Plan) checkProgress() hcl.Diagnostics {
	waiting := waitingLines(p.Data)
	changesObjects := slices.ContainsFunc(p.Data.Changes, func(c *plan.Change) bool {
		return c.Addr.Resource.Mode == addrs.Managed && (len(c.Ops) > 0 || c.Import != nil)
	})
	if waiting == "" || changesObjects && !slices.Contains(p.earlier.waited, waiting) {
		return nil
	}
	return diag.Errorf("The rounds make no progress", "Nothing that can be applied now would end these waits:\n%s\n\n"+
		"If a value is unknown in every plan, as timestamp() is, take it from elsewhere. If an object is to be replaced while one that waits "+
		"may be using it, give it create_before_destroy, or replace it first with -target. If an action waits for the object that triggers it, "+
		"apply that object with -target and without -allow-deferral.", waiting)
}

// checkDestroyLimit goes by the limit that is given or, if that is nil, by the directory's.
func (r *Runner) checkDestroyLimit(p *Plan, limit *int) (diags hcl.Diagnostics) {
	count := p.earlier.destroyed + p.Data.Counts().Destroy
	if count == 0 {
		return nil
	}
	if limit == nil {
		limit, diags = r.Project.LoadDestroyLimit()
	}
	if limit == nil || count <= *limit {
		return diags
	}
	return diag.Errorf("Too many objects would be destroyed",
		"The apply would destroy %d, replacements included, and the limit is %d. If that is meant, give -max-destroy=%[1]d.", count, *limit)
}
