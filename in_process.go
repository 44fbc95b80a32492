package tfhost

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/providers"
)

// InProcessProvider is a terraform-plugin-go server that runs inside this process. It is not installed,
// and has no entry in the lock file. It sees this process's directory and environment, not the workspace's.
type InProcessProvider struct {
	// Source is its address, as in required_providers: "example.com/team/thing".
	Source string
	// Exactly one of these is set. It is called wherever a binary would be started, which is once for each
	// provider configuration in each plan and each apply, and must give a new server every time.
	Protocol5 func() tfprotov5.ProviderServer
	Protocol6 func() tfprotov6.ProviderServer
}

// runningSources gives the providers that need no installing: the caller's, and those of TF_REATTACH_PROVIDERS.
func (w *Workspace) runningSources(registry string) (map[addrs.Provider]providers.Source, error) {
	sources, err := providers.Reattached(w.env, registry)
	if err != nil {
		return nil, err
	}
	for _, server := range w.options.InProcess {
		address, err := addrs.ParseProviderIn(registry, server.Source)
		switch {
		case err != nil:
			return nil, fmt.Errorf("in-process provider: %w", err)
		case (server.Protocol5 == nil) == (server.Protocol6 == nil):
			return nil, fmt.Errorf("in-process provider %s must have exactly one of Protocol5 and Protocol6", server.Source)
		case server.Protocol5 != nil:
			sources[address] = providers.Server5(server.Protocol5)
		default:
			sources[address] = providers.Server6(server.Protocol6)
		}
	}
	return sources, nil
}
