package testprovider

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

func actionSchema() *tfproto.Schema {
	return newSchema(attributes{
		"name": optional(cty.String), "value": optional(cty.String), "tags": optional(cty.Map(cty.String)),
		"secret": sensitive(), "password": writeOnly(), "log": optional(cty.String), "breaks": optional(cty.String),
	}, blocks{"list": nested(tfproto.NestingList, attributes{"key": optional(cty.String), "password": writeOnly()}, nil)})
}

func (s *server) ValidateActionConfig(
	_ context.Context, request *tfprotov6.ValidateActionConfigRequest,
) (*tfprotov6.ValidateActionConfigResponse, error) {
	name := text(decode(request.Config, s.action.Type), "name")
	return &tfprotov6.ValidateActionConfigResponse{Diagnostics: append(failure(s.enter("validate", name)), judgeName(name)...)}, nil
}

func (s *server) PlanAction(_ context.Context, request *tfprotov6.PlanActionRequest) (*tfprotov6.PlanActionResponse, error) {
	config := decode(request.Config, s.action.Type)
	_, err := s.enterAbout("plan-action", config)
	return &tfprotov6.PlanActionResponse{Diagnostics: append(failure(err), breakAt("plan", config)...)}, nil
}

// breakAt gives an error if the argument breaks names the stage, and a warning if it is "STAGE-warning".
func breakAt(stage string, config cty.Value) []*tfprotov6.Diagnostic {
	d := &tfprotov6.Diagnostic{Summary: "It breaks at " + stage, Detail: "It was told to.", Attribute: attributePath("breaks")}
	switch text(config, "breaks") {
	case stage:
		d.Severity = tfprotov6.DiagnosticSeverityError
	case stage + "-warning":
		d.Severity = tfprotov6.DiagnosticSeverityWarning
	default:
		return nil
	}
	return []*tfprotov6.Diagnostic{d}
}

// InvokeAction says what it was given in a message of progress, and in a line that it adds to the file log.
func (s *server) InvokeAction(
	ctx context.Context, request *tfprotov6.InvokeActionRequest,
) (*tfprotov6.InvokeActionServerStream, error) {
	config := decode(request.Config, s.action.Type)
	return &tfprotov6.InvokeActionServerStream{Events: func(yield func(tfprotov6.InvokeActionEvent) bool) {
		wasStopped := s.isStopped()
		_, err := s.enterAbout("invoke", config)
		if !wasStopped && s.isStopped() {
			// The SDK drops the answers from a moment after the stop. Those in between would get through by chance.
			<-ctx.Done()
		}
		if err == nil {
			line := s.describeInvocation(config)
			if !yield(tfprotov6.InvokeActionEvent{Type: tfprotov6.ProgressInvokeActionEventType{Message: line}}) {
				return
			}
			err = appendLine(text(config, "log"), line)
		}
		diags := append(failure(err), breakAt("invoke", config)...)
		yield(tfprotov6.InvokeActionEvent{Type: tfprotov6.CompletedInvokeActionEventType{Diagnostics: diags}})
	}}, nil
}

func (s *server) describeInvocation(config cty.Value) string {
	words := []string{text(config, "name"), text(config, "value"), text(config, "secret"), text(config, "password")}
	if label := *s.label.Load(); label.IsKnown() && !label.IsNull() {
		words = append(words, "at", label.AsString())
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func appendLine(path, line string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

func (s *server) isStopped() bool {
	select {
	case <-s.stopped:
		return true
	default:
		return false
	}
}
