package ui

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hcled"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost/internal/diag"
)

// Sources are the files that diagnostics may point into, by name.
type Sources = map[string]*hcl.File

// diagnostic is all that is shown of an hcl.Diagnostic, in the shape of its JSON.
type diagnostic struct {
	Severity tfjson.DiagnosticSeverity `json:"severity"`
	Summary  string                    `json:"summary"`
	Detail   string                    `json:"detail"`
	Address  string                    `json:"address,omitempty"`
	Range    *tfjson.Range             `json:"range,omitempty"`
	Snippet  *snippet                  `json:"snippet,omitempty"`
}

type snippet struct {
	tfjson.DiagnosticSnippet
	FunctionCall *functionCall `json:"function_call,omitempty"`
	Comparison   *comparison   `json:"test_assertion_expr,omitempty"`
}

// describeAll never gives nil, which a document would have as null.
func describeAll(diags hcl.Diagnostics, sources Sources) []diagnostic {
	described := []diagnostic{}
	for _, d := range arrange(diags) {
		described = append(described, describe(d, sources))
	}
	return described
}

func describe(d *hcl.Diagnostic, sources Sources) diagnostic {
	described := diagnostic{
		Severity: tfjson.DiagnosticSeverityError, Summary: d.Summary, Detail: d.Detail, Address: diag.Address(d),
	}
	if d.Severity == hcl.DiagWarning {
		described.Severity = tfjson.DiagnosticSeverityWarning
	}
	if d.Subject == nil {
		return described
	}
	subject := *d.Subject
	if subject.End == (hcl.Pos{}) {
		subject.End = subject.Start
	}
	if subject.Empty() {
		subject.End.Byte++
		subject.End.Column++
	}
	described.Range = &tfjson.Range{Filename: subject.Filename, Start: tfjson.Pos(subject.Start), End: tfjson.Pos(subject.End)}
	if file := sources[subject.Filename]; file != nil && subject.Start.Byte <= len(file.Bytes) {
		described.Snippet = &snippet{quote(file, subject, d.Context), calledFunction(d), comparisonOf(d)}
		described.Snippet.Values = involvedValues(d)
	}
	return described
}

// quote cuts out the whole lines that hold the subject and what is around it.
func quote(file *hcl.File, subject hcl.Range, around *hcl.Range) tfjson.DiagnosticSnippet {
	shown, source := subject, file.Bytes
	if around != nil && around.Filename == subject.Filename && around.ContainsOffset(subject.Start.Byte) {
		shown.Start, shown.End.Byte = around.Start, max(around.End.Byte, subject.End.Byte)
	}
	start := bytes.LastIndexByte(source[:shown.Start.Byte], '\n') + 1
	last := min(max(shown.End.Byte-1, subject.Start.Byte), len(source))
	end := len(source)
	if i := bytes.IndexByte(source[last:], '\n'); i >= 0 {
		end = last + i
	}
	code := bytes.TrimSuffix(source[start:end], []byte("\r"))
	quoted := tfjson.DiagnosticSnippet{
		Code:                 string(code),
		StartLine:            shown.Start.Line,
		HighlightStartOffset: min(subject.Start.Byte-start, len(code)),
		HighlightEndOffset:   min(max(subject.End.Byte, subject.Start.Byte)-start, len(code)),
	}
	if block := hcled.ContextString(file, subject.Start.Byte); block != "" {
		quoted.Context = &block
	}
	return quoted
}

// Diagnostics shows errors on standard error and warnings on standard output, or both in the JSON stream.
func (p *Printer) Diagnostics(diags hcl.Diagnostics, sources Sources) {
	if !p.stream {
		p.printDiagnostics(diags, sources, false)
		return
	}
	p.emitDiagnostics(diags, sources, testPlace{})
}

func (p *Printer) emitDiagnostics(diags hcl.Diagnostics, sources Sources, place testPlace) {
	for _, d := range arrange(diags) {
		header := newHeader("diagnostic", "Error: "+d.Summary)
		header.Level = "error"
		if d.Severity == hcl.DiagWarning {
			header.Level, header.Message = "warn", "Warning: "+d.Summary
		}
		p.emit(struct {
			Header
			testPlace
			Diagnostic diagnostic `json:"diagnostic"`
		}{header, place, describe(d, sources)})
	}
}

// DiagnosticsAside shows warnings on standard error too, for a command whose output is data.
func (p *Printer) DiagnosticsAside(diags hcl.Diagnostics, sources Sources) {
	p.printDiagnostics(diags, sources, true)
}

// Validation writes the document of validate -json.
func (p *Printer) Validation(diags hcl.Diagnostics, sources Sources) error {
	document := struct {
		FormatVersion string       `json:"format_version"`
		Valid         bool         `json:"valid"`
		ErrorCount    int          `json:"error_count"`
		WarningCount  int          `json:"warning_count"`
		Diagnostics   []diagnostic `json:"diagnostics"`
	}{FormatVersion: "1.0", Valid: !diags.HasErrors(), Diagnostics: describeAll(diags, sources)}
	for _, d := range document.Diagnostics {
		if d.Severity == tfjson.DiagnosticSeverityWarning {
			document.WarningCount++
		} else {
			document.ErrorCount++
		}
	}
	return p.Document(document)
}
