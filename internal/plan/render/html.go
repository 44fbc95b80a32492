package render

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/why"
	"github.com/tfhost/tfhost/internal/style"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/page.js
	pageJS string
)

// page is all that the page's script shows. It makes text nodes of it, and never markup.
type page struct {
	Headline string     `json:"headline"`
	Notes    []string   `json:"notes"`
	Rows     []pageRow  `json:"rows"`
	Causes   []pageLink `json:"causes"`

	places map[*why.Cause]int
}

// pageRow is an object, an output or an action.
type pageRow struct {
	// Section is the id of one in page.html.
	Section string `json:"section"`
	Action  string `json:"action"`
	Address string `json:"address"`
	Module  string `json:"module,omitempty"`
	Type    string `json:"type,omitempty"`
	Verb    string `json:"verb"`
	// Diff has each line's sign in its first column. Whole is the same with nothing folded, if that differs.
	Diff  string `json:"diff,omitempty"`
	Whole string `json:"whole,omitempty"`
	// Why are places in Causes.
	Why       []int `json:"why,omitempty"`
	FromDrift bool  `json:"fromDrift,omitempty"`
}

type pageLink struct {
	Text   string `json:"text"`
	Place  string `json:"place,omitempty"`
	Causes []int  `json:"causes,omitempty"`
}

// HTML writes a plan as one page that needs no other file. It has no sensitive value.
func HTML(out io.Writer, data *plan.Plan, cfg *config.Config, schemas plan.Schemas) error {
	r, err := newReport(data, cfg, schemas, forOthers(data, cfg))
	if err != nil {
		return err
	}
	p, tracer := &page{Headline: "Plan: " + r.totals(), places: map[*why.Cause]int{}}, why.New(data, cfg, schemas)
	if headline, detail := r.verdict(); r.isEmpty() || data.Errored {
		p.Headline, p.Notes = headline, []string{detail}
	}
	if len(data.Unread) > 0 {
		p.Notes = append(p.Notes, UnreadNote(len(data.Unread)))
	}
	if err := r.eachChange(func(e entry) { p.addChange(e, tracer.Of(e.change)) }); err != nil {
		return err
	}
	p.addOthers(r, tracer)
	for _, c := range data.Drift {
		if len(c.Ops) == 0 && data.Mode != plan.RefreshOnly {
			continue
		}
		e, err := r.newEntry(c, driftHeading(c), pair{}, schemas)
		if err != nil {
			return err
		}
		if e.body.edit != kept || data.Mode == plan.RefreshOnly {
			p.Rows = append(p.Rows, rowOf(e, "drift", "drift"))
		}
	}
	return p.write(out)
}

func (p *page) addChange(e entry, cause *why.Cause) {
	c, section := e.change, "changed"
	action := strings.Join(c.Action().Words(), "")
	switch {
	case c.IsReplace():
		action = "replace"
	case action == "delete":
		action = "destroy"
	case len(c.Ops) == 0 && c.Import != nil:
		action = "import"
	case len(c.Ops) == 0:
		action = "move"
	}
	if c.IsReplace() || c.Has(plan.Delete) {
		section = "destroyed"
	} else if cause.Origins == why.Drift {
		section = "repaired"
	}
	row := rowOf(e, section, action)
	row.Why, row.FromDrift = p.placesOf(cause.Causes), cause.Origins&why.Drift != 0
	p.Rows = append(p.Rows, row)
}

func rowOf(e entry, section, action string) pageRow {
	// The heading's first line is the row itself.
	text := func(diff printer) string {
		diff.entry(e)
		_, rest, _ := strings.Cut(string(diff.buffer[1:]), "\n")
		return rest
	}
	row := pageRow{
		Section: section, Action: action, Address: style.Clean(e.heading.subject), Verb: style.Clean(e.heading.verb),
		Module: e.change.Addr.Module.Module().String(), Type: e.change.Addr.Resource.Type, Diff: text(printer{margin: signsFirst, yaml: true}),
	}
	if whole := text(printer{margin: signsFirst, unfold: true}); whole != row.Diff {
		row.Whole = whole
	}
	return row
}

func (p *page) addOthers(r report, tracer *why.Tracer) {
	text := func(print func(*printer)) string {
		diff := printer{margin: signsFirst, yaml: true}
		print(&diff)
		return strings.TrimPrefix(string(diff.buffer), "\n")
	}
	changes := map[string]*plan.OutputChange{}
	for _, o := range r.plan.Outputs {
		changes[o.Name] = o
	}
	for _, o := range r.outputs {
		p.Rows = append(p.Rows, pageRow{
			Section: "outputs", Action: "output", Address: style.Clean("output." + o.name), Verb: "changes",
			Diff: text(func(diff *printer) { diff.assignment(attributeLabel(o.name), 0, o.node, 0, mode{}) }),
			Why:  p.placesOf([]*why.Cause{tracer.OfOutput(changes[o.name])}),
		})
	}
	if len(r.named) > 0 {
		p.Rows = append(p.Rows, pageRow{
			Section: "changed", Action: "invoke", Address: style.Clean(r.plan.Invoke.String()), Verb: "will be invoked",
			Diff: text(func(diff *printer) { diff.namedActions(r.named) }),
		})
	}
	for _, d := range r.plan.Deferred {
		p.Rows = append(p.Rows, pageRow{
			Section: "deferred", Action: "wait", Address: style.Clean(d.String()), Verb: style.Clean(d.Explanation()),
			Module: d.Block.Module.String(), Type: d.Block.Resource.Type,
		})
	}
}

func (p *page) placesOf(causes []*why.Cause) (places []int) {
	for _, c := range causes {
		if _, placed := p.places[c]; !placed {
			link := pageLink{Text: style.Clean(c.Text), Place: style.Clean(c.Place), Causes: p.placesOf(c.Causes)}
			p.places[c], p.Causes = len(p.Causes), append(p.Causes, link)
		}
		places = append(places, p.places[c])
	}
	return places
}

func (p *page) write(out io.Writer) error {
	// It spells out each "<", so nothing in the data can end the element that holds it.
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	// A checkout may have given the files CRLF, which a browser hashes as LF.
	css, js := strings.ReplaceAll(pageCSS, "\r", ""), strings.ReplaceAll(pageJS, "\r", "")
	policy := "default-src 'none'; base-uri 'none'; style-src " + sourceHash(css) + "; script-src " + sourceHash(js)
	_, err = strings.NewReplacer("{{policy}}", policy, "{{css}}", css, "{{js}}", js, "{{data}}", string(data)).WriteString(out, pageHTML)
	return err
}

func sourceHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
