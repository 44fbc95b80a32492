package render

import (
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/internal/style"
)

const flushSize = 32 << 10

// margin is where the signs of a diff go.
type margin uint8

const (
	// signsInline puts a sign just before what it concerns.
	signsInline margin = iota
	// signsFirst puts it in the first column, where a Markdown viewer looks for it.
	signsFirst
	noSigns
)

// Options say how text is written.
type Options struct {
	Colors style.Palette
	// ShowSensitive shows sensitive values as any others.
	ShowSensitive bool

	// hidesCopies also hides a string that holds one of the secrets, or a sensitive value of its own object.
	hidesCopies bool
	secrets     plan.Finder
}

// forOthers gives the options for what is published. A provider may copy a sensitive argument to an attribute
// that has no mark, as terraform_data does from input to output, and Terraform's text then shows it.
func forOthers(p *plan.Plan, cfg *config.Config) Options {
	var secrets plan.Secrets
	for _, change := range slices.Concat(p.Changes, p.Drift) {
		secrets = append(secrets, plan.MarkedIn(change.Before, change.After)...)
	}
	// A short one, such as "prod", would hide much of the plan's other objects.
	const shortest = 8
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortest })
	for name, value := range p.Variables {
		if variable := cfg.Module.Variables[name]; variable != nil && variable.Sensitive {
			secrets = append(secrets, plan.MarkedIn(value.Mark(marks.Sensitive))...)
		}
	}
	return Options{hidesCopies: true, secrets: secrets.Finder()}
}

// shown gives a value as the options have it shown.
func (o Options) shown(v *tree.Value) *tree.Value {
	if o.ShowSensitive {
		return reveal(v)
	}
	return v
}

// printer collects text, and passes it on between objects.
type printer struct {
	out    io.Writer
	colors style.Palette
	margin margin
	// yaml compares strings that hold YAML by their structure, and unfold shows the unchanged parts of objects too.
	yaml, unfold bool
	buffer       []byte
	err          error
}

// mode is how a node is printed.
type mode struct {
	// unfold shows the unchanged parts too, at every depth.
	unfold bool
	// quietNull leaves out the "-> null" after what is removed.
	quietNull bool
}

func (p *printer) write(texts ...string) {
	for _, text := range texts {
		p.buffer = append(p.buffer, text...)
	}
}

func (p *printer) paint(s style.Style, text string) { p.write(p.colors.Paint(s, text)) }

func (p *printer) spaces(count int) {
	for range count {
		p.buffer = append(p.buffer, ' ')
	}
}

// flushIfFull keeps the buffer small, however long the plan.
func (p *printer) flushIfFull() {
	if len(p.buffer) >= flushSize {
		_ = p.flush() // The error is kept for the last flush.
	}
}

func (p *printer) flush() error {
	if p.err == nil {
		_, p.err = p.out.Write(p.buffer)
	}
	p.buffer = p.buffer[:0]
	return p.err
}

// line starts a new line.
func (p *printer) line(depth int, e edit) {
	p.write("\n")
	switch p.margin {
	case signsInline:
		p.spaces(4*depth + 2)
		p.sign(e)
		p.write(" ")
	case signsFirst:
		p.write([...]string{kept: " ", added: "+", removed: "-", updated: "!"}[e])
		p.spaces(4*depth + 1)
	case noSigns:
		p.spaces(4 * depth)
	}
}

func (p *printer) sign(e edit) {
	switch e {
	case added:
		p.paint(style.Green, "+")
	case removed:
		p.paint(style.Red, "-")
	case updated:
		p.paint(style.Yellow, "~")
	case kept:
		p.write(" ")
	}
}

// comment starts a line with "#" in the place of the sign.
func (p *printer) comment(depth int) {
	p.write("\n")
	if p.margin != signsFirst {
		p.spaces(4*depth + 2)
	}
	p.write("# ")
}

func (p *printer) arrow() {
	p.write(" ")
	p.paint(style.Yellow, "->")
	p.write(" ")
}

func (p *printer) forces(n node) {
	if n.forces {
		p.write(" ")
		p.paint(style.Red, "# forces replacement")
	}
}

func (p *printer) toNull(n node, m mode) {
	if n.edit == removed && !m.quietNull {
		p.write(" ")
		p.paint(style.Gray, "-> null")
	}
}

// atom prints a node that is one word.
func (p *printer) atom(text string, n node, m mode) {
	p.write(text)
	p.toNull(n, m)
	p.forces(n)
}

func (p *printer) hidden(depth, count int, noun string) {
	if count == 0 {
		return
	}
	if count > 1 {
		noun += "s"
	}
	p.line(depth, kept)
	p.paint(style.Gray, "# ("+strconv.Itoa(count)+" unchanged "+noun+" hidden)")
}

// begin starts the line of a node, after any warning about it.
func (p *printer) begin(n node, depth int) {
	if s, ok := n.shape.(secret); ok {
		s.warn(p, depth)
	}
	p.line(depth, n.edit)
}

func (p *printer) node(n node, depth int, m mode) { n.shape.print(p, n, depth, m) }

// assignment prints "label = value" on a new line, with the label padded to a width.
func (p *printer) assignment(label string, width int, n node, depth int, m mode) {
	p.begin(n, depth)
	p.write(label)
	p.spaces(width - utf8.RuneCountInString(label))
	p.write(" = ")
	p.node(n, depth, m)
}
