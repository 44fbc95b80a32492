package why

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/plan"
)

// mostInstances is how many instances of one block a reference is followed into.
const mostInstances = 3

// scope is where an expression is evaluated.
type scope struct {
	module   addrs.ModuleInstance
	resource addrs.Resource
	key      addrs.InstanceKey
	// inCall says that the expression is an argument of the call that makes the module, and so lies in its parent.
	inCall bool
}

// value names something of a module instance whose chain does not depend on who asks.
type value struct {
	module   addrs.ModuleInstance
	kind     eval.Kind
	resource addrs.Resource
	name     string
}

func (t *Tracer) once(v value, trace func() *Cause) *Cause {
	if _, traced := t.ofValue[v]; !traced {
		t.ofValue[v] = nil
		t.ofValue[v] = trace()
	}
	return t.ofValue[v]
}

// expression gives the link for something that has an expression's value.
func (t *Tracer) expression(in scope, expr hcl.Expression, subject string) *Cause {
	causes := t.follow(in, usesOf(expr.Variables(), expr))
	if len(causes) == 0 {
		return origin(Edit, expr.Range(), "%s is written here", subject)
	}
	return link(expr.Range(), causes, "%s comes from", subject)
}

// follow leaves out what the plan shows to stay the same.
func (t *Tracer) follow(in scope, uses []use) (causes []*Cause) {
	module := in.module
	if in.inCall {
		module = module.Parent()
	}
	c := t.config.Descendant(module.Module())
	if c == nil {
		return nil
	}
	for _, u := range uses {
		switch ref := u.Reference; ref.Kind {
		case eval.Variable:
			if c.Module.Variables[ref.Name] == nil {
				continue
			}
			causes = append(causes, t.once(value{module: module, kind: ref.Kind, name: ref.Name}, func() *Cause {
				return t.variable(module, c, ref.Name)
			}))
		case eval.Local:
			if c.Module.Locals[ref.Name] == nil {
				continue
			}
			causes = append(causes, t.once(value{module: module, kind: ref.Kind, name: ref.Name}, func() *Cause {
				return t.expression(scope{module: module}, c.Module.Locals[ref.Name].Expr, within(module, "local."+ref.Name))
			}))
		case eval.Each:
			if ref.Name == "value" {
				causes = append(causes, t.forEach(in, module, c))
			}
		case eval.Call:
			causes = append(causes, t.outputs(in, module, u)...)
		case eval.Resource:
			causes = append(causes, t.resource(in, addrs.AbsResource{Module: module, Resource: ref.Resource}, u))
		}
	}
	return slices.DeleteFunc(causes, func(cause *Cause) bool { return cause == nil })
}

func within(module addrs.ModuleInstance, name string) string {
	if module.IsRoot() {
		return name
	}
	return name + " of " + module.String()
}

func (t *Tracer) variable(module addrs.ModuleInstance, c *config.Config, name string) *Cause {
	declared := c.Module.Variables[name]
	if !module.IsRoot() && c.Call.Arguments[name] != nil {
		steps := module.Steps()
		in := scope{module: module, key: steps[len(steps)-1].Key, inCall: true}
		return t.expression(in, c.Call.Arguments[name].Expr, within(module, "var."+name))
	}
	given, isStored := t.plan.Variables[name]
	if module.IsRoot() && (declared.Required() || !isStored || !given.RawEquals(declared.Default)) {
		return origin(Variable, declared.Range, "var.%s, which is given to this run", name)
	}
	return origin(Variable, declared.Range, "%s, which has its default", within(module, "var."+name))
}

func (t *Tracer) forEach(in scope, module addrs.ModuleInstance, c *config.Config) *Cause {
	key, repetition := value{module: module, kind: eval.Each, resource: in.resource}, config.Repetition{}
	if in.inCall {
		call := t.config.Descendant(in.module.Module()).Call
		key.name, repetition = call.Name, call.Repetition
	} else if block := c.Module.Resources[in.resource]; block != nil {
		repetition = block.Repetition
	}
	if repetition.ForEach == nil {
		return nil
	}
	return t.once(key, func() *Cause { return t.expression(scope{module: module}, repetition.ForEach, "each.value") })
}

