package ui

import (
	"fmt"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/style"
)

type differenceJSON struct {
	Subject string `json:"subject"`
	Aspect  string `json:"aspect"`
	Theirs  string `json:"theirs"`
	Ours    string `json:"ours"`
}

// Comparison lists the differences between two plans, and sums them up.
func (p *Printer) Comparison(c *tfhost.PlanComparison) {
	verdict := fmt.Sprintf("The plans differ: %s, %s.",
		Count(len(c.Differences), "difference"), Count(len(c.Unsupported), "unsupported feature"))
	look := style.BoldRed
	if c.Same() {
		verdict, look = fmt.Sprintf("The plans are the same, for %s.", Count(c.Objects, "object")), style.BoldGreen
	}
	if p.stream {
		for _, d := range c.Differences {
			p.emit(struct {
				Header
				Difference differenceJSON `json:"difference"`
			}{newHeader("difference", d.Subject+": "+d.Aspect+" differs"), differenceJSON(d)})
		}
		p.emit(newHeader("comparison", verdict))
		return
	}
	for i, d := range c.Differences {
		if i == 0 || d.Subject != c.Differences[i-1].Subject {
			p.Styledf(style.Bold, "\n%s\n", d.Subject)
		}
		p.Printf("  %s\n    theirs: %s\n    tfhost: %s\n", d.Aspect, d.Theirs, d.Ours)
	}
	p.Styledf(look, "\n%s\n", verdict)
}
