package ui

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/style"
)

// Tests shows the progress of tests, as text or as messages of the stream.
type Tests struct {
	p       *Printer
	sources func() Sources
	// ticking ends, for each run under way, the messages which say that it still is.
	ticking map[testPlace]func()
}

// Tests gives a view for the events of one command. Sources are asked for when they are needed, as the files are read by then.
func (p *Printer) Tests(sources func() Sources) *Tests {
	return &Tests{p: p, sources: sources, ticking: map[testPlace]func(){}}
}

// Event shows what concerns tests, and passes over other events.
func (t *Tests) Event(event tfhost.Event) {
	switch event := event.(type) {
	case tfhost.TestSuiteEvent:
		if t.p.stream {
			t.emitAbstract(event.Files)
		}
	case tfhost.TestFileEvent:
		t.file(event.Stage, event.File)
	case tfhost.TestRunEvent:
		t.run(event.Stage, testPlace{event.Path, event.Run.Name}, event.Run)
	case tfhost.TestTeardownEvent:
		t.teardown(event.Teardown)
	}
}

// progressWord is what follows the name of a file or a run. As in Terraform, an error reads as a failure.
func progressWord(stage tfhost.TestStage, status tfhost.TestStatus) (string, style.Style) {
	switch {
	case stage == tfhost.TestStarting:
		return "in progress", style.Gray
	case stage == tfhost.TestTearingDown:
		return "tearing down", style.Gray
	case status == tfhost.TestPassed:
		return "pass", style.Green
	case status == tfhost.TestFailed || status == tfhost.TestErrored:
		return "fail", style.Red
	}
	return string(status), style.Gray
}

func (t *Tests) line(name string, stage tfhost.TestStage, status tfhost.TestStatus) {
	word, look := progressWord(stage, status)
	t.p.print(style.Clean(name) + "... " + t.p.Colors.Paint(look, word) + "\n")
}

func (t *Tests) file(stage tfhost.TestStage, file tfhost.TestFile) {
	if t.p.stream {
		t.emitFile(stage, file)
	} else {
		t.line(file.Path, stage, file.Status)
	}
	if stage == tfhost.TestComplete {
		t.diagnostics(testPlace{File: file.Path}, file.Diagnostics)
	}
}

func (t *Tests) run(stage tfhost.TestStage, place testPlace, run tfhost.TestRun) {
	if t.p.stream {
		t.emitRun(stage, place, run.Status)
	} else if stage == tfhost.TestComplete {
		t.line(fmt.Sprintf("  run %q", run.Name), stage, run.Status)
	}
	if stage == tfhost.TestComplete {
		t.diagnostics(place, diag.FromError("Cannot show the run", t.details(place, run)).Extend(run.Diagnostics))
	}
}

// details shows a run's plan or state, which it has only with -verbose.
func (t *Tests) details(place testPlace, run tfhost.TestRun) error {
	options := tfhost.TextOptions{Color: bool(t.p.Colors)}
	var err error
	switch {
	case run.Plan == nil && run.State == nil:
		return nil
	case t.p.stream:
		return t.emitDetails(place, run)
	case run.Plan != nil:
		err = run.Plan.WriteText(t.p, options)
	default:
		t.p.Println("")
		err = run.State.WriteText(t.p, options)
	}
	t.p.Println("")
	return err
}

func (t *Tests) diagnostics(place testPlace, diags hcl.Diagnostics) {
	switch {
	case len(diags) == 0:
	case t.p.stream:
		t.p.emitDiagnostics(diags, t.sources(), place)
	default:
		t.p.Diagnostics(diags, t.sources())
	}
}

func (t *Tests) teardown(teardown tfhost.TestTeardown) {
	place := testPlace{teardown.Path, teardown.Run}
	t.stopTicking(place)
	left := fmt.Sprintf("%s of %s/%s could not be destroyed.", Count(len(teardown.Left), "object"), teardown.Path, teardown.Run)
	const advice = `When the cause is mended, run "tfhost test -cleanup".`
	if len(teardown.Left) > 0 && t.p.stream {
		t.emitLeft(place, left+" "+advice, teardown.Left)
	}
	t.diagnostics(place, teardown.Diagnostics)
	if len(teardown.Left) == 0 || t.p.stream {
		return
	}
	var list strings.Builder
	for _, addr := range teardown.Left {
		fmt.Fprintf(&list, "  - %s\n", addr)
	}
	t.p.Errorf("\n%s %s\n%s", left, advice, &list)
}

// testTotals are in the shape of their JSON. A run that is pending counts nowhere.
type testTotals struct {
	Status  tfhost.TestStatus `json:"status"`
	Passed  int               `json:"passed"`
	Failed  int               `json:"failed"`
	Errored int               `json:"errored"`
	Skipped int               `json:"skipped"`
}

func totalsOf(files ...tfhost.TestFile) testTotals {
	counts := map[tfhost.TestStatus]int{}
	for _, file := range files {
		for _, run := range file.Runs {
			counts[run.Status]++
		}
	}
	return testTotals{
		Passed: counts[tfhost.TestPassed], Failed: counts[tfhost.TestFailed],
		Errored: counts[tfhost.TestErrored], Skipped: counts[tfhost.TestSkipped],
	}
}

// Summary gives the totals.
func (t *Tests) Summary(result *tfhost.TestResult) {
	totals := totalsOf(result.Files...)
	totals.Status = result.Status
	verdict, look := "Failure!", style.Red
	if result.Status == tfhost.TestPassed {
		verdict, look = "Success!", style.Green
	}
	counts := fmt.Sprintf(" %d passed, %d failed%s.", totals.Passed, totals.Failed+totals.Errored, unlessZero(totals.Skipped, ", %d skipped"))
	if !t.p.stream {
		t.p.print("\n" + t.p.Colors.Paint(look, verdict) + counts + "\n")
		return
	}
	t.p.emit(struct {
		Header
		Summary testTotals `json:"test_summary"`
	}{newHeader("test_summary", verdict+counts), totals})
}

// CleanupEvent is Event for test -cleanup.
func (t *Tests) CleanupEvent(event tfhost.Event) {
	if event, ok := event.(tfhost.TestTeardownEvent); ok {
		t.p.Log(fmt.Sprintf("%s, run %q: %s destroyed.", event.Teardown.Path, event.Teardown.Run, Count(event.Teardown.Destroyed, "object")))
		t.teardown(event.Teardown)
	}
}

// CleanedUp ends a cleanup that has had no error.
func (t *Tests) CleanedUp(teardowns []tfhost.TestTeardown) {
	destroyed := 0
	for _, teardown := range teardowns {
		destroyed += teardown.Destroyed
	}
	switch text := "Cleanup complete! " + Count(destroyed, "object") + " destroyed."; {
	case len(teardowns) == 0:
		t.p.Log("No earlier test has left anything to clean up.")
	case t.p.stream:
		t.p.Log(text)
	default:
		t.p.Styledf(style.BoldGreen, "\n%s\n", text)
	}
}
