package planjson

import (
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
)

// deferredChange is about all instances of a block, to which this round does nothing.
type deferredChange struct {
	Reason         plan.DeferralReason `json:"reason"`
	ResourceChange struct {
		Address       string `json:"address"`
		ModuleAddress string `json:"module_address,omitempty"`
		instance
		Change struct {
			Actions []string `json:"actions"`
		} `json:"change"`
	} `json:"resource_change"`
	// WaitsFor and OnlyDeletes are tfhost's own.
	WaitsFor    []string `json:"waits_for"`
	OnlyDeletes bool     `json:"only_deletes,omitzero"`
}

func newDeferredChange(d plan.Deferral) deferredChange {
	deferred := deferredChange{Reason: d.Reason, WaitsFor: d.WaitsFor, OnlyDeletes: d.OnlyDeletes}
	c := &deferred.ResourceChange
	c.Address, c.ModuleAddress, c.Change.Actions = d.String(), d.Block.Module.String(), plan.NoAction.Words()
	c.instance = newInstance(addrs.AbsResourceInstance{Resource: d.Block.Resource}, d.Provider)
	return deferred
}
