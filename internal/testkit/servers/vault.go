package servers

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
)

// Vault is a server in its development mode. It takes KeyToken, and its transit engine has the keys KeyName and OtherKeyName.
type Vault struct{ *process }

// StartVault starts the server of the package "vault".
func StartVault(ctx context.Context, pkg string) (*Vault, error) {
	// The next port is its cluster's.
	base, err := newProcess(freePort(ctx, 1))
	if err != nil {
		return nil, err
	}
	v := &Vault{base}
	cmd := command(filepath.Join(pkg, "bin", "vault"), "server", "-dev", "-dev-no-store-token",
		"-dev-root-token-id="+KeyToken, "-dev-listen-address="+v.Address)
	cmd.Env = []string{"HOME=" + v.dir}
	err = v.start(ctx, cmd, func(ctx context.Context) error { return v.post(ctx, "sys/mounts/transit", `{"type": "transit"}`) })
	for _, name := range []string{KeyName, OtherKeyName} {
		if err == nil {
			err = v.post(ctx, "transit/keys/"+name, "{}")
		}
	}
	if err != nil {
		v.Stop()
		return nil, err
	}
	return v, nil
}

func (v *Vault) post(ctx context.Context, path, body string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+v.Address+"/v1/"+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("X-Vault-Token", KeyToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", path, response.Status)
	}
	return nil
}
