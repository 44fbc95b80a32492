package lockstep

import (
	"fmt"
	"slices"
	"strings"
)

// knownFault recognizes what Terraform does wrong and the tool deliberately does not.
func knownFault(s step, did resultView, left stateView, output string) error {
	if slices.Contains(s.args, "-refresh-only") && strings.Contains(output, "Invalid index") && strings.Contains(output, "condition = self.") {
		return fmt.Errorf("%w: it checks the postcondition of an instance that has no object yet", ErrKnownFault)
	}
	if slices.Contains(s.args, "-refresh-only") && strings.Contains(output, "non-applyable") {
		return fmt.Errorf("%w: it refuses its own plan", ErrKnownFault)
	}
	if strings.Contains(output, "Cycle: ") {
		return fmt.Errorf("%w: it meets a cycle", ErrKnownFault)
	}
	for _, change := range did.Plan.Changes {
		forgets := slices.Equal(change.Change.Actions, []string{"forget"}) && change.Deposed == ""
		if did.Exit == 0 && forgets && left.Objects[change.Address] != nil {
			return fmt.Errorf("%w: it plans to forget an object and keeps it", ErrKnownFault)
		}
		for _, action := range []string{"create", "delete"} {
			if did.Exit == 0 && slices.Contains(change.Change.Actions, action) && !did.completed(action, change.Address) {
				return fmt.Errorf("%w: it plans to %s an object and does not", ErrKnownFault, action)
			}
		}
	}
	return nil
}

// skippedInstance recognizes an instance that Terraform's targeted apply does not update, or does not check.
// It takes the tool's result too, since a planned update may turn out to need no call.
func skippedInstance(s step, terraform, tool observation) error {
	if !s.mayFail || !slices.ContainsFunc(s.args, func(arg string) bool { return strings.HasPrefix(arg, "-target") }) {
		return nil
	}
	for _, change := range terraform.Result.Plan.Changes {
		address, planned := change.Address, slices.Contains(change.Change.Actions, "update")
		if planned && tool.Result.completed("update", address) && !terraform.Result.completed("update", address) {
			return fmt.Errorf("%w: it plans to update an object and does not", ErrKnownFault)
		}
		for block, checks := range terraform.State.Checks {
			if strings.HasSuffix(address, "]") && checks.Objects[address] == "unknown" && tool.State.Checks[block].Objects[address] == "pass" {
				return fmt.Errorf("%w: it plans an instance and does not check its conditions", ErrKnownFault)
			}
		}
	}
	return nil
}

func (v resultView) completed(action, address string) bool {
	return slices.Contains(v.Operations, applyComplete+" "+action+":"+address)
}
