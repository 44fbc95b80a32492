package statefile

// CheckKind is the kind of block that has conditions.
type CheckKind string

// The kinds, as a state spells them.
const (
	CheckResource CheckKind = "resource"
	CheckOutput   CheckKind = "output"
	CheckBlock    CheckKind = "check"
	CheckVariable CheckKind = "var"
)

// CheckStatus is the outcome of an object's conditions.
type CheckStatus string

// The outcomes, as a state spells them.
const (
	CheckUnknown CheckStatus = "unknown"
	CheckPass    CheckStatus = "pass"
	CheckFail    CheckStatus = "fail"
	CheckError   CheckStatus = "error"
)

// CheckResult is the outcome of the conditions of one block, over all its instances.
type CheckResult struct {
	Kind CheckKind
	// Address is the block's, without instance keys: "module.a.output.x", "var.x", "check.x".
	Address string
	Status  CheckStatus
	// Objects is empty if the block has no instances, or they are not known.
	Objects []CheckObject
}

// CheckObject is the outcome for one instance of a block.
type CheckObject struct {
	Address  string
	Status   CheckStatus
	Failures []string
}
