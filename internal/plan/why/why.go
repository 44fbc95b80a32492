// Package why traces each change of a plan back to the edit, variable or drift that caused it.
//
// A state does not keep the configuration that it came from. So a chain is certain as far as it leads through other
// changes and drift, and otherwise ends at every place that the value comes from. It names values and never shows one.
package why

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan"
)

// Origins are the kinds of cause that chains end in.
type Origins uint8

// The origins.
const (
	Edit Origins = 1 << iota
	Variable
	Drift
	// Data is a data source, whose result may or may not have changed.
	Data
	// Request is an option of the run, or the state's own record, as of a tainted object.
	Request
)

// Cause is one link of a chain. Chains share links, and have no cycle.
type Cause struct {
	Text string
	// Place is a file and a line, or empty.
	Place   string
	Causes  []*Cause
	Origins Origins
	// certain says that the plan itself shows this to change.
	certain bool
}

func origin(kind Origins, at hcl.Range, format string, args ...any) *Cause {
	c := link(at, nil, format, args...)
	c.Origins, c.certain = kind, kind == Drift || kind == Request
	return c
}

// link keeps only the certain causes, if there are any.
func link(at hcl.Range, causes []*Cause, format string, args ...any) *Cause {
	c := &Cause{Text: fmt.Sprintf(format, args...)}
	if at.Filename != "" {
		c.Place = fmt.Sprintf("%s:%d", at.Filename, at.Start.Line)
	}
	c.certain = slices.ContainsFunc(causes, func(cause *Cause) bool { return cause != nil && cause.certain })
	for _, cause := range causes {
		if cause != nil && (cause.certain || !c.certain) && !slices.Contains(c.Causes, cause) {
			c.Causes, c.Origins = append(c.Causes, cause), c.Origins|cause.Origins
		}
	}
	return c
}

// Tracer remembers what it has found, so that all the changes of a plan take linear time.
type Tracer struct {
	plan    *plan.Plan
	config  *config.Config
	schemas plan.Schemas

	current, drift map[addrs.AbsResourceInstance]*plan.Change
	// touched has the instances of each resource that change or have drifted.
	touched map[addrs.AbsResource][]addrs.AbsResourceInstance
	// inhabited has the module instances in or below which there is an object.
	inhabited map[addrs.ModuleInstance]bool
	callKeys  map[value][]addrs.InstanceKey
	ofChange  map[*plan.Change]*Cause
	ofValue   map[value]*Cause
	arguments map[argumentKey]argument
}

// New traces nothing yet.
func New(p *plan.Plan, cfg *config.Config, schemas plan.Schemas) *Tracer {
	t := &Tracer{
		plan: p, config: cfg, schemas: schemas,
		current: map[addrs.AbsResourceInstance]*plan.Change{}, drift: map[addrs.AbsResourceInstance]*plan.Change{},
		touched: map[addrs.AbsResource][]addrs.AbsResourceInstance{}, callKeys: map[value][]addrs.InstanceKey{},
		ofChange: map[*plan.Change]*Cause{}, ofValue: map[value]*Cause{}, arguments: map[argumentKey]argument{},
	}
	index := func(changes []*plan.Change, byAddr map[addrs.AbsResourceInstance]*plan.Change) {
		for _, c := range changes {
			if c.Deposed != "" || len(c.Ops) == 0 {
				continue
			}
			if t.current[c.Addr] == nil {
				t.touched[c.Addr.Abs()] = append(t.touched[c.Addr.Abs()], c.Addr)
			}
			byAddr[c.Addr] = c
		}
	}
	index(p.Changes, t.current)
	index(p.Drift, t.drift)
	t.inhabited = map[addrs.ModuleInstance]bool{}
	for _, c := range slices.Concat(p.Changes, p.Drift) {
		for module := c.Addr.Module; !module.IsRoot() && (!c.Has(plan.Create) || c.IsReplace()) && !c.Has(plan.Read); module = module.Parent() {
			t.inhabited[module] = true
		}
	}
	for _, x := range p.Expansions {
		if x.Call != "" {
			t.callKeys[value{module: x.Module, name: x.Call}] = x.Keys
		}
	}
	return t
}

// Of gives the chain of a change. Its first link says what happens.
func (t *Tracer) Of(c *plan.Change) *Cause {
	if t.ofChange[c] == nil {
		cause := link(hcl.Range{}, nil, "%s %s", c.Addr, verb(c))
		// Nothing should lead back here, but a damaged plan must not make it endless.
		t.ofChange[c] = origin(Edit, hcl.Range{}, "%s", cause.Text)
		for _, reason := range t.reasons(c) {
			cause.Causes, cause.Origins = append(cause.Causes, reason), cause.Origins|reason.Origins
		}
		cause.certain, t.ofChange[c] = true, cause
	}
	return t.ofChange[c]
}

