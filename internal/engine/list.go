package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan/generate"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// defaultListLimit is the limit of a list block that sets none.
const defaultListLimit = 100

func asListProvider(provider tfproto.Provider) (tfproto.ListProvider, hcl.Diagnostics) {
	lists, ok := providers.As[tfproto.ListProvider](provider)
	if !ok {
		return nil, diag.Errorf("Provider cannot list objects", "It describes this list resource, but lacks the calls to run one.")
	}
	return lists, nil
}

// listArguments are a list block's own. Either may be unknown.
type listArguments struct{ includeResource, limit cty.Value }

func (i *instance) listArguments() (listArguments, hcl.Diagnostics) {
	block := i.block.Config
	include, diags := i.listArgument("include_resource", block.IncludeResource, cty.False)
	limit, more := i.listArgument("limit", block.Limit, cty.NumberIntVal(defaultListLimit))
	var whole int64
	if !more.HasErrors() && limit.IsKnown() && (gocty.FromCtyValue(limit, &whole) != nil || whole < 0) {
		more = diag.ErrorAt(block.Limit.Range(), `Invalid "limit" argument`, "The limit must be a whole number, zero or more.")
	}
	return listArguments{include, limit}, append(diags, more...)
}

// listArgument gives a value of the type of the default.
func (i *instance) listArgument(name string, expr hcl.Expression, otherwise cty.Value) (cty.Value, hcl.Diagnostics) {
	if expr == nil {
		return otherwise, nil
	}
	value, diags := expr.Value(i.blockScope)
	if diags.HasErrors() {
		return otherwise, diags
	}
	value, _ = value.UnmarkDeep()
	value, err := convert.Convert(value, otherwise.Type())
	if err != nil || value.IsNull() {
		return otherwise, append(diags, diag.ErrorAt(expr.Range(), fmt.Sprintf("Invalid %q argument", name),
			"It must be a %s, and not null.", otherwise.Type().FriendlyName())...)
	}
	return value, diags
}

func (i *instance) validateList(ctx context.Context, provider tfproto.Provider, c configuration) hcl.Diagnostics {
	arguments, diags := i.listArguments()
	lists, more := asListProvider(provider)
	diags = append(diags, more...)
	if !diags.HasErrors() {
		said := lists.ValidateList(ctx, i.addr.Resource.Type, c.value, arguments.includeResource, arguments.limit)
		diags = append(diags, scrubbed(said, i.secrets(c))...)
	}
	return i.atBlock(diags)
}

// listTasks gives a task for each instance of a list block.
func (p *planner) listTasks(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	instances, diags := p.expandBlock(node)
	k, more := p.singleKind(node)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	tasks := make([]walk.Task, len(instances))
	for position, i := range instances {
		// A key need not be fit for a name, so the generated blocks are numbered.
		name := node.Resource.Name
		if i.addr.Key.Kind() != addrs.KindNone {
			name = fmt.Sprint(name, "_", position)
		}
		tasks[position] = task(ctx, i.addr, func(ctx context.Context) hcl.Diagnostics { return i.atBlock(p.runList(ctx, i, k, name)) })
	}
	return tasks, diags
}

