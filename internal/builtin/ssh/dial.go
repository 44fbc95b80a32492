// Package ssh copies files to a machine and runs scripts on it, over SSH.
package ssh

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// Route is the way to a machine.
type Route struct {
	Target Host
	// Bastion and Proxy are nil unless the way leads through them, the proxy first.
	Bastion *Host
	Proxy   *url.URL
	Agent   Agent
	// Windows says that the target's shell is cmd.
	Windows bool
}

// attemptLimit ends one attempt at a machine that takes connections and does not yet answer them.
const attemptLimit = 30 * time.Second

// Dial tries until it has logged in or the timeout has passed. The connection is cut when the context ends.
func Dial(ctx context.Context, route Route, timeout time.Duration) (*Client, error) {
	keys, closeAgent, err := route.Agent.open(ctx)
	if err != nil {
		return nil, err
	}
	hops, err := route.hops(keys)
	var conn net.Conn
	var target *ssh.Client
	if err == nil {
		conn, target, err = keepTrying(ctx, route.Proxy, hops, timeout)
	}
	if err != nil {
		closeAgent()
		return nil, err
	}
	client := &Client{ssh: target, windows: route.Windows}
	client.forwardAgent = keys != nil && agent.ForwardToAgent(target, keys) == nil
	client.supervise(ctx, func() {
		conn.Close()
		closeAgent()
	})
	return client, nil
}

// hop is one login on the way.
type hop struct {
	address string
	config  *ssh.ClientConfig
}

func (r Route) hops(keys agent.Agent) ([]hop, error) {
	hosts := []Host{r.Target}
	if r.Bastion != nil {
		hosts = []Host{*r.Bastion, r.Target}
	}
	var hops []hop
	for _, host := range hosts {
		config, err := host.config(func() []ssh.Signer { return r.Agent.signers(keys) })
		if err != nil {
			return nil, fmt.Errorf("for %s: %w", host.Address, err)
		}
		hops = append(hops, hop{host.Address, config})
	}
	return hops, nil
}

// keepTrying also tries again after a refused login: a booting machine may not have its keys yet.
func keepTrying(ctx context.Context, proxy *url.URL, hops []hop, timeout time.Duration) (net.Conn, *ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var last error
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		conn, target, err := attempt(ctx, proxy, hops)
		if err == nil {
			return conn, target, nil
		}
		if ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return nil, nil, fmt.Errorf("no connection within %s; the last attempt: %w", timeout, cmp.Or(last, err))
		case <-time.After(pause):
		}
	}
}

// attempt gives the target's client, and the one network connection that carries all the hops.
func attempt(ctx context.Context, proxy *url.URL, hops []hop) (net.Conn, *ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptLimit)
	defer cancel()
	first, err := dialThrough(ctx, proxy, hops[0].address)
	if err != nil {
		return nil, nil, err
	}
	spare := context.AfterFunc(ctx, func() { first.Close() })
	client, err := login(first, hops[0])
	if err == nil && len(hops) > 1 {
		var tunnel net.Conn
		tunnel, err = client.DialContext(ctx, "tcp", hops[1].address)
		if err == nil {
			client, err = login(tunnel, hops[1])
		}
	}
	if !spare() {
		err = fmt.Errorf("%s did not answer in time", hops[len(hops)-1].address)
	}
	if err != nil {
		first.Close()
		return nil, nil, err
	}
	return first, client, nil
}

func login(conn net.Conn, to hop) (*ssh.Client, error) {
	secured, channels, requests, err := ssh.NewClientConn(conn, to.address, to.config)
	if err != nil {
		return nil, fmt.Errorf("%s@%s: %w", to.config.User, to.address, err)
	}
	return ssh.NewClient(secured, channels, requests), nil
}
