// Package azure logs in to Microsoft Entra ID, in the ways that Terraform's "azurerm" backend does.
package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/AzureAD/microsoft-authentication-library-for-go/apps/confidential"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/login"
)

// Arguments are those that FindCloud and New read. The values that they are given must have all of them.
func Arguments() []backend.ArgumentGroup {
	return []backend.ArgumentGroup{
		backend.Of(cty.String, "environment", "metadata_host", "subscription_id", "tenant_id", "client_id", "client_id_file_path",
			"client_secret", "client_secret_file_path", "client_certificate", "client_certificate_path", "client_certificate_password",
			"oidc_token", "oidc_token_file_path", "oidc_request_url", "oidc_request_token", "ado_pipeline_service_connection_id",
			"msi_endpoint"),
		backend.Of(cty.Bool, "use_oidc", "use_aks_workload_identity", "use_msi", "use_cli"),
	}
}

// Token is for the header "Authorization: Bearer".
type Token struct {
	Value   string
	Expires time.Time
}

type tokenFunc func(ctx context.Context, resource string) (Token, error)

// Login is one way to get tokens. It is safe for concurrent use.
type Login struct {
	// way completes "log in with".
	way          string
	token        tokenFunc
	subscription string
	// cli is set if the way is the Azure CLI.
	cli *cli
}

// New takes the first way for which the arguments have all that it needs: a certificate, a secret, OIDC,
// a managed identity, the Azure CLI. It reads files, and contacts nothing. The client is from login.NewClient.
func New(v backend.Values, cloud Cloud, client *http.Client) (*Login, error) {
	tenant, clientID, err := principal(v)
	if err != nil {
		return nil, err
	}
	l := &Login{subscription: text(v, "subscription_id")}
	if tenant != "" && clientID != "" {
		var credential confidential.Credential
		l.way, credential, err = applicationCredential(v, client)
		if err != nil {
			return nil, err
		}
		if l.way != "" {
			l.token, err = application(cloud.Authority+"/"+tenant, clientID, credential, client)
			return l, err
		}
	}
	switch {
	case flag(v, "use_msi"):
		l.way, l.token = "the managed identity", managedIdentity(text(v, "msi_endpoint"), clientID)
	case flag(v, "use_cli") || !v.Has("use_cli") && v.Getenv("ARM_USE_CLI") == "":
		l.cli = &cli{env: v.Env, tenant: tenant}
		l.way, l.token = "the Azure CLI, which is used as no other login is set in full", l.cli.token
	default:
		return nil, errors.New("use_cli is off, and no other login to Azure is set in full. " +
			"Set use_msi, or tenant_id and client_id with a client secret, a client certificate or use_oidc")
	}
	return l, nil
}

// Token gives one for a resource, such as "https://storage.azure.com". The caller keeps it until it expires.
func (l *Login) Token(ctx context.Context, resource string) (Token, error) {
	token, err := l.token(ctx, resource)
	if err == nil && token.Value == "" {
		err = errors.New("the answer has no token")
	}
	if err != nil {
		return Token{}, fmt.Errorf("cannot log in to Azure with %s: %w", l.way, err)
	}
	return token, nil
}

// Subscription is subscription_id or, with the Azure CLI, its current one.
func (l *Login) Subscription(ctx context.Context) (string, error) {
	switch {
	case l.subscription != "":
		return l.subscription, nil
	case l.cli == nil:
		return "", errors.New("subscription_id is not set, and neither is ARM_SUBSCRIPTION_ID")
	}
	current, err := l.cli.account(ctx)
	if err != nil {
		return "", fmt.Errorf("subscription_id is not set, and the Azure CLI names none: %w", err)
	}
	return current.ID, nil
}

// text and flag give an argument whose variable is ARM_ and its name.
func text(v backend.Values, name string) string { return v.Text(name, "ARM_"+strings.ToUpper(name)) }
func flag(v backend.Values, name string) bool   { return v.Flag(name, "ARM_"+strings.ToUpper(name)) }

// textOrFile gives an argument, or the text of the file that NAME_file_path names. With both, they must agree.
func textOrFile(v backend.Values, name string) (string, error) {
	given, path := strings.TrimSpace(text(v, name)), text(v, name+"_file_path")
	if path == "" {
		return given, nil
	}
	read, err := login.ReadText(v.Path(path))
	if err != nil {
		return "", fmt.Errorf("%s_file_path: %w", name, err)
	}
	return agree(name, given, name+"_file_path", read)
}

func agree(name, value, otherName, other string) (string, error) {
	if value != "" && other != "" && value != other {
		return "", fmt.Errorf("%s and %s differ. Remove one of them", name, otherName)
	}
	return cmp.Or(value, other), nil
}

// principal names the tenant and the application. Either may be empty.
func principal(v backend.Values) (tenant, clientID string, err error) {
	tenant = strings.TrimSpace(text(v, "tenant_id"))
	clientID, err = textOrFile(v, "client_id")
	if err == nil && flag(v, "use_aks_workload_identity") {
		var tenantErr error
		tenant, tenantErr = agree("tenant_id", tenant, "AZURE_TENANT_ID", v.Getenv("AZURE_TENANT_ID"))
		clientID, err = agree("client_id", clientID, "AZURE_CLIENT_ID", v.Getenv("AZURE_CLIENT_ID"))
		err = cmp.Or(err, tenantErr)
	}
	// The tenant goes into a URL and a command line.
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789.-"
	if err == nil && strings.Trim(strings.ToLower(tenant), plain) != "" {
		err = fmt.Errorf("tenant_id is %q, which is neither an ID nor a domain", tenant)
	}
	return tenant, clientID, err
}