func (p *planner) runList(ctx context.Context, i *instance, k *kind, name string) hcl.Diagnostics {
	c, diags := p.evaluate(ctx, i, k)
	if diags.HasErrors() {
		return diags
	}
	request, more := i.listRequest(c)
	provider, problems := asListProvider(k.provider)
	diags = slices.Concat(diags, more, problems)
	if diags.HasErrors() {
		return diags
	}
	request.IncludeResource = request.IncludeResource || p.querying.generate
	event := i.listEvent(c)
	p.Events.list(event, Started)
	found, more := provider.List(ctx, request)
	diags = append(diags, scrubbed(more, i.secrets(c))...)
	if diags.HasErrors() {
		return diags
	}

	schema := p.schemas[k.config.Provider].Resource(addrs.Managed, k.name)
	for n, listed := range found {
		object := FoundObject{
			DisplayName: listed.DisplayName, Identity: listed.Identity, IdentityVersion: schema.Identity.Version, Value: listed.Value,
		}
		if p.querying.generate {
			object.Generated, more = i.generateBlocks(ctx, k, schema, fmt.Sprint(name, "_", n), listed)
			diags = append(diags, more...)
		}
		if diags.HasErrors() {
			return diags
		}
		event.Objects = append(event.Objects, object)
	}
	i.publish(listValue(c, found, schema))
	event.dependencies = len(k.node.Plan.Dependencies)
	p.mu.Lock()
	p.querying.lists = append(p.querying.lists, event.List)
	p.mu.Unlock()
	p.Events.list(event, Completed)
	return diags
}

func (i *instance) listRequest(c configuration) (tfproto.ListRequest, hcl.Diagnostics) {
	const notKnown = "This depends on values that are known only after an apply, and a query makes none."
	request := tfproto.ListRequest{TypeName: i.addr.Resource.Type, Config: c.value}
	arguments, diags := i.listArguments()
	switch block := i.block.Config; {
	case diags.HasErrors():
	case !arguments.limit.IsKnown():
		diags = diag.ErrorAt(block.Limit.Range(), `Invalid "limit" argument`, notKnown)
	case !arguments.includeResource.IsKnown():
		diags = diag.ErrorAt(block.IncludeResource.Range(), `Invalid "include_resource" argument`, notKnown)
	case !c.value.IsWhollyKnown():
		diags = diag.ErrorAt(block.Range, "List configuration is not known", notKnown)
	default:
		request.IncludeResource = arguments.includeResource.True()
		request.Limit, _ = arguments.limit.AsBigFloat().Int64()
	}
	return request, diags
}

func (i *instance) listEvent(c configuration) ListEvent {
	event := ListEvent{List: List{Addr: i.addr}}
	if i.block.Config.NoConfigBlock {
		return event
	}
	hidden := marks.NewPathSet(i.hiddenPaths(c))
	// The callback never fails.
	event.Config, _ = cty.Transform(c.value, func(path cty.Path, part cty.Value) (cty.Value, error) {
		if !hidden.Has(path) {
			return part, nil
		}
		event.Hidden = append(event.Hidden, path.Copy())
		return cty.NullVal(part.Type()), nil
	})
	slices.SortFunc(event.Hidden, comparePaths)
	return event
}

func (e Events) list(event ListEvent, stage Stage) {
	if e.List != nil {
		event.Stage = stage
		e.List(event)
	}
}

func (i *instance) generateBlocks(
	ctx context.Context, k *kind, schema *tfproto.Schema, name string, listed tfproto.ListedObject,
) (generate.Blocks, hcl.Diagnostics) {
	arguments := rules.EmptyValue(schema.Block)
	var diags hcl.Diagnostics
	if !listed.Value.IsNull() {
		arguments, diags = k.suggestArguments(ctx, schema, listed.Value)
	}
	if diags.HasErrors() {
		return generate.Blocks{}, diags
	}
	return generate.Listed(addrs.Resource{Type: k.name, Name: name}, i.block.Config.ProviderRef, schema, arguments, listed.Identity), diags
}

// listValue is what references to an instance of a list block see.
func listValue(c configuration, found []tfproto.ListedObject, schema *tfproto.Schema) cty.Value {
	data := make([]cty.Value, len(found))
	for n, listed := range found {
		state := &object{Object: tfproto.Object{Value: listed.Value}}
		state.markSensitive(schema, nil)
		data[n] = cty.ObjectVal(map[string]cty.Value{
			"display_name": cty.StringVal(listed.DisplayName), "identity": listed.Identity, "state": state.marked(),
		})
	}
	return cty.ObjectVal(map[string]cty.Value{"config": c.value.MarkWithPaths(c.marks), "data": cty.TupleVal(data)})
}
