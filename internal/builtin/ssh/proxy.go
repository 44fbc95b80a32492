package ssh

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	netproxy "golang.org/x/net/proxy"
)

// dialThrough connects directly if there is no proxy.
func dialThrough(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	var dialer netproxy.ContextDialer = new(net.Dialer)
	switch {
	case proxy == nil:
		return dialer.DialContext(ctx, "tcp", address)
	case proxy.Scheme == "socks5":
		socks, err := netproxy.FromURL(proxy, netproxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.(netproxy.ContextDialer).DialContext(ctx, "tcp", address)
	case proxy.Scheme == "https":
		dialer = new(tls.Dialer)
	}
	conn, err := dialer.DialContext(ctx, "tcp", proxy.Host)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	tunnel, err := openTunnel(conn, proxy.User, address)
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("proxy %s: %w", proxy.Host, err)
	}
	return tunnel, nil
}

func openTunnel(conn net.Conn, user *url.Userinfo, address string) (net.Conn, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, ok := user.Password(); ok {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", response.Status)
	}
	return bufferedConn{conn, reader}, nil
}

// bufferedConn keeps the server's greeting, which may have come with the proxy's answer.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }
