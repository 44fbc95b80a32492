package ui

import (
	"strings"

	"github.com/tfhost/tfhost/graph"
)

// GraphStep writes one line: a step's name, and what it did to the graph.
func (p *Printer) GraphStep(step graph.StepReport) {
	var effects []string
	add := func(what string, items []string) {
		if len(items) > 0 {
			effects = append(effects, what+" "+strings.Join(items, ", "))
		}
	}
	add("added nodes", step.AddedNodes)
	add("removed nodes", step.RemovedNodes)
	add("annotated nodes", step.AnnotatedNodes)
	add("added edges", step.AddedEdges)
	add("removed edges", step.RemovedEdges)
	if len(effects) == 0 {
		effects = []string{"no change"}
	}
	p.Println(step.Name + ": " + strings.Join(effects, "; "))
}
