package cli

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tfhost/tfhost"
)

func stateIdentitiesCommand() command {
	return command{
		name: "state identities", args: "-json [ADDRESS]...", maxArgs: anyNumber, data: true,
		summary: "List the identities of the resource instances in the state",
		about:   "Addresses of modules, resources or instances narrow the list.",
		setup: func(f *flags) action {
			f.statePath()
			f.variables()
			asJSON := f.jsonDocument()
			id := f.String("id", "", "List only the instances whose id attribute is `ID`.")
			return func(ctx context.Context, in *invocation, args []string) int {
				if !*asJSON {
					return in.usageError(in.command, errors.New("-json is required"))
				}
				targets, err := parseTargets(args)
				if err != nil {
					return in.fail("Invalid address", err)
				}
				identities, diags := in.workspace.StateIdentities(ctx, tfhost.ListStateOptions{Targets: targets, ID: *id})
				if in.failed(diags) {
					return exitError
				}
				document := make(map[string]json.RawMessage, len(identities))
				for addr, identity := range identities {
					document[addr.String()] = identity
				}
				return in.fail("Cannot print the identities", in.out.Document(document))
			}
		},
	}
}
