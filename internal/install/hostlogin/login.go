// Package hostlogin gets the user's token for a registry or a server of states, as `login` does.
package hostlogin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/internal/backend/webapi"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
)

// User is the person who logs in.
type User interface {
	// Visit has them open a page in a browser.
	Visit(ctx context.Context, address string)
	// PasteToken asks for the token that the page has made.
	PasteToken(ctx context.Context) (string, error)
}

// Login is the way to a token that one host offers.
type Login struct {
	host   svchost.Hostname
	client *webapi.Client
	// Either grant is set, or the base of the API with which a pasted token is tried.
	grant *codeGrant
	api   *url.URL
}

// Find asks the host how it lets users log in. The caller closes the login.
func Find(ctx context.Context, env environ.Env, config *cliconfig.Config, host svchost.Hostname) (*Login, error) {
	finder := httpclient.NewClient(env, config)
	defer finder.Close()
	offer, err := finder.Discover(ctx, host)
	if err != nil {
		return nil, err
	}
	service, err := offer.Login()
	if err != nil {
		return nil, err
	}
	l := &Login{host: host, client: webapi.New(httpclient.NewTransport(env)), api: offer.First("tfe.v2")}
	switch {
	case service != nil && (len(service.GrantTypes) == 0 || slices.Contains(service.GrantTypes, "authz_code")):
		l.grant, err = newCodeGrant(offer, service)
	case l.api != nil:
	case service != nil:
		err = fmt.Errorf("it offers only the grant types %q, and tfhost supports \"authz_code\"", service.GrantTypes)
	default:
		err = fmt.Errorf("it offers no login. Give its token in %s, or in a credentials block of the CLI configuration",
			cliconfig.TokenVariable(host))
	}
	return l, err
}

// Close ends the login's connections.
func (l *Login) Close() { l.client.HTTP.CloseIdleConnections() }

// Token leads the user through the login.
func (l *Login) Token(ctx context.Context, user User) (string, error) {
	if l.grant != nil {
		return l.grant.token(ctx, &l.client.HTTP, user)
	}
	user.Visit(ctx, "https://"+l.host.String()+"/app/settings/tokens?source=terraform-login")
	token, err := user.PasteToken(ctx)
	if err != nil {
		return "", err
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return "", errors.New("no token was given")
	}
	answer, err := l.client.Do(ctx, webapi.Request{
		Method: http.MethodGet, URL: l.api.JoinPath("account/details").String(), Header: http.Header{"Authorization": {"Bearer " + token}},
	})
	if err == nil && !answer.Succeeded() {
		err = fmt.Errorf("the token is not accepted: %w", &webapi.Refusal{Status: answer.Status})
	}
	return token, err
}
