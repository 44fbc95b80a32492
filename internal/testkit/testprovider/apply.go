package testprovider

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
)

func (s *server) ApplyResourceChange(
	_ context.Context, request *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	t := s.resources[request.TypeName].Type
	prior, planned := decode(request.PriorState, t), decode(request.PlannedState, t)
	call := Call{Op: "update", Name: text(either(planned, prior), "name")}
	if prior.IsNull() {
		call.Op = "create"
	} else if planned.IsNull() {
		call.Op = "delete"
	}
	failAfter, err := s.enterAbout(call.Op, either(planned, prior))
	if !planned.IsNull() && !bytes.Equal(request.PlannedPrivate, private(request.TypeName, "planned")) && request.TypeName == "test_identity" {
		err = errors.New("the host did not pass the plan's private data")
	}
	if request.TypeName == "test_computed" {
		planned = applyComputedBlocks(planned)
	}
	applied := planned
	if err == nil && !planned.IsNull() {
		applied = s.complete(planned, decode(request.Config, t), s.module(request.ProviderMeta))
	}
	if err == nil && s.inCloud(request.TypeName) {
		if applied.IsNull() {
			err = s.options.Cloud.remove(text(prior, "id"))
		} else {
			err = s.options.Cloud.put(applied)
		}
	}
	if err != nil {
		applied = prior
	} else {
		err = s.options.Cloud.log("done " + call.String())
		if failAfter {
			err = errInjected
		}
	}
	response := &tfprotov6.ApplyResourceChangeResponse{
		NewState: encode(applied, t), NewIdentity: s.identity(request.TypeName, applied), Private: private(request.TypeName, "applied"),
		UnsafeToUseLegacyTypeSystem: request.TypeName == "test_legacy" || request.TypeName == "test_computed", Diagnostics: failure(err),
	}
	if request.TypeName == "test_broken" && err == nil {
		breakApply(response, prior, applied)
	}
	return response, nil
}

func (s *server) inCloud(typeName string) bool {
	return s.options.Cloud != "" && typeName == "test_object"
}

func (s *server) idSuffix(planned cty.Value) string {
	if s.options.Shared {
		return strconv.Itoa(len(text(planned, "value")) + 10*len(text(planned, "force")))
	}
	return strings.ToLower(rand.Text()[:8])
}

// complete gives each unknown attribute a value. In a nested object it is made from the key beside it.
func (s *server) complete(planned, config, module cty.Value) cty.Value {
	known := map[string]cty.Value{
		"id":     cty.StringVal(cmp.Or(text(planned, "name"), "object") + "-" + s.idSuffix(planned)),
		"output": cty.StringVal(text(planned, "value")),
		"length": cty.StringVal(strconv.Itoa(len(text(config, "password")))),
		"label":  cty.StringVal(""),
		"meta":   module,
	}
	if label := *s.label.Load(); label.IsKnown() && !label.IsNull() {
		known["label"] = label
	}
	return must(cty.Transform(planned, func(path cty.Path, object cty.Value) (cty.Value, error) {
		if !object.Type().IsObjectType() || object.IsNull() || object.LengthInt() == 0 {
			return object, nil
		}
		members := map[string]cty.Value{}
		for name, t := range object.Type().AttributeTypes() {
			value, isSpecial := known[name]
			switch member := object.GetAttr(name); {
			case member.IsKnown():
				value = member
			case t != cty.String:
				value = cty.NullVal(t)
			case !isSpecial || len(path) > 0:
				value = cty.StringVal(name + "-of-" + text(object, "key"))
			}
			members[name] = value
		}
		return cty.ObjectVal(members), nil
	}))
}

func breakApply(response *tfprotov6.ApplyResourceChangeResponse, prior, applied cty.Value) {
	t, object := prior.Type(), either(applied, prior)
	response.UnsafeToUseLegacyTypeSystem = object.GetAttr("legacy").RawEquals(cty.True) //nolint:staticcheck // It plays the old SDK.
	switch breaks := text(object, "breaks"); {
	case applied.IsNull() && breaks == "delete-remains":
		applied = prior
	case applied.IsNull():
	case breaks == "apply-value":
		applied = with(applied, "value", cty.StringVal("other"))
	case breaks == "apply-secret":
		applied = with(applied, "secret", cty.StringVal("applied-secret"))
	case breaks == "apply-unknown":
		applied = with(applied, "output", cty.UnknownVal(cty.String))
	case breaks == "apply-null":
		applied = cty.NullVal(t)
	case breaks == "apply-write-only":
		applied = with(applied, "password", cty.StringVal("leaked-password"))
	case breaks == "apply-type":
		applied, t = cty.StringVal("no object"), cty.String
	}
	response.NewState = encode(applied, t)
}
