package render

import (
	"bytes"
	"html"
	"io"
	"strings"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/style"
)

// Markdown writes a plan for a pull request: the totals, then a folded diff for each object.
// Those that destroy something are open.
func Markdown(out io.Writer, data *plan.Plan, cfg *config.Config, schemas plan.Schemas) error {
	r, err := newReport(data, cfg, schemas, forOthers(data, cfg))
	if err != nil {
		return err
	}
	p := &printer{out: out}
	switch headline, detail := r.verdict(); {
	case r.isEmpty():
		p.write("### ", headline, "\n\n", detail, "\n")
	case data.Errored:
		p.write("### ", headline, "\n\nThis is as far as it got: ", r.totals(), "\n")
	default:
		p.write("### Plan: ", r.totals(), "\n")
	}
	p.unread(data)
	if len(data.Deferred) > 0 {
		p.fenced(func(list *printer) { list.deferred(data) })
	}
	if err := r.eachChange(p.foldedEntry); err != nil {
		return err
	}
	for _, a := range r.named {
		p.foldedAction(a)
	}
	if len(r.outputs) > 0 {
		p.write("\n#### Changes to outputs\n")
		p.fenced(func(diff *printer) { diff.outputs(r) })
	}
	if len(r.drift) > 0 {
		p.write("\n#### Changed outside of tfhost\n")
		for _, e := range r.drift {
			p.foldedEntry(e)
		}
	}
	return p.flush()
}

func (p *printer) foldedEntry(e entry) {
	tag, verb := "<details>", htmlText(e.heading.verb)
	if e.heading.destructive {
		tag, verb = "<details open>", "<b>"+verb+"</b>"
	}
	p.write("\n", tag, "<summary><code>", htmlText(e.heading.subject), "</code> ", verb, "</summary>\n")
	p.fenced(func(diff *printer) { diff.entry(e) })
	p.write("\n</details>\n")
	p.flushIfFull()
}

func htmlText(text string) string { return html.EscapeString(style.Clean(text)) }

// fenced writes a code block whose fence nothing in it can close.
func (p *printer) fenced(body func(*printer)) {
	diff := &printer{margin: signsFirst}
	body(diff)
	longest, run := 2, 0
	for _, c := range diff.buffer {
		run++
		if c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	p.write("\n", fence, "diff\n", string(bytes.TrimPrefix(diff.buffer, []byte("\n"))), fence, "\n")
}
