package lockstep

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// diagnosticJSON is where a diagnostic points. Its sentences are each program's own, and are not compared.
type diagnosticJSON struct {
	Severity string
	Summary  string
	Detail   string
	Range    *struct {
		Filename string
		Start    struct{ Line int }
	}
}

// place is such as "error main.tf:3", or "warning" for a diagnostic that points nowhere.
func (d diagnosticJSON) place() string {
	if d.Range == nil || d.Range.Start.Line == 0 {
		return d.Severity
	}
	return fmt.Sprintf("%s %s:%d", d.Severity, filepath.ToSlash(d.Range.Filename), d.Range.Start.Line)
}

// isAdvice tells the warnings that tfhost adds to a plan on purpose.
func (d diagnosticJSON) isAdvice() bool {
	return d.Summary == "Objects may have been renamed" || d.Summary == "Destroy provisioner will not run"
}

// deniesPlanned tells Terraform's false warning that -replace matches nothing, which a namesake in another module causes.
func (d diagnosticJSON) deniesPlanned(planned []string) bool {
	return strings.Contains(d.Summary, "force-replace") &&
		slices.ContainsFunc(planned, func(addr string) bool { return strings.Contains(d.Detail, " for "+addr+" doesn't ") })
}

// promisesToForget tells Terraform's warning of objects that are only forgotten. In a destroy it is false.
func (d diagnosticJSON) promisesToForget() bool {
	return strings.HasSuffix(d.Summary, "no longer be managed by Terraform")
}

// forgiveBetterPlaces lets the tool point at a line where Terraform reports an error that points nowhere.
func forgiveBetterPlaces(want, got []string) []string {
	if !slices.Contains(want, "error") {
		return got
	}
	places := slices.Clone(got)
	for i, place := range places {
		if strings.HasPrefix(place, "error ") && !slices.Contains(want, place) {
			places[i] = "error"
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// diagnosticPlaces gives the set of places in the output of validate -json, or in the stream of plan or apply.
func diagnosticPlaces(args []string, stdout string) ([]string, error) {
	documents := slices.Collect(strings.Lines(stdout))
	if args[0] == "validate" {
		documents = []string{stdout}
	}
	var places, planned []string
	var streamed []diagnosticJSON
	for _, document := range documents {
		if strings.TrimSpace(document) == "" {
			continue
		}
		var message struct {
			Diagnostic  *diagnosticJSON
			Diagnostics []diagnosticJSON
			Type        string
			Change      struct{ Resource struct{ Addr string } }
		}
		if err := decodeJSON(document, &message); err != nil {
			return nil, err
		}
		if message.Diagnostic != nil {
			streamed = append(streamed, *message.Diagnostic)
		}
		if message.Type == "planned_change" {
			planned = append(planned, message.Change.Resource.Addr)
		}
		for _, diagnostic := range message.Diagnostics {
			places = append(places, diagnostic.place())
		}
	}
	destroys := slices.Contains(args, "-destroy")
	for _, diagnostic := range streamed {
		isFalse := diagnostic.deniesPlanned(planned) || destroys && diagnostic.promisesToForget()
		if !diagnostic.isAdvice() && !isFalse {
			places = append(places, diagnostic.place())
		}
	}
	slices.Sort(places)
	return slices.Compact(places), nil
}
