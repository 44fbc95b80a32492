package lockstep

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// test runs the module's tests with -json, and notes how they ended.
func (s *side) test(ctx context.Context, args []string) (result, error) {
	r, err := s.run(ctx, append([]string{"test", "-json"}, args...)...)
	if err == nil {
		r.verdicts, err = testVerdicts(r.stdout)
	}
	return r, err
}

// testVerdicts gives, sorted, the status of each run and file, the severities of the diagnostics
// of each, the lines of the false assertions, the objects that were not destroyed, and the totals.
func testVerdicts(stream string) ([]string, error) {
	var verdicts []string
	for line := range strings.Lines(stream) {
		var message struct {
			File       string                  `json:"@testfile"`
			Run        string                  `json:"@testrun"`
			OfFile     struct{ Status string } `json:"test_file"`
			OfRun      struct{ Status string } `json:"test_run"`
			Summary    tree                    `json:"test_summary"`
			Cleanup    tree                    `json:"test_cleanup"`
			Diagnostic *diagnosticJSON
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := decodeJSON(line, &message); err != nil {
			return nil, err
		}
		verdict := message.OfFile.Status + message.OfRun.Status
		switch d := message.Diagnostic; {
		case message.Summary != nil:
			verdict = "totals " + encodeJSON(message.Summary)
		case message.Cleanup != nil:
			verdict = "leaves " + encodeJSON(message.Cleanup)
		case d != nil && d.Summary == "Test assertion failed":
			verdict = fmt.Sprintf("is false at line %d", d.Range.Start.Line)
		case d != nil:
			verdict = "reports " + d.Severity
		}
		if verdict != "" {
			verdicts = append(verdicts, strings.Join(strings.Fields(message.File+" "+message.Run+" "+verdict), " "))
		}
	}
	slices.Sort(verdicts)
	return slices.Compact(verdicts), nil
}
