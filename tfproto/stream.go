package tfproto

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/tfhost/tfhost/internal/trace"
)

// stream makes a call that has many answers. It reads each into event and calls next, until that is false or they end.
func (x *exchange) stream(ctx context.Context, request, event proto.Message, next func() bool) {
	if x.diags.HasErrors() {
		return
	}
	c := x.client
	defer trace.Call(ctx, c.address.Type, string(x.method))()
	conn := c.processes.enter(x.method)
	err := conn.stream(ctx, x.method, request, event, next)
	ended := errors.Is(err, io.EOF)
	c.processes.leave(conn, x.method, err == nil || ended)
	switch {
	case ended && c.stopped.Load():
		// The SDK then drops the rest of the answers, and ends the call as if it were done.
		x.inDoubt = true
		x.fail("Provider call cancelled", "was asked to stop before it had given its last answer.")
	case err != nil && !ended:
		x.inDoubt = true
		x.unanswered(ctx, conn.explain(ctx, err))
	}
}

// stream gives io.EOF if the answers end while next wants more.
func (c *connection) stream(ctx context.Context, m method, request, event proto.Message, next func() bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.grpc.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, m.path(c.protocol))
	if err != nil {
		return err
	}
	// With io.EOF the server has ended the call, and RecvMsg says why.
	if err := stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for {
		if err := stream.RecvMsg(event); err != nil || !next() {
			return err
		}
	}
}
