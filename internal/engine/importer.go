package engine

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/tfproto"
)

// importer evaluates one import block.
type importer struct {
	block   *config.Import
	target  *refs.Resource
	scope   *hcl.EvalContext
	dialect config.Dialect
	// skipUnknown passes over what is not known, as a validation must.
	skipUnknown bool
}

func (r *run) importer(block *refs.Import, skipUnknown bool) importer {
	shared := *block.Config
	shared.ID, shared.Identity = r.shared.Share(shared.ID), r.shared.Share(shared.Identity)
	return importer{&shared, r.outline.Resource(block.Config.To), r.root.Scope(block.References), r.Config.Dialect(), skipUnknown}
}

// requests gives one for each element of the block's for_each, which may also be a list.
func (m importer) requests() ([]*importRequest, hcl.Diagnostics) {
	elements, secrecy, diags := m.elements()
	var requests []*importRequest
	for _, each := range elements {
		request := &importRequest{at: m.block.Range}
		more := m.evaluateAddress(request, each)
		if !more.HasErrors() {
			more = m.evaluateSource(request, withEach(m.scope, each.WithMarks(secrecy)))
		}
		diags = append(diags, more...)
		if !more.HasErrors() {
			requests = append(requests, request)
		}
	}
	return requests, diags
}

// elements gives the values of each, and the marks of the collection that they come from.
func (m importer) elements() ([]cty.Value, cty.ValueMarks, hcl.Diagnostics) {
	if m.block.ForEach == nil {
		return []cty.Value{cty.EmptyObjectVal}, nil, nil
	}
	marked, diags := m.block.ForEach.Value(m.scope)
	collection, secrecy := marked.Unmark()
	switch {
	case diags.HasErrors() || m.skipUnknown && !collection.IsWhollyKnown():
		return nil, nil, diags
	case marked.HasMark(marks.Ephemeral) || collection.IsNull() || !collection.IsWhollyKnown() || !collection.CanIterateElements():
		refusal := diag.ErrorAt(m.block.ForEach.Range(), "Invalid for_each argument",
			"The for_each of an import must be a collection that is known while planning, and not ephemeral.")
		return nil, nil, append(diags, waitingIfUnknown(refusal, marked, m.block.ForEach, m.scope)...)
	}
	var elements []cty.Value
	for key, value := range collection.Elements() {
		elements = append(elements, cty.ObjectVal(map[string]cty.Value{"key": key, "value": value.WithMarks(secrecy)}))
	}
	return elements, secrecy, diags
}

func withEach(scope *hcl.EvalContext, each cty.Value) *hcl.EvalContext {
	child := scope.NewChild()
	child.Variables = map[string]cty.Value{"each": each}
	return child
}

func (m importer) evaluateAddress(request *importRequest, each cty.Value) hcl.Diagnostics {
	keys := make([]addrs.InstanceKey, len(m.block.ToKeys))
	for n, expr := range m.block.ToKeys {
		if expr == nil {
			continue
		}
		value, diags := m.keyValue(expr, each)
		if diags.HasErrors() || m.skipUnknown && !value.IsKnown() {
			return diags
		}
		if !value.IsKnown() || value.IsNull() || value.IsMarked() {
			return diag.ErrorAt(expr.Range(), "Invalid import instance key",
				"The instance key must be known while planning, and cannot be null or secret.")
		}
		var err error
		keys[n], err = addrs.KeyFromValue(value)
		if err != nil {
			return diag.ErrorAt(expr.Range(), "Invalid import instance key", "This is not a key: %s.", err)
		}
	}
	for n, call := range m.block.To.Module.Calls() {
		request.to.Module = request.to.Module.Child(call, keys[n])
	}
	request.to.Resource, request.to.Key = m.block.To.Resource, keys[len(keys)-1]
	if kind := m.target.Config.KeyKind(); kind != request.to.Key.Kind() {
		return diag.ErrorAt(m.block.ToRange, "Invalid import address", "%s has %s.", m.block.To, [...]string{
			addrs.KindNone:   "neither count nor for_each, so the address takes no key",
			addrs.KindInt:    "count, so the address needs a number as its key",
			addrs.KindString: "for_each, so the address needs a string as its key",
		}[kind])
	}
	return nil
}

// keyValue evaluates a key of the address. OpenTofu lets it use all that the id can; Terraform, only each.
func (m importer) keyValue(expr hcl.Expression, each cty.Value) (cty.Value, hcl.Diagnostics) {
	value, diags := expr.Value(withEach(m.scope, each))
	if diags.HasErrors() || m.dialect == config.OpenTofu {
		return value, diags
	}
	if _, refused := expr.Value(withEach(nil, each)); refused.HasErrors() {
		return value, diag.ErrorAt(expr.Range(), "Invalid import instance key",
			"A key in this address can use each.key and each.value, but no function and no other value. Work it out in for_each.")
	}
	return value, diags
}

// evaluateSource gives the request its id or its identity.
func (m importer) evaluateSource(request *importRequest, scope *hcl.EvalContext) hcl.Diagnostics {
	expr, want, what := m.block.ID, cty.String, "id"
	if expr == nil {
		if m.target.Schema.Identity == nil && m.skipUnknown {
			return nil
		}
		if m.target.Schema.Identity == nil {
			return diag.ErrorAt(m.block.Identity.Range(), "Invalid import identity",
				"%s has no identity. Import it by its id.", m.block.To.Resource.Type)
		}
		expr, want, what = m.block.Identity, importableIdentity(m.target.Schema.Identity), "identity"
	}
	marked, diags := expr.Value(scope)
	if diags.HasErrors() || m.skipUnknown && !marked.IsWhollyKnown() {
		return diags
	}
	if marks.Ephemeral.In(marked) || marked.IsNull() || !marked.IsWhollyKnown() {
		return waitingIfUnknown(diag.ErrorAt(expr.Range(), "Invalid import "+what,
			"The %s must be known while planning, and cannot be null or ephemeral.", what), marked, expr, scope)
	}
	marked, err := convert.Convert(marked, want)
	if err != nil {
		return diag.ErrorAt(expr.Range(), "Invalid import "+what, "The %s is not suitable: %s.", what, err)
	}
	request.secrets = plan.SecretsOf(marked)
	value, _ := marked.UnmarkDeep()
	switch {
	case m.block.ID == nil:
		request.Identity = value
	case value.AsString() == "":
		return diag.ErrorAt(expr.Range(), "Invalid import id", "The id is empty.")
	default:
		request.ID = value.AsString()
	}
	return diags
}

// importableIdentity is an identity's type in which what an import need not give is optional.
func importableIdentity(identity *tfproto.Identity) cty.Type {
	var optional []string
	for name, attribute := range identity.Block.Attributes {
		if !attribute.Required {
			optional = append(optional, name)
		}
	}
	return cty.ObjectWithOptionalAttrs(identity.Type.AttributeTypes(), optional)
}
