package hostlogin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/tfhost/tfhost/internal/backend/webapi"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
)

const (
	lowestPort, highestPort = 1024, 65535
	callbackPath            = "/login"
)

// codeGrant is OAuth's authorization code grant with PKCE: the browser brings a code to a port of this machine.
type codeGrant struct {
	config      oauth2.Config
	first, last int
}

func newCodeGrant(offer httpclient.Offer, service *cliconfig.LoginService) (*codeGrant, error) {
	authz, authzErr := offer.Resolve(service.Authz)
	token, tokenErr := offer.Resolve(service.Token)
	// The first goes to whichever program the system has for its scheme.
	if cmp.Or(authzErr, tokenErr) != nil || service.Client == "" || !isWeb(authz) || !isWeb(token) {
		return nil, fmt.Errorf("its %s needs a client, and http or https URLs for authz and token", cliconfig.LoginServiceName)
	}
	g := &codeGrant{first: lowestPort, last: highestPort, config: oauth2.Config{
		ClientID: service.Client, Scopes: service.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: authz.String(), TokenURL: token.String(), AuthStyle: oauth2.AuthStyleInParams},
	}}
	if ports := service.Ports; ports != nil {
		if len(ports) != 2 || ports[0] < lowestPort || ports[0] > ports[1] || ports[1] > highestPort {
			return nil, fmt.Errorf("its %s has the ports %v, and not two bounds from %d to %d",
				cliconfig.LoginServiceName, ports, lowestPort, highestPort)
		}
		g.first, g.last = ports[0], ports[1]
	}
	return g, nil
}

func isWeb(address *url.URL) bool { return address.Scheme == "https" || address.Scheme == "http" }

// listen tries each port of the range once, from a random one on.
func (g *codeGrant) listen(ctx context.Context) (net.Listener, int, error) {
	count := g.last - g.first + 1
	start := mathrand.IntN(count)
	for step := range count {
		port := g.first + (start+step)%count
		if listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", fmt.Sprint("127.0.0.1:", port)); err == nil {
			return listener, port, nil
		}
	}
	return nil, 0, fmt.Errorf("no port from %d to %d is free for the browser to come back to", g.first, g.last)
}

func (g *codeGrant) token(ctx context.Context, client *http.Client, user User) (string, error) {
	listener, port, err := g.listen(ctx)
	if err != nil {
		return "", err
	}
	config, state, verifier := g.config, rand.Text(), oauth2.GenerateVerifier()
	config.RedirectURL = fmt.Sprintf("http://localhost:%d%s", port, callbackPath)
	answers := make(chan url.Values, 1)
	server := &http.Server{Handler: callback(state, answers), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	user.Visit(ctx, config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)))
	var answer url.Values
	select {
	case answer = <-answers:
	case <-ctx.Done():
		return "", errors.New("interrupted")
	}
	if answer.Get("code") == "" {
		return "", fmt.Errorf("the host did not grant the login: %.200q", cmp.Or(answer.Get("error_description"), answer.Get("error")))
	}
	token, err := config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, client), answer.Get("code"), oauth2.VerifierOption(verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own message has the whole answer, which may echo the request.
		err = &webapi.Refusal{Status: refused.Response.StatusCode, Reason: refused.ErrorCode}
	}
	if err != nil {
		return "", fmt.Errorf("the host gave no token for its code: %w", err)
	}
	return token.AccessToken, nil
}

// callback hands on the first request that has this login's state. Any other is not from the page that was opened.
func callback(state string, answers chan<- url.Values) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != callbackPath || r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the login that tfhost is waiting for.", http.StatusBadRequest)
			return
		}
		const page = "You can close this page, and go back to tfhost.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		_, _ = fmt.Fprint(w, page)
		// The server may be closed as soon as the answer is handed on.
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- r.URL.Query():
		default:
		}
	}
}
