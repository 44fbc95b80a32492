package servers

import (
	"context"
	"net"
	"sync"
)

// Link forwards connections to a server, until it is cut.
type Link struct {
	// Address is the host and port to connect to in the server's place.
	Address  string
	listener net.Listener
	copiers  sync.WaitGroup

	mu   sync.Mutex
	cut  bool
	open []net.Conn
	wire *Wire
}

// StartLink forwards to the server at an address.
func StartLink(ctx context.Context, target string) (*Link, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &Link{Address: listener.Addr().String(), listener: listener, wire: &Wire{}}
	l.copiers.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			l.forward(context.WithoutCancel(ctx), client, target)
		}
	})
	return l, nil
}

func (l *Link) forward(ctx context.Context, client net.Conn, target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		_ = client.Close()
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}
	l.open = append(l.open, client, server)
	c := &conversation{wire: l.wire, client: client, server: server}
	l.copiers.Go(c.ask)
	l.copiers.Go(c.answer)
}

// Use has later connections go over a wire, which links may share.
func (l *Link) Use(wire *Wire) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wire = wire
}

// Cut ends every connection, and each new one until Mend.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.open {
		_ = conn.Close()
	}
	l.cut, l.open = true, nil
}

// Mend lets connections through again.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
}

// Stop ends the link.
func (l *Link) Stop() {
	_ = l.listener.Close()
	l.Cut()
	l.copiers.Wait()
}
