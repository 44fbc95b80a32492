package azure

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/AzureAD/microsoft-authentication-library-for-go/apps/confidential"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/tfhost/tfhost/internal/backend"
)

// application logs in as a service principal.
func application(authority, clientID string, credential confidential.Credential, client *http.Client) (tokenFunc, error) {
	// Discovery would ask the public cloud about the authority of a private one.
	app, err := confidential.New(authority, clientID, credential,
		confidential.WithHTTPClient(client), confidential.WithInstanceDiscovery(false))
	return func(ctx context.Context, resource string) (Token, error) {
		result, err := app.AcquireTokenByCredential(ctx, []string{resource + "/.default"})
		return Token{result.AccessToken, result.ExpiresOn}, err
	}, err
}

// applicationCredential gives no way if the arguments have no credential.
func applicationCredential(v backend.Values, client *http.Client) (way string, credential confidential.Credential, err error) {
	if text(v, "client_certificate") != "" || text(v, "client_certificate_path") != "" {
		credential, err = certificate(v)
		return "the client certificate", credential, err
	}
	secret, err := textOrFile(v, "client_secret")
	if err != nil {
		return "", credential, err
	}
	if secret != "" {
		credential, err = confidential.NewCredFromSecret(secret)
		return "the client secret", credential, err
	}
	way, assertion := oidc(v, client)
	return way, confidential.NewCredFromAssertionCallback(func(ctx context.Context, _ confidential.AssertionRequestOptions) (string, error) {
		return assertion(ctx)
	}), nil
}

func certificate(v backend.Values) (credential confidential.Credential, err error) {
	name := "client_certificate"
	var bundle []byte
	if encoded := text(v, name); encoded != "" {
		bundle, err = base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	} else {
		name = "client_certificate_path"
		bundle, err = os.ReadFile(v.Path(text(v, name)))
	}
	if err != nil {
		return credential, fmt.Errorf("%s: %w", name, err)
	}
	key, leaf, chain, err := pkcs12.DecodeChain(bundle, text(v, "client_certificate_password"))
	if err == nil {
		credential, err = confidential.NewCredFromCert(append([]*x509.Certificate{leaf}, chain...), key)
	}
	if err != nil {
		return credential, fmt.Errorf("%s must be a PKCS #12 bundle that client_certificate_password opens: %w", name, err)
	}
	return credential, nil
}
