package render

import (
	"fmt"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
)

// heading is the comment above an object.
type heading struct {
	subject string
	// verb says what happens, and destructive that an object is lost by it.
	verb        string
	destructive bool
	notes       []string
}

func displayAddress(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey) string {
	if deposed == "" {
		return addr.String()
	}
	return fmt.Sprintf("%s (deposed object %s)", addr, deposed)
}

func driftHeading(c *plan.Change) heading {
	h := heading{subject: displayAddress(c.Addr, c.Deposed), verb: "has changed"}
	switch c.Action() {
	case plan.NoAction:
		return heading{subject: c.PrevAddr.String(), verb: "has moved to " + h.subject}
	case plan.DeleteAction:
		h.verb = "has been deleted"
	}
	if c.Moved() {
		h.note("(moved from %s)", c.PrevAddr)
	}
	return h
}

func changeHeading(c *plan.Change) heading {
	h := heading{subject: displayAddress(c.Addr, c.Deposed), destructive: c.Has(plan.Delete)}
	action := c.Action()
	switch action {
	case plan.NoAction:
		h.describeUnchanged(c)
	case plan.CreateAction:
		h.verb = "will be created"
	case plan.ReadAction:
		h.verb = "will be read during apply"
	case plan.UpdateAction:
		h.verb = "will be updated in-place"
	case plan.DeleteAction:
		h.verb = "will be destroyed"
	case plan.ForgetAction:
		h.verb = "will no longer be managed by Terraform, but will not be destroyed"
	default:
		h.verb = replaceVerb(c.Reason)
	}
	h.explain(c)
	if action != plan.NoAction && c.Moved() {
		h.note("(moved from %s)", c.PrevAddr)
	}
	if c.Import != nil && (action != plan.NoAction || c.Moved()) {
		h.describeImport(c)
	}
	h.notes = append(h.notes, c.Policies...)
	return h
}

func (h *heading) note(format string, args ...any) {
	h.notes = append(h.notes, fmt.Sprintf(format, args...))
}

func (h *heading) describeUnchanged(c *plan.Change) {
	if c.Moved() {
		h.subject, h.verb = c.PrevAddr.String(), "has moved to "+h.subject
		return
	}
	h.verb = "will be imported"
	if c.GeneratedConfig != "" {
		h.note("(config will be generated)")
	}
}

func (h *heading) describeImport(c *plan.Change) {
	if c.Import.ID != "" {
		h.note(`(imported from "%s")`, c.ImportID())
	} else {
		h.note("(will be imported first)")
	}
	if c.IsReplace() && c.Has(plan.Delete) {
		h.note("Warning: this will destroy the imported resource")
	}
}

func replaceVerb(reason plan.Reason) string {
	switch reason {
	case plan.ReplaceBecauseTainted:
		return "is tainted, so must be replaced"
	case plan.ReplaceByRequest:
		return "will be replaced, as requested"
	case plan.ReplaceByTriggers:
		return "will be replaced due to changes in replace_triggered_by"
	default:
		return "must be replaced"
	}
}

func (h *heading) explain(c *plan.Change) {
	if c.Action() == plan.ForgetAction && len(c.Policies) == 0 {
		h.note("(destroy = false is set in the configuration)")
	} else if reason := reasonText(c); reason != "" {
		h.note("(%s)", reason)
	}
	if c.Deposed != "" && len(c.Ops) > 0 {
		h.note("(left over from a partially-failed replacement of this instance)")
	}
}

func reasonText(c *plan.Change) string {
	switch c.Reason {
	case plan.ReadBecauseConfigUnknown:
		return "config refers to values not yet known"
	case plan.ReadBecauseDependencyPending:
		return "depends on a resource or a module with changes pending"
	case plan.ReadBecauseCheckNested:
		return "config will be reloaded to verify a check block"
	case plan.DeleteBecauseNoResourceConfig:
		return fmt.Sprintf("because %s.%s is not in configuration", c.Addr.Resource.Type, c.Addr.Resource.Name)
	case plan.DeleteBecauseNoModule:
		return fmt.Sprintf("because %s is not in configuration", c.Addr.Module)
	case plan.DeleteBecauseNoMoveTarget:
		return fmt.Sprintf("because %s was moved to %s, which is not in configuration", c.PrevAddr, c.Addr)
	case plan.DeleteBecauseCountIndex:
		return fmt.Sprintf("because index %s is out of range for count", c.Addr.Key)
	case plan.DeleteBecauseEachKey:
		return fmt.Sprintf("because key %s is not in for_each map", c.Addr.Key)
	case plan.DeleteBecauseEnabledFalse:
		return "because enabled is false"
	case plan.DeleteBecauseWrongRepetition:
		return "because resource " + [...]string{
			addrs.KindNone: "uses count or for_each", addrs.KindInt: "does not use count", addrs.KindString: "does not use for_each",
		}[c.Addr.Key.Kind()]
	default:
		return ""
	}
}
