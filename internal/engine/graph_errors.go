package engine

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
)

// graphProblems explains why a graph could not be built.
func (p *prepared) graphProblems(err error) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, problem := range unjoined(err) {
		if cycle, ok := errors.AsType[*graph.CycleError](problem); ok {
			diags = append(diags, p.explainCycle(cycle)...)
		} else if missing, ok := errors.AsType[*graph.MissingProviderError](problem); ok {
			diags = append(diags, p.explainMissingProvider(missing)...)
		}
	}
	return diags
}

func unjoined(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	return []error{err}
}

func (p *prepared) explainCycle(cycle *graph.CycleError) hcl.Diagnostics {
	first := cycle.Links[0]
	if len(cycle.Links) == 1 {
		return diag.ErrorAt(p.rangeOf(first.Place), "Self-referential block", "%s refers to itself, which is a cycle.", first.From)
	}
	var names []string
	var lines strings.Builder
	wayOut := "Take out one of these references."
	for _, link := range cycle.Links {
		names = append(names, link.From.String())
		fmt.Fprintf(&lines, "\n  %s", link)
		if link.From.Kind == graph.Delete && link.To.Kind == graph.Delete {
			wayOut = "The order of destruction comes from the dependencies in the state. Apply the change in two steps, with -target or -exclude."
		}
	}
	return diag.ErrorAt(p.rangeOf(first.Place), "Cycle: "+strings.Join(names, ", "),
		"Each of these waits for the next:%s\n\n%s", &lines, wayOut)
}

func (p *prepared) explainMissingProvider(missing *graph.MissingProviderError) hcl.Diagnostics {
	if missing.Place != (graph.Place{}) {
		return diag.ErrorAt(p.rangeOf(missing.Place), "Provider configuration not present",
			"%s uses %s, but no provider block declares that, and no module block passes it.", missing.Resource, missing.Provider)
	}
	if module := missing.Provider.Module; p.Config.Descendant(module) == nil {
		return explainRemovedModule(missing, p.outermostRemoved(module))
	}
	return diag.Errorf("Provider configuration not present",
		"The state has %s, which was made with %s, and that provider block is gone. Put it back until the objects have been destroyed.",
		missing.Resource, missing.Provider)
}

// outermostRemoved gives the module block that took a module with it when it was removed.
func (p *prepared) outermostRemoved(module addrs.Module) addrs.Module {
	for p.Config.Descendant(module.Parent()) == nil {
		module = module.Parent()
	}
	return module
}

func explainRemovedModule(missing *graph.MissingProviderError, module addrs.Module) hcl.Diagnostics {
	return diag.Errorf("Provider configuration not present",
		"The state has objects of %[1]s, which has been removed together with its own provider block, %[2]s. "+
			"Without that block they can be neither read nor destroyed. There are three ways out:\n\n"+
			"  To destroy them, put the module block back, and remove it again after:\n    tfhost init\n    tfhost destroy -target=%[1]s\n\n"+
			"  If the module's source is lost, give the module block a directory that\n  has nothing but the provider block, and apply.\n\n"+
			"  To leave them be, and only forget them:\n    tfhost state rm %[1]s",
		module, missing.Provider)
}

// rangeOf gives the line of a place, for showing it.
func (p *prepared) rangeOf(place graph.Place) hcl.Range {
	if file := p.Config.Sources[place.File]; file != nil {
		for lines := hcl.NewRangeScanner(file.Bytes, place.File, bufio.ScanLines); lines.Scan(); {
			if lines.Range().Start.Line == place.Line {
				return lines.Range()
			}
		}
	}
	return hcl.Range{}
}
