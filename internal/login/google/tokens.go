package google

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/tfhost/tfhost/internal/login"
)

const (
	metadataHost = "169.254.169.254"
	accounts     = "projects/-/serviceAccounts/"
)

type tokenFunc func() (*oauth2.Token, error)

func (f tokenFunc) Token() (*oauth2.Token, error) { return f() }

// machineAccount asks the metadata server, as Compute Engine, GKE, Cloud Run and Cloud Build have one.
// The SDK's way to it would take the address from the process's environment.
func (l Login) machineAccount(ctx context.Context) tokenFunc {
	address := "http://" + cmp.Or(l.Env.Get("GCE_METADATA_HOST"), metadataHost) + "/computeMetadata/v1/instance/service-accounts/default/token"
	return func() (*oauth2.Token, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Metadata-Flavor", "Google")
		token, err := login.Ask[oauth2.Token](login.MetadataClient(), request)
		if err != nil {
			return nil, fmt.Errorf("there are no credentials, and this machine has no service account (%w). "+
				"Run \"gcloud auth application-default login\", or set GOOGLE_APPLICATION_CREDENTIALS", err)
		}
		token.Expiry = time.Now().Add(time.Duration(token.ExpiresIn) * time.Second)
		return &token, nil
	}
}

// impersonation asks, as the client's identity, for a token of the account to impersonate.
func (l Login) impersonation(ctx context.Context, client *http.Client) tokenFunc {
	address := "https://iamcredentials." + l.Domain() + "/v1/" + accounts + url.PathEscape(l.Impersonate) + ":generateAccessToken"
	question := struct {
		Scope     []string `json:"scope"`
		Delegates []string `json:"delegates,omitempty"`
	}{Scope: []string{scope}}
	for _, delegate := range l.Delegates {
		question.Delegates = append(question.Delegates, accounts+delegate)
	}
	return func() (*oauth2.Token, error) {
		body, err := json.Marshal(question)
		if err != nil {
			return nil, err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		answer, err := login.Ask[struct {
			AccessToken string
			ExpireTime  time.Time
		}](client, request)
		if err != nil {
			return nil, fmt.Errorf("impersonate %s: %w", l.Impersonate, err)
		}
		return &oauth2.Token{AccessToken: answer.AccessToken, Expiry: answer.ExpireTime}, nil
	}
}