func (t *Tracer) outputs(in scope, parent addrs.ModuleInstance, u use) (causes []*Cause) {
	called := t.config.Descendant(parent.Module().Child(u.Name))
	if called == nil {
		return nil
	}
	names := slices.Sorted(maps.Keys(called.Module.Outputs))
	if name := cmp.Or(u.Output, u.attribute); called.Module.Outputs[name] != nil {
		names = []string{name}
	}
	output := func(key addrs.InstanceKey, name string) *Cause {
		module := parent.Child(u.Name, key)
		return t.once(value{module: module, kind: eval.Call, name: name}, func() *Cause {
			return t.expression(scope{module: module}, called.Module.Outputs[name].Expr, module.String()+"."+name)
		})
	}
	for _, name := range names {
		if key, isOne := u.instance(in); isOne {
			causes = append(causes, output(key, name))
			continue
		}
		causes = append(causes, t.once(value{module: parent, kind: eval.Count, name: u.Name + "." + name}, func() *Cause {
			var all []*Cause
			for _, key := range t.callKeys[value{module: parent, name: u.Name}] {
				if cause := output(key, name); all == nil || cause.certain && len(all) <= mostInstances {
					all = append(all, cause)
				}
			}
			return oneOf(all, "module."+u.Name)
		}))
	}
	return causes
}

func oneOf(causes []*Cause, block string) *Cause {
	switch all := link(hcl.Range{}, causes, "instances of %s, such as", block); len(all.Causes) {
	case 0:
		return nil
	case 1:
		return all.Causes[0]
	default:
		return all
	}
}

func (t *Tracer) resource(in scope, resource addrs.AbsResource, u use) *Cause {
	block := t.config.Resource(resource.Config())
	if block == nil {
		return nil
	}
	var cause *Cause
	if key, isOne := u.instance(in); isOne {
		cause = t.instance(resource.Instance(key), block, u.attribute)
	} else {
		cause = t.once(value{resource.Module, eval.Resource, resource.Resource, u.attribute}, func() *Cause {
			var all []*Cause
			for _, addr := range t.touched[resource] {
				if cause := t.instance(addr, block, u.attribute); cause != nil {
					all = append(all, cause)
				}
				if len(all) == mostInstances {
					break
				}
			}
			return oneOf(all, resource.String())
		})
	}
	if cause != nil || resource.Resource.Mode == addrs.Managed {
		return cause
	}
	return t.once(value{module: resource.Module, kind: eval.Self, resource: resource.Resource}, func() *Cause {
		read := link(block.Range, t.follow(scope{module: resource.Module, resource: resource.Resource}, t.argument(block, "").uses),
			"%s, which is read with", resource)
		if !read.certain {
			read.Origins |= Data
			read.Text = resource.String() + ", which this run has read"
		}
		return read
	})
}

// instance gives nil if the plan shows that an attribute of it, or with no name all of it, stays as it was stored.
func (t *Tracer) instance(addr addrs.AbsResourceInstance, block *config.Resource, name string) *Cause {
	c, drifted := t.current[addr], t.drift[addr]
	switch {
	case c != nil && differs(c, name) && name != "" && (c.Has(plan.Update) || c.IsReplace()) && t.argument(block, name).isSet:
		return t.once(value{addr.Module, eval.Path, addr.Resource, addr.Key.String() + name}, func() *Cause {
			return t.attribute(c, block, name)
		})
	case c != nil && differs(c, name):
		return t.Of(c)
	case drifted != nil && differs(drifted, name) && name != "":
		return origin(Drift, hcl.Range{}, "%s of %s, which has been changed outside of tfhost", name, addr)
	case drifted != nil && differs(drifted, name):
		return origin(Drift, hcl.Range{}, "%s, which has been changed outside of tfhost", addr)
	}
	return nil
}
