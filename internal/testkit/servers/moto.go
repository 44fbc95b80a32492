package servers

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
)

// Moto stands in for most of AWS's services.
type Moto struct {
	*process
	// Env sends every client of AWS to it.
	Env []string
}

// StartMoto starts the server of the package "moto".
func StartMoto(ctx context.Context, pkg string) (*Moto, error) {
	port := freePort(ctx, 1)
	base, err := newProcess(port)
	if err != nil {
		return nil, err
	}
	m := &Moto{base, []string{
		"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ENDPOINT_URL=http://" + base.Address,
		// S3 Control puts the account before the endpoint's host, a name that only a proxy need not resolve.
		"HTTP_PROXY=http://" + base.Address,
		// Nothing listens here, so a client that ignores the endpoint fails.
		fmt.Sprint("HTTPS_PROXY=http://127.0.0.1:", port+1),
	}}
	cmd := command(filepath.Join(pkg, "bin", "moto_server"), "--host", "127.0.0.1", "--port", fmt.Sprint(port))
	cmd.Env = []string{"HOME=" + base.dir, "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "AWS_EC2_METADATA_DISABLED=true"}
	err = m.start(ctx, cmd, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", base.Address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		m.Stop()
		return nil, err
	}
	return m, nil
}