// OfOutput gives the chain of a root output's change.
func (t *Tracer) OfOutput(o *plan.OutputChange) *Cause {
	switch declared := t.config.Module.Outputs[o.Name]; {
	case t.plan.Mode == plan.Destroy:
		return origin(Request, hcl.Range{}, "output.%s goes, as the plan is a destroy", o.Name)
	case declared == nil:
		return origin(Edit, hcl.Range{}, "output.%s is no longer declared", o.Name)
	default:
		return t.expression(scope{}, declared.Expr, "output."+o.Name)
	}
}

func verb(c *plan.Change) string {
	switch {
	case c.IsReplace():
		return "is replaced"
	case len(c.Ops) == 0:
		return "stays as it is"
	}
	return map[plan.Action]string{
		plan.CreateAction: "is created", plan.ReadAction: "is read during the apply", plan.UpdateAction: "is updated",
		plan.DeleteAction: "is destroyed", plan.ForgetAction: "is forgotten",
	}[c.Action()]
}

func (t *Tracer) reasons(c *plan.Change) (causes []*Cause) {
	var nowhere hcl.Range
	if c.Import != nil {
		causes = append(causes, origin(Edit, nowhere, "an import block names it"))
	}
	if c.Moved() {
		causes = append(causes, origin(Edit, nowhere, "it has moved from %s", c.PrevAddr))
	}
	block, in := t.config.Resource(c.Addr.Config()), scope{c.Addr.Module, c.Addr.Resource, c.Addr.Key, false}
	switch {
	case len(c.Ops) == 0:
		return causes
	case t.plan.Mode == plan.Destroy:
		return append(causes, origin(Request, nowhere, "the plan is a destroy"))
	case c.Deposed != "":
		return append(causes, origin(Request, nowhere, "its object %s is left over from an earlier replacement", c.Deposed))
	case block == nil:
		return append(causes, origin(Edit, nowhere, "the configuration no longer has the block %s", c.Addr.Config()))
	case c.Reason == plan.ReplaceBecauseTainted:
		return append(causes, origin(Request, nowhere, "it is tainted: its creation failed, or somebody ran taint"))
	case c.Reason == plan.ReplaceByRequest:
		return append(causes, origin(Request, nowhere, "-replace asks for it"))
	case c.Reason == plan.ReplaceByTriggers && c.IsReplace():
		for _, trigger := range block.ReplaceTriggeredBy {
			if cause := t.expression(in, trigger, "replace_triggered_by"); cause.certain {
				causes = append(causes, cause)
			}
		}
		return causes
	case c.Has(plan.Read):
		return append(causes, t.lateRead(c, block))
	case c.Has(plan.Update) || c.IsReplace():
		return append(causes, t.changedAttributes(c, block)...)
	case c.Has(plan.Create) && t.drift[c.Addr] != nil && t.drift[c.Addr].Has(plan.Delete):
		return append(causes, origin(Drift, nowhere, "its object has been deleted outside of tfhost"))
	}
	return append(causes, t.presence(c, block))
}

// presence says why an instance comes or goes.
func (t *Tracer) presence(c *plan.Change, block *config.Resource) *Cause {
	gives := "no longer gives"
	if c.Has(plan.Create) {
		gives = "now gives"
	}
	if c.Has(plan.Create) {
		if cause := t.newModule(c.Addr.Module); cause != nil {
			return cause
		}
	}
	if name, expr := repetitionOf(block.Repetition); expr != nil && c.Reason != plan.DeleteBecauseNoModule {
		in := scope{module: c.Addr.Module}
		return t.expression(in, expr, fmt.Sprintf("the %s of %s, which %s this instance,", name, c.Addr.Resource, gives))
	}
	for module := c.Addr.Module; !module.IsRoot() && c.Reason != plan.DeleteBecauseWrongRepetition; module = module.Parent() {
		steps := module.Steps()
		last := steps[len(steps)-1]
		keys, expanded := t.callKeys[value{module: module.Parent(), name: last.Call}]
		name, expr := repetitionOf(t.config.Descendant(module.Module()).Call.Repetition)
		if expr != nil && expanded && !slices.Contains(keys, last.Key) {
			return t.expression(scope{module: module.Parent()}, expr,
				fmt.Sprintf("the %s of module.%s, which %s %s,", name, last.Call, gives, module))
		}
	}
	if c.Has(plan.Create) {
		return origin(Edit, block.Range, "its block has no object yet")
	}
	return origin(Edit, block.Range, "its block, or a module around it, no longer has count or for_each")
}

