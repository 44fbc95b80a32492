package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/AzureAD/microsoft-authentication-library-for-go/apps/managedidentity"

	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/login"
)

// managedIdentity gets the tokens of the machine's own identity, or of the one with the client ID.
// The SDK finds the service on a virtual machine, App Service, Cloud Shell and Arc, but cannot be given its address.
func managedIdentity(endpoint, clientID string) tokenFunc {
	if endpoint != "" {
		return identityAt(endpoint, clientID)
	}
	id := managedidentity.SystemAssigned()
	if clientID != "" {
		id = managedidentity.UserAssignedClientID(clientID)
	}
	return func(ctx context.Context, resource string) (Token, error) {
		service, err := managedidentity.New(id, managedidentity.WithHTTPClient(login.MetadataClient()), managedidentity.WithRetryPolicyDisabled())
		if err != nil {
			return Token{}, err
		}
		result, err := service.AcquireToken(ctx, resource)
		return Token{result.AccessToken, result.ExpiresOn}, err
	}
}

func identityAt(endpoint, clientID string) tokenFunc {
	return func(ctx context.Context, resource string) (Token, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint, nil)
		if err != nil {
			return Token{}, fmt.Errorf("msi_endpoint: %w", httpclient.WithoutURL(err))
		}
		addDefaults(request.URL, map[string]string{"api-version": "2018-02-01", "resource": resource, "client_id": clientID})
		request.Header.Set("Metadata", "true")
		answer, err := login.Ask[struct {
			AccessToken string      `json:"access_token"`
			ExpiresOn   json.Number `json:"expires_on"`
		}](login.MetadataClient(), request)
		return Token{answer.AccessToken, expiry(answer.ExpiresOn)}, err
	}
}

// expiry reads seconds since 1970. Without them it gives the five minutes that every issuer leaves a token.
func expiry(seconds json.Number) time.Time {
	if count, err := seconds.Int64(); err == nil {
		return time.Unix(count, 0)
	}
	return time.Now().Add(5 * time.Minute)
}
