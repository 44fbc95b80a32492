package tfproto

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-log/tfsdklog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	"github.com/tfhost/tfhost/addrs"
)

// Serve5 runs a protocol 5 server inside this process, with no socket. The server logs only if this
// process has TF_LOG set. A panic in one of its calls becomes that call's error.
func Serve5(ctx context.Context, provider addrs.Provider, server tfprotov5.ProviderServer) (Provider, error) {
	plugin := tf5server.GRPCProviderPlugin{Name: provider.String(), GRPCProvider: func() tfprotov5.ProviderServer { return server }}
	return serve(ctx, provider, 5, func(s *grpc.Server) error { return plugin.GRPCServer(nil, s) })
}

// Serve6 is Serve5 for protocol 6.
func Serve6(ctx context.Context, provider addrs.Provider, server tfprotov6.ProviderServer) (Provider, error) {
	plugin := tf6server.GRPCProviderPlugin{Name: provider.String(), GRPCProvider: func() tfprotov6.ProviderServer { return server }}
	return serve(ctx, provider, 6, func(s *grpc.Server) error { return plugin.GRPCServer(nil, s) })
}

// serve goes through gRPC in memory, so that such a provider gets the very calls and checks that a binary does.
func serve(ctx context.Context, provider addrs.Provider, protocol int, register func(*grpc.Server) error) (Provider, error) {
	sink := tfsdklog.ContextWithTestLogging(context.Background(), provider.Type)
	server := grpc.NewServer(
		grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.InitialWindowSize(window),
		grpc.InitialConnWindowSize(window),
		grpc.WaitForHandlers(true),
		grpc.UnaryInterceptor(contained(sink)),
		grpc.StreamInterceptor(containedStream(sink)),
	)
	listener := bufconn.Listen(64 << 10)
	err := register(server)
	var conn *grpc.ClientConn
	if err == nil {
		conn, err = dial(listener.DialContext)
	}
	if err != nil {
		server.Stop()
		return nil, fmt.Errorf("serve provider %s: %w", provider.ForDisplay(), err)
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // It ends only when it is stopped.
	end := func() {
		conn.Close()
		server.Stop()
		serving.Wait()
	}
	return newClient(ctx, Command{Provider: provider}, &connection{grpc: conn, protocol: protocol, end: end}, nil)
}

// contained gives each call the log sink, without which the SDKs trace to standard error, and catches its panic.
func contained(sink context.Context) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
		defer catch(&err)
		return handler(withValues{ctx, sink}, request)
	}
}

// containedStream is contained for a call that has many answers.
func containedStream(sink context.Context) grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) (err error) {
		defer catch(&err)
		return handler(server, streamWithValues{stream, sink})
	}
}

func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
	}
}

type streamWithValues struct {
	grpc.ServerStream
	values context.Context
}

func (s streamWithValues) Context() context.Context {
	return withValues{s.ServerStream.Context(), s.values}
}

// withValues is a context that also has the values of another.
type withValues struct {
	context.Context
	values context.Context
}

func (c withValues) Value(key any) any {
	if value := c.values.Value(key); value != nil {
		return value
	}
	return c.Context.Value(key)
}
