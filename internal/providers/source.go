package providers

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/tfproto"
)

// Source is where the processes of one provider come from.
type Source struct {
	// start gets a command with all but the path filled in.
	start func(context.Context, tfproto.Command) (tfproto.Provider, error)
	// hash is empty unless the schema may be cached on disk.
	hash string
}

// Binary is a provider's executable. The hash is that of its verified package, under which its schema
// is cached. It is empty for a binary that may change, such as one of dev_overrides.
func Binary(path, hash string) Source {
	return Source{hash: hash, start: func(ctx context.Context, command tfproto.Command) (tfproto.Provider, error) {
		command.Path, command.RenewAfter = path, callsPerProcess
		command.Env = slices.Concat(command.Env, collectorSettings(command))
		return tfproto.Start(ctx, command)
	}}
}

// callsPerProcess bounds the memory of a provider that can be renewed, for a start that costs as much as 50 calls.
const callsPerProcess = 1500

// collectorSettings trades some memory for time where that pays, unless the user has settings of their own.
func collectorSettings(command tfproto.Command) []string {
	const largeBinary = 100 << 20
	env := environ.Env(command.Env)
	info, err := os.Stat(command.Path)
	switch {
	case err != nil || env.Get("GOGC") != "" || env.Get("GOMEMLIMIT") != "":
		return nil
	case info.Size() > largeBinary && command.Schema == nil:
		// Its schema is hundreds of megabytes of garbage, and the run waits for it.
		return []string{"GOGC=400", "GOMEMLIMIT=2GiB"}
	case info.Size() > largeBinary:
		// It builds large tables at its start, and would collect a dozen times on the way.
		return []string{"GOGC=200"}
	case command.Schema != nil && command.Schema.Config.Type.Equals(cty.EmptyObject):
		// It waits for no network, and renewal keeps its heap small.
		return []string{"GOGC=400", "GOMEMLIMIT=1GiB"}
	}
	return nil
}

// Native is a provider written in Go against tfproto. It serves all its configurations, so it must keep no state.
func Native(provider tfproto.Provider) Source {
	return Source{start: func(context.Context, tfproto.Command) (tfproto.Provider, error) { return provider, nil }}
}

// Server5 is a protocol 5 server in this process. A new one is made wherever a binary would be started.
func Server5(newServer func() tfprotov5.ProviderServer) Source {
	return Source{start: func(ctx context.Context, command tfproto.Command) (tfproto.Provider, error) {
		return tfproto.Serve5(ctx, command.Provider, newServer())
	}}
}

// Server6 is Server5 for protocol 6.
func Server6(newServer func() tfprotov6.ProviderServer) Source {
	return Source{start: func(ctx context.Context, command tfproto.Command) (tfproto.Provider, error) {
		return tfproto.Serve6(ctx, command.Provider, newServer())
	}}
}

// Reattached gives the running providers that TF_REATTACH_PROVIDERS names. They are neither installed nor locked.
// An address without a host is taken to be in the given registry.
func Reattached(env environ.Env, registry string) (map[addrs.Provider]Source, error) {
	const variable = "TF_REATTACH_PROVIDERS"
	sources := map[addrs.Provider]Source{}
	if env.Get(variable) == "" {
		return sources, nil
	}
	var entries map[string]struct {
		Protocol        string
		ProtocolVersion int
		Addr            struct{ Network, String string }
	}
	if err := json.Unmarshal([]byte(env.Get(variable)), &entries); err != nil {
		return nil, fmt.Errorf("%s is not the JSON that a provider prints in debug mode: %w", variable, err)
	}
	for name, entry := range entries {
		provider, err := addrs.ParseProviderIn(registry, name)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", variable, err)
		case entry.Protocol != "grpc":
			return nil, fmt.Errorf(`%s: the Protocol of %s is %q, and must be "grpc"`, variable, name, entry.Protocol)
		case entry.Addr.Network != "unix" && entry.Addr.Network != "tcp":
			return nil, fmt.Errorf(`%s: the Network of %s is %q, and must be "unix" or "tcp"`, variable, name, entry.Addr.Network)
		case entry.ProtocolVersion == 0:
			entry.ProtocolVersion = 5 // SDKs from before protocol 6 leave it out.
		}
		at := tfproto.Endpoint{Network: entry.Addr.Network, Address: entry.Addr.String, Protocol: entry.ProtocolVersion}
		sources[provider] = Source{start: func(ctx context.Context, _ tfproto.Command) (tfproto.Provider, error) {
			return tfproto.Attach(ctx, provider, at)
		}}
	}
	return sources, nil
}
