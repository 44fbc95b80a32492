package tfproto

import (
	"context"
	"fmt"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/tfhost/tfhost/addrs"
)

// Endpoint is where a provider that someone else started is listening, without TLS.
type Endpoint struct {
	// Network and Address are as for net.Dial.
	Network, Address string
	// Protocol is 5 or 6.
	Protocol int
}

// Attach connects to a running provider. Closing the Provider leaves it running.
func Attach(ctx context.Context, provider addrs.Provider, at Endpoint) (Provider, error) {
	if at.Protocol != 5 && at.Protocol != 6 {
		return nil, fmt.Errorf("provider %s speaks plugin protocol %d, and tfhost only 5 and 6", provider.ForDisplay(), at.Protocol)
	}
	conn, err := dial(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, at.Network, at.Address)
	})
	if err != nil {
		return nil, fmt.Errorf("attach to provider %s: %w", provider.ForDisplay(), err)
	}
	return newClient(ctx, Command{Provider: provider}, &connection{grpc: conn, protocol: at.Protocol, end: func() { conn.Close() }}, nil)
}

func dial(dialer func(context.Context) (net.Conn, error)) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///provider", append(dialOptions(),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dialer(ctx) }),
	)...)
}
