package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/login"
)

const exchangeAudience = "api://AzureADTokenExchange"

// oidc gives the source of the token that another issuer has signed, or no way if the arguments have none.
// Such a token is short-lived, so each login fetches it, or reads its file, again.
func oidc(v backend.Values, client *http.Client) (way string, assertion func(context.Context) (string, error)) {
	inAKS := flag(v, "use_aks_workload_identity")
	system := pipeline{
		client:  client,
		address: v.Text("oidc_request_url", "ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"),
		token:   v.Text("oidc_request_token", "ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"),
		connection: v.Text("ado_pipeline_service_connection_id",
			"ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"),
	}
	switch file := v.Getenv("AZURE_FEDERATED_TOKEN_FILE"); {
	case !inAKS && !flag(v, "use_oidc"):
		return "", nil
	case inAKS && file != "":
		return "the AKS workload identity", func(context.Context) (string, error) { return login.ReadText(v.Path(file)) }
	case text(v, "oidc_token") != "" || text(v, "oidc_token_file_path") != "":
		return "the OIDC token", func(context.Context) (string, error) { return textOrFile(v, "oidc_token") }
	case system.address == "" || system.token == "":
		return "", nil
	case system.connection != "":
		return "OIDC from Azure DevOps", system.assertion
	default:
		return "OIDC from GitHub Actions", system.assertion
	}
}

// pipeline is a CI system that issues tokens: Azure DevOps if there is a service connection, and else GitHub Actions.
type pipeline struct {
	client                     *http.Client
	address, token, connection string
}

func (p pipeline) assertion(ctx context.Context) (string, error) {
	method, defaults := http.MethodGet, map[string]string{"audience": exchangeAudience}
	if p.connection != "" {
		method, defaults["api-version"], defaults["serviceConnectionId"] = http.MethodPost, "7.1", p.connection
	}
	request, err := http.NewRequestWithContext(ctx, method, p.address, nil)
	if err != nil {
		return "", fmt.Errorf("oidc_request_url: %w", httpclient.WithoutURL(err))
	}
	addDefaults(request.URL, defaults)
	request.Header.Set("Authorization", "Bearer "+p.token)
	request.Header.Set("Content-Type", "application/json")
	answer, err := login.Ask[struct{ Value, OIDCToken string }](p.client, request)
	token := cmp.Or(answer.Value, answer.OIDCToken)
	if err == nil && token == "" {
		err = errors.New("the answer of oidc_request_url has no token")
	}
	return token, err
}

// addDefaults adds the parameters that an address lacks, and that are not empty.
func addDefaults(address *url.URL, defaults map[string]string) {
	query := address.Query()
	for name, value := range defaults {
		if value != "" && !query.Has(name) {
			query.Set(name, value)
		}
	}
	address.RawQuery = query.Encode()
}
