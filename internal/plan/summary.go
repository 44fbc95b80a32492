package plan

import "github.com/tfhost/tfhost/addrs"

// Action is a change's operations in one word.
type Action uint8

// The actions.
const (
	NoAction Action = iota
	CreateAction
	ReadAction
	UpdateAction
	DeleteAction
	ForgetAction
	DeleteThenCreate
	CreateThenDelete
	ForgetThenCreate
	CreateThenForget
)

// Action sums up the operations. To the outside a Detach is an update like any other.
func (c *Change) Action() Action {
	action := NoAction
	for _, op := range c.Ops {
		action = action.then(op)
	}
	return action
}

func (a Action) then(op Op) Action {
	switch {
	case op == Create && a == DeleteAction:
		return DeleteThenCreate
	case op == Create && a == ForgetAction:
		return ForgetThenCreate
	case op == Create:
		return CreateAction
	case op == Delete && a == CreateAction:
		return CreateThenDelete
	case op == Delete:
		return DeleteAction
	case op == Forget && a == CreateAction:
		return CreateThenForget
	case op == Forget:
		return ForgetAction
	case a != NoAction:
		return a
	case op == Read:
		return ReadAction
	default:
		return UpdateAction
	}
}

// Words spell the action as a plan's JSON does.
func (a Action) Words() []string {
	return [...][]string{
		NoAction:         {"no-op"},
		CreateAction:     {"create"},
		ReadAction:       {"read"},
		UpdateAction:     {"update"},
		DeleteAction:     {"delete"},
		ForgetAction:     {"forget"},
		DeleteThenCreate: {"delete", "create"},
		CreateThenDelete: {"create", "delete"},
		ForgetThenCreate: {"forget", "create"},
		CreateThenForget: {"create", "forget"},
	}[a]
}

// Action is the change's operation as an action.
func (o *OutputChange) Action() Action {
	if o.Op == 0 {
		return NoAction
	}
	return NoAction.then(o.Op)
}

// Sensitive reports whether either value is to be hidden, and with it the other.
func (o *OutputChange) Sensitive() bool { return o.BeforeSensitive || o.AfterSensitive }

// Listed reports whether the change is part of the plan as others see it. Dropping a data source is not.
func (c *Change) Listed() bool { return c.Addr.Resource.Mode == addrs.Managed || !c.Has(Delete) }

// Notable reports whether there is anything to say about the object.
func (c *Change) Notable() bool {
	return (len(c.Ops) > 0 || c.Moved() || c.Import != nil) && c.Listed()
}

// Counts are the numbers of objects that a plan affects. A replacement counts twice.
type Counts struct {
	Import, Add, Change, Destroy, Forget int
	Invoke                               int
}

// Counts adds up the changes.
func (p *Plan) Counts() Counts {
	counts := Counts{Invoke: len(p.Invocations)}
	count := func(total *int, applies bool) {
		if applies {
			*total++
		}
	}
	for _, c := range p.Changes {
		if c.Notable() {
			count(&counts.Import, c.Import != nil)
			count(&counts.Add, c.Has(Create))
			count(&counts.Change, c.Action() == UpdateAction)
			count(&counts.Destroy, c.Has(Delete))
			count(&counts.Forget, c.Has(Forget))
		}
	}
	return counts
}

// Applyable reports whether an apply is possible and has something to do.
func (p *Plan) Applyable() bool { return !p.Errored && p.HasChanges() }

// Complete reports whether the plan covers the whole configuration.
func (p *Plan) Complete() bool {
	return !p.Errored && p.Selection().IsEmpty() && len(p.Deferred) == 0
}
