package oci

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
)

// authorized makes a request, and makes it again with a login if the registry asks for one.
func (r *Repository) authorized(ctx context.Context, request func(http.Header) error) error {
	r.mu.Lock()
	authorization := r.authorization
	r.mu.Unlock()
	err := request(headerWith(authorization))
	challenge, asked := httpclient.Challenge(err)
	if !asked {
		return err
	}
	login, loginErr := r.client.Config().OCILogin(ctx, r.String())
	if loginErr != nil {
		return loginErr
	}
	authorization, err = r.answer(ctx, challenge, login)
	if err == nil {
		r.mu.Lock()
		r.authorization = authorization
		r.mu.Unlock()
		err = request(headerWith(authorization))
	}
	switch _, refused := httpclient.Challenge(err); {
	case !refused:
		return err
	case login == cliconfig.OCILogin{}:
		return fmt.Errorf("%w: run `docker login %s`, or give a login in an oci_credentials block of the CLI configuration", err, r.host)
	default:
		return fmt.Errorf("%w: check that the login for %s is valid and has access", err, r)
	}
}

func headerWith(authorization string) http.Header {
	if authorization == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {authorization}}
}

func basic(login cliconfig.OCILogin) string {
	if login.Username == "" {
		return ""
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(login.Username+":"+login.Password))
}

// answer gives the Authorization header that a challenge asks for.
func (r *Repository) answer(ctx context.Context, challenge string, login cliconfig.OCILogin) (string, error) {
	scheme, rest, _ := strings.Cut(challenge, " ")
	switch {
	case !strings.EqualFold(scheme, "Bearer"):
		return basic(login), nil
	case login.AccessToken != "":
		return "Bearer " + login.AccessToken, nil
	}
	parameters := map[string]string{}
	for _, match := range regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^\s,]*))`).FindAllStringSubmatch(rest, -1) {
		parameters[strings.ToLower(match[1])] = match[2] + match[3]
	}
	token, err := r.fetchToken(ctx, parameters["realm"], parameters["service"], login)
	return "Bearer " + token, err
}

// fetchToken asks the registry's token service for the right to read the repository. A public one needs no login for that.
func (r *Repository) fetchToken(ctx context.Context, realm, service string, login cliconfig.OCILogin) (string, error) {
	location, err := url.Parse(realm)
	if err != nil || location.Scheme != "https" {
		return "", fmt.Errorf("%s: the registry's token service has no https address", r)
	}
	values := location.Query()
	values.Set("scope", "repository:"+r.name+":pull")
	if service != "" {
		values.Set("service", service)
	}
	request := httpclient.Request{URL: location}
	if login.RefreshToken != "" {
		values.Set("grant_type", "refresh_token")
		values.Set("refresh_token", login.RefreshToken)
		values.Set("client_id", "tfhost")
		request.Form = values
	} else {
		location.RawQuery, request.Header = values.Encode(), headerWith(basic(login))
	}
	doc, err := r.client.Fetch(ctx, request)
	if err != nil {
		return "", err
	}
	var granted struct {
		Token       string `json:"token"`
		AccessToken string `json:"access_token"`
	}
	if err := doc.Decode(&granted); err != nil {
		return "", err
	}
	token := cmp.Or(granted.AccessToken, granted.Token)
	if token == "" {
		return "", errors.New(httpclient.Redact(location) + ": the answer has no token")
	}
	return token, nil
}
