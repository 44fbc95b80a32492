package azurerm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tfhost/tfhost/internal/login"
	"github.com/tfhost/tfhost/internal/login/azure"
)

// manager asks Resource Manager about one storage account.
type manager struct {
	client         *http.Client
	address, token string
}

func newManager(ctx context.Context, client *http.Client, cloud azure.Cloud, a account, group string) (manager, error) {
	subscription, err := a.login.Subscription(ctx)
	if err != nil {
		return manager{}, err
	}
	token, err := a.login.Token(ctx, cloud.ResourceManager)
	address := fmt.Sprintf("%s/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Storage/storageAccounts/%s",
		cloud.ResourceManager, url.PathEscape(subscription), url.PathEscape(group), a.name)
	return manager{client, address, token.Value}, err
}

func ask[T any](ctx context.Context, m manager, method, action string) (answer T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, m.address+action+"?api-version=2023-01-01", nil)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Authorization", "Bearer "+m.token)
	return login.Ask[T](m.client, request)
}

func (m manager) endpoint(ctx context.Context) (string, error) {
	answer, err := ask[struct {
		Properties struct{ PrimaryEndpoints struct{ Blob string } }
	}](ctx, m, http.MethodGet, "")
	if err != nil {
		return "", fmt.Errorf("cannot look up the storage account: %w", err)
	}
	if answer.Properties.PrimaryEndpoints.Blob == "" {
		return "", errors.New("the storage account has no endpoint for blobs")
	}
	return answer.Properties.PrimaryEndpoints.Blob, nil
}

func (m manager) key(ctx context.Context) (string, error) {
	answer, err := ask[struct {
		Keys []struct{ Value, Permissions string }
	}](ctx, m, http.MethodPost, "/listKeys")
	if err != nil {
		return "", fmt.Errorf("cannot fetch the storage account's key, which use_azuread_auth does without: %w", err)
	}
	for _, key := range answer.Keys {
		if strings.EqualFold(key.Permissions, "full") && key.Value != "" {
			return key.Value, nil
		}
	}
	return "", errors.New("the storage account has no key that may write")
}
