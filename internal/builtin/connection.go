package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/builtin/ssh"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/tfproto"
)

// ConnectionSchema is that of a connection block. Even host is optional, since a provisioner's
// block and its resource's are merged.
func ConnectionSchema() *tfproto.Block {
	members := attributes{}
	add := func(t cty.Type, names ...string) {
		for _, name := range names {
			members[name] = optional(t)
		}
	}
	add(cty.String, "type", "timeout", "script_path", "target_platform", "agent_identity", "cacert",
		"host", "user", "password", "private_key", "certificate", "host_key",
		"bastion_host", "bastion_user", "bastion_password", "bastion_private_key", "bastion_certificate", "bastion_host_key",
		"proxy_scheme", "proxy_host", "proxy_user_name", "proxy_user_password")
	add(cty.Number, "port", "bastion_port", "proxy_port")
	add(cty.Bool, "agent", "https", "insecure", "use_ntlm")
	return &tfproto.Block{Attributes: members}
}

func validateConnection(connection cty.Value) hcl.Diagnostics {
	var diags hcl.Diagnostics
	if text(connection, "type") == "winrm" {
		return diag.Unsupported(invalid("type", "WinRM is not supported",
			`tfhost runs provisioners over SSH only, not winrm. For Windows, set target_platform = "windows" on an SSH connection.`))
	}
	if host := connection.GetAttr("host"); host.IsKnown() && text(connection, "host") == "" {
		diags = invalid("host", "Missing host", "The connection needs a host.")
	}
	oneOf := func(name string, allowed ...string) {
		if value := text(connection, name); value != "" && !slices.Contains(allowed, value) {
			diags = append(diags,
				invalid(name, "Invalid connection argument", "The connection's %s must be one of: %s.", name, strings.Join(allowed, ", "))...)
		}
	}
	oneOf("type", "ssh")
	oneOf("target_platform", "unix", "windows")
	oneOf("proxy_scheme", "http", "https", "socks5")
	return diags
}

// port gives nothing for a port that is null or zero.
func port(connection cty.Value, name string) string {
	if value := connection.GetAttr(name); !value.IsNull() && value.AsBigFloat().Sign() != 0 {
		return value.AsBigFloat().Text('f', -1)
	}
	return ""
}

// connect opens the job's connection, trying again until its timeout, since a new machine takes time to boot.
func connect(ctx context.Context, job Job) (*ssh.Client, error) {
	c := job.Connection
	route := ssh.Route{Target: host(c, ""), Windows: text(c, "target_platform") == "windows"}
	job.Output(fmt.Sprintf("Connecting over SSH to %s as %s...", route.Target.Address, route.Target.User))
	if text(c, "bastion_host") != "" {
		route.Bastion = new(host(c, "bastion_"))
		job.Output(fmt.Sprintf("  through the bastion %s as %s", route.Bastion.Address, route.Bastion.User))
	}
	if proxy := text(c, "proxy_host"); proxy != "" {
		route.Proxy = &url.URL{
			Scheme: cmp.Or(text(c, "proxy_scheme"), "http"), Host: net.JoinHostPort(strings.Trim(proxy, "[]"), port(c, "proxy_port")),
		}
		if user := text(c, "proxy_user_name"); user != "" {
			route.Proxy.User = url.UserPassword(user, text(c, "proxy_user_password"))
		}
	}
	if err := chooseAgent(&route, job); err != nil {
		return nil, err
	}
	timeout, err := time.ParseDuration(cmp.Or(text(c, "timeout"), "5m"))
	if err != nil {
		job.Output(`The timeout is not a duration such as "30s", so it is five minutes.`)
		timeout = 5 * time.Minute
	}
	client, err := ssh.Dial(ctx, route, timeout)
	if err == nil {
		job.Output("Connected.")
	}
	return client, err
}

// host reads the target's arguments or, with a prefix, the bastion's, which default to the target's.
func host(c cty.Value, prefix string) ssh.Host {
	inherited := func(name string) string { return cmp.Or(text(c, prefix+name), text(c, name)) }
	h := ssh.Host{
		Address:    net.JoinHostPort(strings.Trim(text(c, prefix+"host"), "[]"), cmp.Or(port(c, prefix+"port"), port(c, "port"), "22")),
		User:       cmp.Or(inherited("user"), "root"),
		Password:   inherited("password"),
		PrivateKey: inherited("private_key"),
		HostKey:    text(c, prefix+"host_key"),
	}
	// A certificate is of no use with another key than its own.
	h.Certificate = text(c, prefix+"certificate")
	if text(c, prefix+"private_key") == "" {
		h.Certificate = inherited("certificate")
	}
	return h
}

// chooseAgent uses the agent if the connection says so, or says nothing and there is one.
func chooseAgent(route *ssh.Route, job Job) error {
	wanted, socket := job.Connection.GetAttr("agent"), job.Env.Get("SSH_AUTH_SOCK")
	switch {
	case wanted.RawEquals(cty.False), wanted.IsNull() && runtime.GOOS == "windows":
		return nil
	case socket == "" && !wanted.IsNull():
		return errors.New("the connection asks for the SSH agent, but SSH_AUTH_SOCK is not set")
	}
	route.Agent = ssh.Agent{Socket: socket, Optional: wanted.IsNull(), Identity: text(job.Connection, "agent_identity")}
	if route.Agent.Identity != "" {
		// The identity may be a comment and no file at all.
		route.Agent.IdentityKey, _ = os.ReadFile(strings.TrimSuffix(job.path(route.Agent.Identity), ".pub") + ".pub")
	}
	return nil
}
