package ui

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/suite"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
	// Stderr has what is wrong with the file itself, and with its teardown.
	Stderr *junitText `xml:"system-err"`
}

type junitCase struct {
	Name      string     `xml:"name,attr"`
	Class     string     `xml:"classname,attr"`
	Time      float64    `xml:"time,attr,omitempty"`
	Timestamp string     `xml:"timestamp,attr,omitempty"`
	Skipped   *junitText `xml:"skipped"`
	Failure   *junitText `xml:"failure"`
	Error     *junitText `xml:"error"`
	Stderr    *junitText `xml:"system-err"`
}

type junitText struct {
	Message string `xml:"message,attr,omitempty"`
	Body    string `xml:",cdata"`
}

// WriteJUnit writes a report with a suite for each file, and a case for each run.
func WriteJUnit(out io.Writer, result *tfhost.TestResult, sources Sources) error {
	var report struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, file := range result.Files {
		report.Suites = append(report.Suites, newJUnitSuite(file, sources))
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	return err
}

func newJUnitSuite(file tfhost.TestFile, sources Sources) junitSuite {
	totals := totalsOf(file)
	described := junitSuite{
		Name: file.Path, Tests: len(file.Runs), Failures: totals.Failed, Errors: totals.Errored,
		Skipped: len(file.Runs) - totals.Passed - totals.Failed - totals.Errored,
	}
	for _, run := range file.Runs {
		c := junitCase{Name: run.Name, Class: file.Path, Time: run.Elapsed.Round(time.Millisecond).Seconds()}
		if !run.Started.IsZero() {
			c.Timestamp = run.Started.UTC().Format(time.RFC3339)
		}
		text := diagnosticsText(run.Diagnostics, sources)
		switch {
		case run.Status == tfhost.TestFailed:
			c.Failure = &junitText{failureMessage(run.Diagnostics), text}
		case run.Status == tfhost.TestErrored:
			c.Error = &junitText{failureMessage(run.Diagnostics), text}
		case run.Status != tfhost.TestPassed:
			c.Skipped = &junitText{Message: skipMessage(file)}
		case text != "":
			c.Stderr = &junitText{Body: text}
		}
		described.Cases = append(described.Cases, c)
	}
	diags := slices.Clone(file.Diagnostics)
	for _, teardown := range file.Teardowns {
		diags = diags.Extend(teardown.Diagnostics)
	}
	if len(diags) > 0 {
		described.Stderr = &junitText{Body: diagnosticsText(diags, sources)}
	}
	return described
}

func diagnosticsText(diags hcl.Diagnostics, sources Sources) string {
	var b strings.Builder
	for _, d := range describeAll(diags, sources) {
		b.WriteString(d.text(false, 0))
	}
	return b.String()
}

// failureMessage is the message of the first assertion that is false, or else the summary of the first error.
func failureMessage(diags hcl.Diagnostics) string {
	for _, d := range diags {
		if _, isAssertion := hcl.DiagnosticExtra[suite.Assertion](d); isAssertion {
			return d.Detail
		} else if d.Severity == hcl.DiagError {
			return d.Summary
		}
	}
	return ""
}

func skipMessage(file tfhost.TestFile) string {
	for _, run := range file.Runs {
		if run.Status == tfhost.TestErrored {
			return fmt.Sprintf("The run %q ended in an error.", run.Name)
		}
	}
	if file.Diagnostics.HasErrors() {
		return "The test file has an error."
	}
	return "The tests were interrupted."
}
