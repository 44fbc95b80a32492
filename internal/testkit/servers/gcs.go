package servers

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
)

// GCS is a fake-gcs-server with the bucket Bucket. It takes any token, and ignores keys and the conditions of a delete.
type GCS struct{ *process }

// StartGCS starts the server of the package "fake-gcs-server".
func StartGCS(ctx context.Context, pkg string) (*GCS, error) {
	port := freePort(ctx)
	base, err := newProcess(port)
	if err != nil {
		return nil, err
	}
	g := &GCS{base}
	// With no port in the public host, it also answers at a link's.
	cmd := command(filepath.Join(pkg, "bin", "fake-gcs-server"), strings.Fields(fmt.Sprintf(
		"-scheme=http -host=127.0.0.1 -port=%d -public-host=127.0.0.1 -backend=memory -data=data -log-level=error", port))...)
	cmd.Env = []string{"HOME=" + base.dir, "GCE_METADATA_HOST=127.0.0.1:1"}
	err = os.MkdirAll(filepath.Join(base.dir, "data", Bucket), 0o700)
	if err == nil {
		err = g.start(ctx, cmd, func(ctx context.Context) error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", g.Address)
			if err != nil {
				return err
			}
			return conn.Close()
		})
	}
	if err != nil {
		g.Stop()
		return nil, err
	}
	return g, nil
}
