package azurerm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/login/azure"
)

const (
	storageResource = "https://storage.azure.com"
	// apiVersion is the one that Terraform asks for. The SDK's own can be too new for a region, a private cloud or an emulator.
	apiVersion = "2023-11-03"
)

// account is where a storage account's blobs are, and what lets one in: the first that is set of a key, a SAS token and a login.
type account struct {
	name, endpoint string
	key, sasToken  string
	login          *azure.Login
}

func connect(ctx context.Context, v backend.Values, client *http.Client) (*blobs, error) {
	timeout, err := v.Count("timeout_seconds", 0, "ARM_TIMEOUT_SECONDS")
	if err != nil {
		return nil, err
	}
	a, err := findAccount(ctx, v, client)
	if err != nil {
		return nil, err
	}
	b := &blobs{name: v.Text("container_name")}
	b.address = strings.TrimSuffix(a.endpoint, "/") + "/" + url.PathEscape(b.name)
	b.container, err = a.open(b.address, &container.ClientOptions{ClientOptions: policy.ClientOptions{
		// The client retries by itself.
		Transport: client, Retry: policy.RetryOptions{MaxRetries: -1, TryTimeout: time.Duration(timeout) * time.Second},
		PerCallPolicies: []policy.Policy{fixedVersion{}},
	}})
	return b, err
}

func findAccount(ctx context.Context, v backend.Values, client *http.Client) (account, error) {
	a := account{
		name: v.Text("storage_account_name"), key: strings.TrimSpace(v.Text("access_key", "ARM_ACCESS_KEY")),
		sasToken: strings.TrimPrefix(strings.TrimSpace(v.Text("sas_token", "ARM_SAS_TOKEN")), "?"),
	}
	hasSecret, group := a.key != "" || a.sasToken != "", v.Text("resource_group_name")
	needsKey := !hasSecret && !v.Flag("use_azuread_auth", "ARM_USE_AZUREAD")
	needsEndpoint := v.Flag("lookup_blob_endpoint", "ARM_USE_DNS_ZONE_ENDPOINT")
	switch {
	case strings.Trim(a.name, "abcdefghijklmnopqrstuvwxyz0123456789") != "":
		return a, fmt.Errorf("storage_account_name is %q, and may have only small letters and digits", a.name)
	case needsKey && group == "":
		return a, errors.New("one of access_key, sas_token, use_azuread_auth and resource_group_name must be set")
	case needsEndpoint && group == "":
		return a, errors.New("lookup_blob_endpoint needs resource_group_name")
	}
	cloud, err := azure.FindCloud(ctx, v, client)
	if err != nil {
		return a, err
	}
	a.endpoint = "https://" + a.name + ".blob." + cloud.StorageSuffix
	if hasSecret && !needsEndpoint {
		return a, nil
	}
	a.login, err = azure.New(v, cloud, client)
	if err != nil || !needsKey && !needsEndpoint {
		return a, err
	}
	m, err := newManager(ctx, client, cloud, a, group)
	if err != nil {
		return a, err
	}
	a.endpoint, err = m.endpoint(ctx)
	if err == nil && needsKey {
		a.key, err = m.key(ctx)
	}
	return a, err
}

func (a account) open(address string, options *container.ClientOptions) (*container.Client, error) {
	switch {
	case a.key != "":
		credential, err := container.NewSharedKeyCredential(a.name, a.key)
		if err != nil {
			return nil, errors.New("access_key is not base64")
		}
		return container.NewClientWithSharedKeyCredential(address, credential, options)
	case a.sasToken != "":
		// The SDK would quote the token in its errors.
		query, err := url.ParseQuery(a.sasToken)
		if err != nil || !query.Has("sig") {
			return nil, errors.New("sas_token is not the query of a shared access signature, such as sv=...&sig=VALUE")
		}
		return container.NewClientWithNoCredential(address+"?"+query.Encode(), options)
	}
	return container.NewClient(address, storageLogin{a.login}, options)
}

// storageLogin gives the SDK its tokens, which it keeps and renews.
type storageLogin struct{ login *azure.Login }

func (s storageLogin) GetToken(ctx context.Context, _ policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := s.login.Token(ctx, storageResource)
	return azcore.AccessToken{Token: token.Value, ExpiresOn: token.Expires}, err
}

type fixedVersion struct{}

func (fixedVersion) Do(request *policy.Request) (*http.Response, error) {
	// The SDK spells the name in small letters, and Header.Set would add a second.
	request.Raw().Header["x-ms-version"] = []string{apiVersion}
	return request.Next()
}
