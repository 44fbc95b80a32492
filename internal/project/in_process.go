package project

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/providers"
)

// InProcess has the fields that the library's InProcessProvider describes.
type InProcess struct {
	Source    string
	Protocol5 func() tfprotov5.ProviderServer
	Protocol6 func() tfprotov6.ProviderServer
}

// runningSources gives the providers that need no installing: the caller's, and those of TF_REATTACH_PROVIDERS.
func (p *Project) runningSources(registry string) (map[addrs.Provider]providers.Source, error) {
	sources, err := providers.Reattached(p.Env, registry)
	if err != nil {
		return nil, err
	}
	for _, server := range p.InProcess {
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
