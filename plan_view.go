package tfhost

import (
	"bytes"
	"io"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/install/versions"
	"github.com/tfhost/tfhost/internal/plan/planjson"
	"github.com/tfhost/tfhost/internal/plan/render"
	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/tfproto"
)

// TextOptions say how text for people is written.
type TextOptions struct {
	// Color adds the escape sequences of a terminal. No other control character is ever written.
	Color bool
}

// WriteText writes the plan for people: drift, the changes with their totals, and the outputs.
// Sensitive values are hidden.
func (p *Plan) WriteText(out io.Writer, options TextOptions) error {
	return render.Plan(out, p.data, p.config, p.schemas, style.Palette(options.Color))
}

// WriteMarkdown writes the plan as a comment for a pull request. Sensitive values are hidden.
func (p *Plan) WriteMarkdown(out io.Writer) error {
	return render.Markdown(out, p.data, p.config, p.schemas)
}

// WriteJSON writes the document of `terraform show -json`, which has the sensitive values in it.
func (p *Plan) WriteJSON(out io.Writer) error {
	return planjson.WritePlan(out, planjson.Input{
		Plan: p.data, Config: p.config, Schemas: p.schemas, Provisioner: provisionerSchema, Constraint: joinConstraints,
	})
}

// JSON gives the document of WriteJSON in terraform-json's types, with numbers as json.Number.
func (p *Plan) JSON() (*tfjson.Plan, error) {
	var text bytes.Buffer
	if err := p.WriteJSON(&text); err != nil {
		return nil, err
	}
	document := new(tfjson.Plan)
	document.UseJSONNumber(true)
	if err := document.UnmarshalJSON(text.Bytes()); err != nil {
		return nil, err
	}
	return document, nil
}

func provisionerSchema(name string) *tfproto.Block {
	if provisioner, ok := builtin.Provisioner(name); ok {
		return provisioner.Schema
	}
	return nil
}

func joinConstraints(written []string) string {
	var joined versions.Constraints
	for _, text := range written {
		// No plan is made from a constraint that does not parse.
		parsed, _ := versions.ParseConstraints(text)
		joined = joined.And(parsed)
	}
	return joined.String()
}
