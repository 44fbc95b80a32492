package servers

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
)

// ConsulToken may do everything in the Consul that StartConsul starts. A request with no token may do nothing.
const ConsulToken = "test-consul-token"

// Consul is an agent in development mode, with ACLs.
type Consul struct{ *process }

// StartConsul starts the server of the package "consul".
func StartConsul(ctx context.Context, pkg string) (*Consul, error) {
	port := freePort(ctx, 1, 2)
	base, err := newProcess(port)
	if err != nil {
		return nil, err
	}
	c := &Consul{base}
	cmd := command(filepath.Join(pkg, "bin", "consul"), "agent", "-dev", "-bind=127.0.0.1", "-node=test", "-log-level=warn",
		"-hcl", "disable_update_check = true", "-hcl", "connect { enabled = false }",
		"-hcl", fmt.Sprintf("ports { http = %d server = %d serf_lan = %d serf_wan = -1 dns = -1 grpc = -1 }", port, port+1, port+2),
		"-hcl", fmt.Sprintf(`acl { enabled = true default_policy = "deny" tokens { master = %[1]q agent = %[1]q } }`, ConsulToken))
	cmd.Env = []string{"HOME=" + base.dir}
	err = c.start(ctx, cmd, func(ctx context.Context) error {
		// It takes a session only some time after it answers.
		_, err := CallConsul(ctx, c.Address, http.MethodPut, "session/create", `{"TTL": "10s"}`)
		return err
	})
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// CallConsul makes a request with ConsulToken to a path below /v1/, and gives the answer.
func CallConsul(ctx context.Context, address, method, path, body string) ([]byte, error) {
	return call(ctx, http.DefaultClient, method, "http://"+address+"/v1/"+path, ConsulToken, body)
}

func call(ctx context.Context, client *http.Client, method, url, token, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, answer)
	}
	return answer, err
}
