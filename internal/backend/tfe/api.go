package tfe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
)

const mediaType = "application/vnd.api+json"

// api is a server's JSON:API, with the user's token.
type api struct {
	client          *webapi.Client
	hostname, token string
	base            *url.URL
}

// connect finds the token and the first of the services that the host offers.
func connect(ctx context.Context, v backend.Values, hostname string, services []string) (*api, error) {
	host, err := svchost.ForComparison(hostname)
	if err != nil {
		return nil, fmt.Errorf("hostname %q is not valid: %w", hostname, err)
	}
	registry := addrs.TerraformRegistry
	if v.OpenTofu {
		registry = addrs.OpenTofuRegistry
	}
	config, diags := cliconfig.Load(v.Env, v.Dir, registry)
	if diags.HasErrors() {
		return nil, errors.New("the CLI configuration is not valid: " + diags[0].Detail)
	}
	finder := httpclient.NewClient(v.Env, config)
	defer finder.Close()
	a := &api{hostname: host.ForDisplay(), token: v.Text("token")}
	if a.token == "" {
		a.token, err = finder.Token(ctx, hostname)
		if err != nil {
			return nil, err
		}
	}
	if a.token == "" {
		return nil, fmt.Errorf("there is no token for %[1]s: run \"tfhost login %[1]s\", or set %[2]s", a.hostname, cliconfig.TokenVariable(host))
	}
	offer, err := finder.Discover(ctx, host)
	if err != nil {
		return nil, err
	}
	a.base = offer.First(services...)
	if a.base == nil {
		return nil, fmt.Errorf("%s keeps no states: it does not offer %s", a.hostname, services[0])
	}
	// A state's download is redirected to where it is kept.
	a.client = &webapi.Client{HTTP: http.Client{Transport: webapi.NewTransport(v, nil), CheckRedirect: httpclient.CheckRedirect}}
	return a, nil
}

// call sends a body, if there is one, to a path below the base.
func (a *api) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request := webapi.Request{
		Method: method, URL: strings.TrimSuffix(a.base.String(), "/") + "/" + path, Body: body,
		Header: http.Header{"Accept": {mediaType}, "Content-Type": {mediaType}, "Authorization": {"Bearer " + a.token}},
	}
	answer, err := a.client.Do(ctx, request)
	switch {
	case err != nil || answer.Succeeded():
		return answer.Body, err
	case answer.Status == http.StatusUnauthorized:
		return nil, fmt.Errorf("%[1]s does not accept the token: \"tfhost login %[1]s\" gets a new one", a.hostname)
	}
	return nil, refusal(answer)
}

func refusal(answer webapi.Answer) error {
	var document struct {
		Errors []struct{ Title, Detail string }
	}
	_ = json.Unmarshal(answer.Body, &document)
	var reasons []string
	for _, problem := range document.Errors {
		reasons = append(reasons, strings.TrimSuffix(problem.Title+": "+problem.Detail, ": "))
	}
	return &webapi.Refusal{Status: answer.Status, Reason: strings.Join(reasons, "; ")}
}

func missing(err error) bool { return webapi.Refused(err, http.StatusNotFound) }

// send is for a request whose answer does not matter.
func (a *api) send(ctx context.Context, method, path string, body []byte) error {
	_, err := a.call(ctx, method, path, body)
	return err
}

// page is an answer with its place in a list.
type page[T any] struct {
	Data *T
	Meta struct {
		Pagination struct {
			Next int `json:"next-page"`
		}
	}
}

func fetchPage[T any](ctx context.Context, a *api, method, path string, body []byte) (page[T], error) {
	result := page[T]{}
	answer, err := a.call(ctx, method, path, body)
	if err == nil && (json.Unmarshal(answer, &result) != nil || result.Data == nil) {
		err = errNotTheAPI
	}
	if err != nil {
		return page[T]{Data: new(T)}, err
	}
	return result, nil
}

// fetch gives the data of an answer.
func fetch[T any](ctx context.Context, a *api, method, path string, body []byte) (T, error) {
	result, err := fetchPage[T](ctx, a, method, path, body)
	return *result.Data, err
}

// transfer reads or writes a state at a URL that the server has named. The token goes to no other host than the API's.
func (a *api) transfer(ctx context.Context, method, address string, body []byte) ([]byte, error) {
	target, err := a.base.Parse(address)
	if err != nil || address == "" {
		return nil, errors.New("the server names no address for the state's content")
	}
	request := webapi.Request{Method: method, URL: target.String(), Header: http.Header{}, Body: body}
	if method == http.MethodPut {
		request.Header.Set("Content-Type", "application/octet-stream")
	} else if target.Scheme == a.base.Scheme && target.Host == a.base.Host {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	answer, err := a.client.Do(ctx, request)
	if err == nil && !answer.Succeeded() {
		return nil, &webapi.Refusal{Status: answer.Status}
	}
	return answer.Body, err
}
