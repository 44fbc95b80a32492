package ui

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/mitchellh/go-wordwrap"

	"github.com/tfhost/tfhost/internal/style"
)

// A generated file may be one line of megabytes, of which a person is shown a part.
const (
	maxQuotedLines = 12
	maxQuotedBytes = 400
)

func (p *Printer) printDiagnostics(diags hcl.Diagnostics, sources Sources, aside bool) {
	if len(diags) == 0 {
		return
	}
	groups := p.consolidate(arrange(diags))
	if p.CompactWarnings && !diags.HasErrors() && !aside {
		p.printCompact(groups)
		return
	}
	for _, group := range groups {
		d := describe(group.Diagnostic, sources)
		if group.others > 0 {
			d.Detail += fmt.Sprintf("\n\n(and %s elsewhere)", Count(group.others, "more similar "+string(d.Severity)))
		}
		if aside || group.Severity != hcl.DiagWarning {
			p.printError(d.text(p.errColors, width(p.stderr)))
		} else {
			p.print(d.text(p.Colors, p.Width()))
		}
	}
}

func (p *Printer) printCompact(groups []similar) {
	p.Styledf(style.BoldYellow, "\nWarnings:\n\n")
	for _, group := range groups {
		p.Printf("- %s\n", group.Summary)
		if at := group.Subject; at != nil && group.others > 0 {
			p.Printf("  on %s line %d (and %d more)\n", at.Filename, at.Start.Line, group.others)
		} else if at != nil {
			p.Printf("  on %s line %d\n", at.Filename, at.Start.Line)
		}
	}
	p.Println("\nLeave out -compact-warnings to read them in full.")
}

// Count gives a number with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// text wraps the detail only on a terminal, so that a log can be searched for it.
func (d diagnostic) text(colors style.Palette, columns int) string {
	label, bold, rule := "Error: ", style.BoldRed, style.Red
	if d.Severity == tfjson.DiagnosticSeverityWarning {
		label, bold, rule = "Warning: ", style.BoldYellow, style.Yellow
	}
	var b strings.Builder
	b.WriteString(colors.Paint(bold, label) + colors.Paint(style.Bold, style.Clean(d.Summary)) + "\n\n")
	d.writePlace(&b, colors)
	for line := range strings.Lines(style.Clean(d.Detail)) {
		if columns > 20 && !strings.HasPrefix(line, " ") {
			line = wordwrap.WrapString(line, uint(columns-3))
		}
		b.WriteString(line)
	}
	text := strings.TrimRight(b.String(), "\n") + "\n"
	if !colors {
		return "\n" + text
	}
	b.Reset()
	for line := range strings.Lines(text) {
		b.WriteString(colors.Paint(rule, "│") + " " + line)
	}
	return colors.Paint(rule, "╷") + "\n" + b.String() + colors.Paint(rule, "╵") + "\n"
}

func (d diagnostic) writePlace(b *strings.Builder, colors style.Palette) {
	if d.Address != "" {
		fmt.Fprintf(b, "  with %s,\n", style.Clean(d.Address))
	}
	if d.Range != nil {
		fmt.Fprintf(b, "  on %s line %d", style.Clean(d.Range.Filename), d.Range.Start.Line)
		if d.Snippet != nil {
			if d.Snippet.Context != nil {
				b.WriteString(", in " + style.Clean(*d.Snippet.Context))
			}
			b.WriteString(":\n")
			d.Snippet.writeCode(b, colors)
			d.Snippet.writeValues(b, colors)
		} else {
			b.WriteString("\n")
		}
	}
	if d.Address != "" || d.Range != nil {
		b.WriteString("\n")
	}
}

func (s *snippet) writeCode(b *strings.Builder, colors style.Palette) {
	lines, offset := strings.Split(s.Code, "\n"), 0
	first := max(0, strings.Count(s.Code[:s.HighlightStartOffset], "\n")-maxQuotedLines/2)
	for i, line := range lines[:min(len(lines), first+maxQuotedLines)] {
		from, to := s.HighlightStartOffset-offset, s.HighlightEndOffset-offset
		offset += len(line) + 1
		if i < first {
			continue
		}
		line = strings.TrimSuffix(line, "\r")
		from, to = min(max(from, 0), len(line)), min(max(to, 0), len(line))
		before := line[:from]
		if len(before) > maxQuotedBytes {
			before = "..." + before[len(before)-maxQuotedBytes:]
		}
		fmt.Fprintf(b, "%4d: %s%s%s\n", s.StartLine+i, style.Clean(before),
			colors.Paint(style.Underline, style.Clean(shorten(line[from:to]))), style.Clean(shorten(line[to:])))
	}
}

func shorten(text string) string {
	if len(text) > maxQuotedBytes {
		return strings.ToValidUTF8(text[:maxQuotedBytes], "") + "..."
	}
	return text
}

func (s *snippet) writeValues(b *strings.Builder, colors style.Palette) {
	if len(s.Values) == 0 && s.FunctionCall == nil && s.Comparison == nil {
		return
	}
	bar := "    " + colors.Paint(style.Gray, "│") + " "
	b.WriteString("    " + colors.Paint(style.Gray, "├────────────────") + "\n")
	if s.FunctionCall != nil {
		b.WriteString(bar + "while calling " + colors.Paint(style.Bold, style.Clean(s.FunctionCall.String())) + "\n")
	}
	for _, value := range s.Values {
		statement := strings.ReplaceAll(style.Clean(value.Statement), "\n", "\n"+bar)
		b.WriteString(bar + colors.Paint(style.Bold, style.Clean(value.Traversal)) + " " + statement + "\n")
	}
	if s.Comparison != nil {
		s.Comparison.write(b, bar, colors)
	}
}