// newModule gives the cause of the outermost instance of a repeated call that has no object yet, or nil.
func (t *Tracer) newModule(module addrs.ModuleInstance) *Cause {
	if module.IsRoot() || t.inhabited[module] {
		return nil
	}
	call := t.config.Descendant(module.Module()).Call
	name, expr := repetitionOf(call.Repetition)
	if outer := t.newModule(module.Parent()); outer != nil || expr == nil {
		return outer
	}
	return t.expression(scope{module: module.Parent()}, expr, fmt.Sprintf("the %s of module.%s, which now gives %s,", name, call.Name, module))
}

func repetitionOf(r config.Repetition) (name string, expr hcl.Expression) {
	switch {
	case r.Count != nil:
		return "count", r.Count
	case r.ForEach != nil:
		return "for_each", r.ForEach
	}
	return "enabled", r.Enabled
}

func (t *Tracer) lateRead(c *plan.Change, block *config.Resource) *Cause {
	if c.Reason == plan.ReadBecauseCheckNested {
		return origin(Edit, block.Range, "a check block reads it after every apply")
	}
	in := scope{c.Addr.Module, c.Addr.Resource, c.Addr.Key, false}
	causes := t.follow(in, slices.Concat(t.argument(block, "").uses, usesOf(block.DependsOn, nil)))
	if cause := link(block.Range, causes, "it depends on what is yet to change"); cause.certain {
		return cause
	}
	return origin(Edit, block.Range, "it depends on a pending change, or on a function whose result is not known before the apply")
}

// changedAttributes puts first those that force a replacement, and leaves out those that only follow.
func (t *Tracer) changedAttributes(c *plan.Change, block *config.Resource) (causes []*Cause) {
	var forcing, others []string
	for _, path := range c.ReplacePaths {
		if len(path) == 0 {
			continue
		}
		if step, ok := path[0].(cty.GetAttrStep); ok && !slices.Contains(forcing, step.Name) {
			forcing = append(forcing, step.Name)
		}
	}
	for name := range attributeTypes(c.After) {
		if differs(c, name) && !slices.Contains(forcing, name) && (t.argument(block, name).isSet || !c.IsReplace() && isKnown(c.After, name)) {
			others = append(others, name)
		}
	}
	slices.Sort(others)
	for _, name := range forcing {
		cause := *t.attribute(c, block, name)
		cause.Text += ", which forces a replacement"
		causes = append(causes, &cause)
	}
	for _, name := range others {
		causes = append(causes, t.attribute(c, block, name))
	}
	if causes == nil {
		return []*Cause{origin(Edit, block.Range, "its provider plans new values, or a policy has it updated, though no argument changes")}
	}
	return causes
}

func (t *Tracer) attribute(c *plan.Change, block *config.Resource, name string) *Cause {
	a := t.argument(block, name)
	causes := t.follow(scope{c.Addr.Module, c.Addr.Resource, c.Addr.Key, false}, a.uses)
	switch drifted := t.drift[c.Addr]; {
	case drifted != nil && differs(drifted, name):
		causes = append(causes, origin(Drift, hcl.Range{}, "it has been changed outside of tfhost"))
	case !a.isSet:
		causes = append(causes, origin(Edit, hcl.Range{}, "the block no longer sets it, or its provider has another value for it"))
	case len(causes) == 0:
		causes = append(causes, origin(Edit, hcl.Range{}, "it has been edited there"))
	default:
		causes = append(causes, origin(Edit, hcl.Range{}, "or an edit of these lines"))
	}
	cause := link(a.at, causes, "%s of %s changes", name, c.Addr)
	cause.certain = true
	return cause
}

func attributeTypes(object cty.Value) map[string]cty.Type {
	if object == cty.NilVal || !object.Type().IsObjectType() {
		return nil
	}
	return object.Type().AttributeTypes()
}

func isKnown(object cty.Value, name string) bool { return object.GetAttr(name).IsWhollyKnown() }

// differs counts a change of sensitivity too. With no name it is about the whole object.
func differs(c *plan.Change, name string) bool {
	if _, has := attributeTypes(c.After)[name]; !has || c.Before.IsNull() || c.After.IsNull() {
		return true
	}
	return !c.Before.GetAttr(name).RawEquals(c.After.GetAttr(name))
}
