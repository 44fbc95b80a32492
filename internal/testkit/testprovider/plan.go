package testprovider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/rules"
)

func attributePath(name string) *tftypes.AttributePath {
	return tftypes.NewAttributePath().WithAttributeName(name)
}

func (s *server) ValidateResourceConfig(
	_ context.Context, request *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	name := text(decode(request.Config, s.resources[request.TypeName].Type), "name")
	diags := append(failure(s.enter("validate", name)), judgeName(name)...)
	if request.ClientCapabilities == nil || !request.ClientCapabilities.WriteOnlyAttributesAllowed {
		diags = failure(errors.New("the host does not allow write-only attributes"))
	}
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: diags}, nil
}

// judgeName refuses the name "invalid", and warns of the name "doubtful".
func judgeName(name string) []*tfprotov6.Diagnostic {
	d := &tfprotov6.Diagnostic{Summary: "The name is " + name, Attribute: attributePath("name")}
	switch name {
	case "invalid":
		d.Severity = tfprotov6.DiagnosticSeverityError
	case "doubtful":
		d.Severity = tfprotov6.DiagnosticSeverityWarning
	default:
		return nil
	}
	return []*tfprotov6.Diagnostic{d}
}

// PlanResourceChange keeps each computed value that the host proposes, so that a plan shows how it paired the blocks.
func (s *server) PlanResourceChange(
	_ context.Context, request *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	schema := s.resources[request.TypeName]
	prior, planned := decode(request.PriorState, schema.Type), decode(request.ProposedNewState, schema.Type)
	response := &tfprotov6.PlanResourceChangeResponse{
		PlannedState: request.ProposedNewState, PlannedIdentity: request.PriorIdentity, PlannedPrivate: private(request.TypeName, "planned"),
	}
	if request.TypeName == "test_computed" {
		response.PlannedIdentity = planIdentityAsOfOld(schema, request.PriorIdentity, planned)
	}
	_, err := s.enterAbout("plan", either(planned, prior))
	if !prior.IsNull() {
		err = cmp.Or(err, checkThreaded(request.TypeName, request.PriorPrivate, request.PriorIdentity, "read", "applied", "moved"))
	}
	response.Diagnostics = failure(err)
	if err != nil || planned.IsNull() {
		return response, nil
	}
	planned = rules.NullWriteOnly(schema.Block, planned)
	if request.TypeName == "test_legacy" {
		planned, response.UnsafeToUseLegacyTypeSystem = normalizedAsOfOld(planned), true //nolint:staticcheck // It plays the old SDK.
	}
	if request.TypeName == "test_computed" {
		planned, response.UnsafeToUseLegacyTypeSystem = planComputedBlocks(prior, planned), true //nolint:staticcheck // It plays the old SDK.
	}
	if !planned.RawEquals(prior) {
		planned = with(rules.UnknownComputed(schema.Block, planned), "length", cty.UnknownVal(cty.String))
		if !prior.IsNull() && schema.Type.HasAttribute("output") && !planned.GetAttr("value").RawEquals(prior.GetAttr("value")) {
			planned = with(planned, "output", cty.UnknownVal(cty.String))
		}
	}
	// The host is left to find which of them have changed.
	for _, name := range []string{"name", "force", "fixed_refs"} {
		if schema.Type.HasAttribute(name) {
			response.RequiresReplace = append(response.RequiresReplace, attributePath(name))
		}
	}
	response.PlannedState = encode(planned, schema.Type)
	if request.TypeName == "test_broken" {
		breakPlan(response, planned)
	}
	return response, nil
}

func either(object, otherwise cty.Value) cty.Value {
	if object.IsNull() {
		return otherwise
	}
	return object
}

// normalizedAsOfOld does what the old SDK does and the rules forbid: it changes an argument, and fills in one that is not computed.
func normalizedAsOfOld(object cty.Value) cty.Value {
	if value := text(object, "value"); value != "" {
		object = with(object, "value", cty.StringVal(strings.ToLower(value)))
	}
	if object.GetAttr("note").IsNull() {
		object = with(object, "note", cty.StringVal("default"))
	}
	return object
}

// breakPlan spoils the answer in the way that the object's breaks argument names.
func breakPlan(response *tfprotov6.PlanResourceChangeResponse, planned cty.Value) {
	t := planned.Type()
	response.UnsafeToUseLegacyTypeSystem = planned.GetAttr("legacy").RawEquals(cty.True) //nolint:staticcheck // It plays the old SDK.
	switch text(planned, "breaks") {
	case "plan-value":
		planned = with(planned, "value", cty.StringVal("other"))
	case "plan-secret":
		planned = with(planned, "secret", cty.StringVal("planned-secret"))
	case "plan-blocks":
		planned = with(planned, "list", cty.ListValEmpty(t.AttributeType("list").ElementType()))
	case "plan-null":
		planned = cty.NullVal(t)
	case "plan-write-only":
		planned = with(planned, "password", cty.StringVal("leaked-password"))
	case "plan-type":
		planned, t = cty.StringVal("no object"), cty.String
	case "plan-deferred":
		response.Deferred = &tfprotov6.Deferred{Reason: tfprotov6.DeferredReasonAbsentPrereq}
	case "plan-replace-path":
		response.RequiresReplace = append(response.RequiresReplace, attributePath("absent"))
	case "plan-twice":
		planned = with(planned, "output", cty.StringVal(fmt.Sprint("value known: ", planned.GetAttr("value").IsKnown())))
	}
	response.PlannedState = encode(planned, t)
}

// private is what test_identity keeps from one call for the next. Other types keep nothing,
// so that tests can write their states by hand.
func private(typeName, step string) []byte {
	if typeName != "test_identity" {
		return nil
	}
	return []byte(`"` + step + `"`)
}

// checkThreaded fails unless a call about a test_identity has its identity, and the private data from one of the steps.
func checkThreaded(typeName string, given []byte, identity *tfprotov6.ResourceIdentityData, steps ...string) error {
	switch {
	case typeName != "test_identity":
		return nil
	case identity == nil:
		return errors.New("the host dropped the identity")
	case !slices.Contains(steps, strings.Trim(string(given), `"`)):
		return errors.New("the host passed the wrong private data: " + string(given))
	}
	return nil
}
