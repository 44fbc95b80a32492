package httpclient

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"github.com/bgentry/go-netrc/netrc"
)

// WithLogin adds the user and password that the user's netrc file has for an address without any.
func (c *Client) WithLogin(address url.URL) (*url.URL, error) {
	name := ".netrc"
	if runtime.GOOS == "windows" {
		name = "_netrc"
	}
	if c.env.Get("NETRC") == "" && c.env.Home() == "" {
		return &address, nil
	}
	name = cmp.Or(c.env.Get("NETRC"), filepath.Join(c.env.Home(), name))
	data, err := os.ReadFile(name)
	if address.User != nil || err != nil {
		return &address, nil
	}
	logins, err := netrc.Parse(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid netrc file", name)
	}
	machine := logins.FindMachine(address.Host)
	if machine == nil {
		machine = logins.FindMachine(address.Hostname())
	}
	if machine != nil {
		address.User = url.UserPassword(machine.Login, machine.Password)
	}
	return &address, nil
}
