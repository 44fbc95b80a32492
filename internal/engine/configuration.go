package engine

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// configuration is the evaluated body of one instance.
type configuration struct {
	// value has no marks.
	value cty.Value
	marks []cty.PathValueMarks
}

func (c configuration) sensitive() []cty.Path { return marks.Sensitive.Paths(c.marks) }

func asConfiguration(value cty.Value, sensitive []cty.Path) (c configuration) {
	c.value, c.marks = marks.Sensitive.Apply(value, sensitive).UnmarkDeepWithPaths()
	return c
}

// configuration evaluates the instance's body. An ephemeral value may go only where it is not stored.
func (i *instance) configuration() (configuration, hcl.Diagnostics) {
	value, diags := i.block.Decoder.Decode(i.block.Config.Body, i.scope())
	if diags.HasErrors() || !value.ContainsMarked() {
		return configuration{value: value}, diags
	}
	var c configuration
	c.value, c.marks = value.UnmarkDeepWithPaths()
	if i.addr.Resource.Mode == addrs.Ephemeral || i.addr.Resource.Mode == addrs.List {
		return c, diags
	}
	writeOnly := rules.WriteOnlyPaths(i.block.Schema.Block, c.value)
	for _, path := range marks.Ephemeral.Paths(c.marks) {
		if !slices.ContainsFunc(writeOnly, path.HasPrefix) {
			problem := diag.Errorf("Invalid use of ephemeral value",
				"%q is stored in plans and states, so it cannot take an ephemeral value. Only write-only arguments can.", rules.FormatPath(path))
			problem[0].Extra = tfproto.AttributePath{Path: path}
			diags = append(diags, i.locate(problem)...)
		}
	}
	return c, diags
}

func (i *instance) validate(ctx context.Context, provider tfproto.Provider, c configuration) hcl.Diagnostics {
	switch i.addr.Resource.Mode {
	case addrs.Action:
		return i.validateAction(ctx, provider, c)
	case addrs.List:
		return i.validateList(ctx, provider, c)
	}
	return i.locate(provider.ValidateResourceConfig(ctx, i.addr.Resource.Mode, i.addr.Resource.Type, c.value))
}

// locate points a provider's diagnostics at the attribute that they are about, or else at the block.
func (i *instance) locate(diags hcl.Diagnostics) hcl.Diagnostics {
	if len(diags) == 0 {
		return nil
	}
	if i.block.Config.Body != nil {
		diags = body.Locate(diags, i.block.Config.Body)
	}
	return i.atBlock(diags)
}

// atBlock points the diagnostics that have no place at the block.
func (i *instance) atBlock(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		if d.Subject == nil {
			d.Subject = i.block.Config.Range.Ptr()
		}
	}
	return diags
}

// evaluate checks the instance's preconditions, and gives its configuration, which its provider has accepted.
func (r *run) evaluate(ctx context.Context, i *instance, k *kind) (configuration, hcl.Diagnostics) {
	diags := r.preconditions(i)
	if diags.HasErrors() {
		return configuration{}, diags
	}
	c, more := i.configuration()
	diags = append(diags, more...)
	if diags.HasErrors() {
		return c, diags
	}
	if r.accepted.has(i, c.value) {
		return c, diags
	}
	more = i.validate(ctx, k.provider, c)
	if !more.HasErrors() {
		r.accepted.add(i, c.value)
	}
	return c, append(diags, more...)
}
