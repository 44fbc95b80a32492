package ui

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// arrange drops repeats, and orders diagnostics so that a parallel run reads the same each
// time: warnings before errors, then by place.
func arrange(diags hcl.Diagnostics) hcl.Diagnostics {
	type identity struct {
		severity                 hcl.DiagnosticSeverity
		summary, detail, address string
		place                    hcl.Range
		// One expression can fail in the same words for different values.
		scope *hcl.EvalContext
	}
	seen := make(map[identity]bool, len(diags))
	var arranged hcl.Diagnostics
	for _, d := range diags {
		id := identity{d.Severity, d.Summary, d.Detail, diag.Address(d), place(d), d.EvalContext}
		if !seen[id] {
			seen[id] = true
			arranged = append(arranged, d)
		}
	}
	slices.SortStableFunc(arranged, func(a, b *hcl.Diagnostic) int {
		first, second := place(a), place(b)
		return cmp.Or(
			cmp.Compare(b.Severity, a.Severity),
			cmp.Compare(first.Filename, second.Filename),
			cmp.Compare(first.Start.Byte, second.Start.Byte),
			cmp.Compare(diag.Address(a), diag.Address(b)))
	})
	return arranged
}

func place(d *hcl.Diagnostic) hcl.Range {
	if d.Subject == nil {
		return hcl.Range{}
	}
	return *d.Subject
}

// similar is a diagnostic that stands for itself and a number of others.
type similar struct {
	*hcl.Diagnostic
	others int
}

// consolidate lets the first warning about the configuration stand for all with its summary.
// A warning that has no place, or that reports a failed condition, has news of its own.
func (p *Printer) consolidate(diags hcl.Diagnostics) []similar {
	type kind struct {
		severity hcl.DiagnosticSeverity
		summary  string
	}
	var groups []similar
	bySummary := map[kind]int{}
	for _, d := range diags {
		joins := p.ConsolidateErrors
		if d.Severity == hcl.DiagWarning {
			joins = !p.EveryWarning && d.Expression == nil
		}
		if joins && d.Subject != nil {
			if i, ok := bySummary[kind{d.Severity, d.Summary}]; ok {
				groups[i].others++
				continue
			}
			bySummary[kind{d.Severity, d.Summary}] = len(groups)
		}
		groups = append(groups, similar{Diagnostic: d})
	}
	return groups
}
