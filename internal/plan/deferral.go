package plan

import (
	"strings"

	"github.com/tfhost/tfhost/addrs"
)

// DeferralReason says why something has to wait, spelled as in a plan's JSON.
type DeferralReason string

// The reasons.
const (
	InstanceCountUnknown  DeferralReason = "instance_count_unknown"
	ResourceConfigUnknown DeferralReason = "resource_config_unknown"
	ProviderConfigUnknown DeferralReason = "provider_config_unknown"
	// AbsentPrereq is a provider's word that something which it needs does not exist yet.
	AbsentPrereq DeferralReason = "absent_prereq"
	// DeferredPrereq is for what depends on something deferred, in its values or in its order.
	DeferredPrereq DeferralReason = "deferred_prereq"
)

// Deferral is a resource block or a module call that is left to a later round, with all its instances.
type Deferral struct {
	// Block has no Resource for a module call, whose path is then its Module.
	Block    addrs.ConfigResource
	Provider addrs.Provider
	Reason   DeferralReason
	// WaitsFor names the references that are not known yet or, with DeferredPrereq, what is deferred.
	WaitsFor []string
	// OnlyDeletes says that the block is planned, but for the deletes of its old objects.
	OnlyDeletes bool
	// Replace has the instances that were asked to be replaced, and still are to be.
	Replace []addrs.AbsResourceInstance
}

// IsModule reports whether it is a module call that waits.
func (d Deferral) IsModule() bool { return d.Block.Resource == addrs.Resource{} }

func (d Deferral) String() string {
	if d.IsModule() {
		return d.Block.Module.String()
	}
	return d.Block.String()
}

// Explanation continues a sentence that begins with the address.
func (d Deferral) Explanation() string {
	subjects := strings.Join(d.WaitsFor, ", ")
	switch {
	case d.OnlyDeletes:
		return "keeps its old objects until after " + subjects
	case d.Reason == DeferredPrereq:
		return "waits for " + subjects
	case subjects == "" && d.Reason == InstanceCountUnknown:
		return "waits until its instances are known"
	case subjects == "":
		return "waits, as its provider asks (" + string(d.Reason) + ")"
	case d.Reason == ProviderConfigUnknown:
		return "waits for " + subjects + ", which its provider is configured from"
	case d.Reason == InstanceCountUnknown:
		return "waits for " + subjects + ", which its instances depend on"
	}
	return "waits for " + subjects + ", which its import depends on"
}
