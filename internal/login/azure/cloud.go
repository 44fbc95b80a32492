package azure

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/login"
)

// Cloud has the addresses of one of Azure's clouds. Its URLs do not end in a slash.
type Cloud struct {
	Authority, ResourceManager string
	// The suffixes are those of ACCOUNT.blob.SUFFIX and VAULT.SUFFIX.
	StorageSuffix, VaultSuffix string
}

// FindCloud gives the cloud that metadata_host describes, or else the one that environment names.
func FindCloud(ctx context.Context, v backend.Values, client *http.Client) (Cloud, error) {
	if host := v.Text("metadata_host", "ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"); host != "" {
		cloud, err := describedCloud(ctx, host, client)
		if err != nil {
			return Cloud{}, fmt.Errorf("metadata_host: %w", err)
		}
		return cloud, nil
	}
	switch name := cmp.Or(v.Text("environment", "ARM_ENVIRONMENT"), "public"); strings.ToLower(name) {
	case "public", "global", "canary":
		return Cloud{"https://login.microsoftonline.com", "https://management.azure.com", "core.windows.net", "vault.azure.net"}, nil
	case "usgovernment", "usgovernmentl4", "usgovernmentl5", "dod":
		return Cloud{
			"https://login.microsoftonline.us", "https://management.usgovcloudapi.net", "core.usgovcloudapi.net", "vault.usgovcloudapi.net",
		}, nil
	case "china":
		return Cloud{"https://login.chinacloudapi.cn", "https://management.chinacloudapi.cn", "core.chinacloudapi.cn", "vault.azure.cn"}, nil
	default:
		return Cloud{}, fmt.Errorf("environment is %q, and must be public, usgovernment or china. For another cloud, set metadata_host", name)
	}
}

func describedCloud(ctx context.Context, host string, client *http.Client) (Cloud, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/metadata/endpoints?api-version=2022-09-01", nil)
	if err != nil {
		return Cloud{}, err
	}
	document, err := login.Ask[struct {
		Authentication  struct{ LoginEndpoint string }
		ResourceManager string
		Suffixes        struct{ Storage, KeyVaultDNS string }
	}](client, request)
	if err != nil {
		return Cloud{}, err
	}
	if document.Authentication.LoginEndpoint == "" || document.Suffixes.Storage == "" {
		return Cloud{}, fmt.Errorf("%s names no login endpoint, or no suffix for storage", host)
	}
	return Cloud{
		Authority:       strings.TrimSuffix(document.Authentication.LoginEndpoint, "/"),
		ResourceManager: strings.TrimSuffix(cmp.Or(document.ResourceManager, "https://"+host), "/"),
		StorageSuffix:   document.Suffixes.Storage, VaultSuffix: document.Suffixes.KeyVaultDNS,
	}, nil
}
