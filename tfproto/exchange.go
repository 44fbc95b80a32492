package tfproto

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

// exchange is one call to a provider. It gathers the diagnostics of every step, and sends nothing
// after an error, so that a call reads straight down.
type exchange struct {
	client *client
	method method
	// typeName and schema are set for a call about one resource type.
	typeName string
	schema   *Schema
	diags    hcl.Diagnostics
	// inDoubt is set if the answer was lost or could not be read.
	inDoubt bool
}

func (c *client) begin(m method) *exchange { return &exchange{client: c, method: m} }

func (c *client) beginFor(m method, mode addrs.ResourceMode, typeName string) *exchange {
	found := c.schema.resource(mode, typeName)
	x := &exchange{client: c, method: m, typeName: typeName, schema: found.schema}
	if found.schema == nil {
		x.schema = &Schema{Block: &Block{}, Type: cty.DynamicPseudoType}
		x.fail("Unknown resource type", "has no such type.%s", diag.DidYouMean(typeName, c.schema.Types(mode)))
	} else if found.err != nil {
		x.blame("describes the type wrongly: %s", found.err)
	}
	return x
}

// fail adds an error whose detail continues "Provider NAME, in CALL for TYPE,".
func (x *exchange) fail(summary, format string, args ...any) {
	call := string(x.method)
	if x.typeName != "" {
		call += " for " + x.typeName
	}
	x.diags = append(x.diags,
		diag.Errorf(summary, "Provider %s, in %s, %s", x.client.address.ForDisplay(), call, fmt.Sprintf(format, args...))...)
}

// blame adds an error about an answer that the protocol forbids.
func (x *exchange) blame(format string, args ...any) {
	x.fail("Provider gave an invalid answer", format+". This is a bug in the provider.", args...)
}

// send makes the call, and reports whether there was an answer. The answer may hold errors.
func (x *exchange) send(ctx context.Context, request, response proto.Message) bool {
	if x.diags.HasErrors() {
		return false
	}
	c := x.client
	defer trace.Call(ctx, c.address.Type, string(x.method))()
	conn, err := x.invoke(ctx, request, response)
	if err == nil && conn.spared && lostItsTypes(x.typeName, diagnosticsOf(response)) {
		c.processes.recoverTypes()
		conn, err = x.invoke(ctx, request, response)
	}
	if err != nil {
		proto.Reset(response)
		x.inDoubt = true
		x.unanswered(ctx, conn.explain(ctx, err))
		return false
	}
	x.diags = append(x.diags, diagnostics(diagnosticsOf(response))...)
	if r, ok := response.(interface{ GetDeferred() *wire.Deferred }); ok && r.GetDeferred() != nil {
		x.noteDeferral(ctx, r.GetDeferred())
	}
	return true
}

func (x *exchange) invoke(ctx context.Context, request, response proto.Message) (*tenure, error) {
	conn := x.client.processes.enter(x.method)
	err := conn.invoke(ctx, x.method, request, response)
	x.client.processes.leave(conn, x.method, err == nil)
	return conn, err
}

func (x *exchange) unanswered(ctx context.Context, err error) {
	summary := "Provider call failed"
	if _, ended := errors.AsType[*exitError](err); ended {
		summary = "Provider crashed"
	} else if ctx.Err() != nil {
		summary = "Provider call cancelled"
	}
	x.fail(summary, "gave no answer: %s", err)
}

func diagnosticsOf(response proto.Message) []*wire.Diagnostic {
	if r, ok := response.(interface{ GetDiagnostics() []*wire.Diagnostic }); ok {
		return r.GetDiagnostics()
	}
	return nil
}

func diagnostics(list []*wire.Diagnostic) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, d := range list {
		converted := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: d.Summary, Detail: d.Detail}
		if d.Severity == wire.Diagnostic_WARNING {
			converted.Severity = hcl.DiagWarning
		}
		if path := decodePath(d.Attribute); len(path) > 0 {
			converted.Extra = AttributePath{path}
		}
		diags = append(diags, converted)
	}
	return diags
}

func asError(list []*wire.Diagnostic) error {
	var errs []error
	for _, d := range list {
		if d.Severity != wire.Diagnostic_WARNING {
			errs = append(errs, fmt.Errorf("%s: %s", d.Summary, d.Detail))
		}
	}
	return errors.Join(errs...)
}

func decodePath(encoded *wire.AttributePath) cty.Path {
	var path cty.Path
	for _, step := range encoded.GetSteps() {
		switch selector := step.Selector.(type) {
		case *wire.AttributePath_Step_AttributeName:
			path = path.GetAttr(selector.AttributeName)
		case *wire.AttributePath_Step_ElementKeyString:
			path = path.IndexString(selector.ElementKeyString)
		case *wire.AttributePath_Step_ElementKeyInt:
			path = path.Index(cty.NumberIntVal(selector.ElementKeyInt))
		default:
			return path
		}
	}
	return path
}
