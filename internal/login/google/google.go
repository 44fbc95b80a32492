// Package google logs in to Google Cloud, in the ways that Terraform's "gcs" backend does.
package google

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/login"
)

const (
	publicUniverse = "googleapis.com"
	scope          = "https://www.googleapis.com/auth/cloud-platform"
)

// Login says whose requests are sent. With neither a token nor credentials, Google's default credentials are used.
type Login struct {
	AccessToken string
	// Credentials is the JSON of a key or of another kind of credentials, or the path of a file that has it.
	Credentials string
	// Impersonate is a service account to act as, by way of the Delegates.
	Impersonate string
	Delegates   []string
	// Universe is the domain of Google's services, if that is not googleapis.com.
	Universe string

	Env environ.Env
	// Dir is what relative paths start from.
	Dir string
}

// Domain is that of the services, as in storage.DOMAIN.
func (l Login) Domain() string {
	return cmp.Or(l.Universe, l.Env.Get("GOOGLE_CLOUD_UNIVERSE_DOMAIN"), publicUniverse)
}

// identity gives tokens. quotaProject, if it is set, pays for the requests.
type identity struct {
	tokens       oauth2.TokenSource
	quotaProject string
}

// Client adds the login to a client from login.NewClient. It reads files, and asks for a token only with the first request.
func (l Login) Client(ctx context.Context, base *http.Client) (*http.Client, error) {
	// A token must still be renewed after an interrupt, to save the state.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, base)
	who, err := l.identity(ctx)
	if err != nil {
		return nil, err
	}
	if l.Impersonate != "" {
		who = identity{tokens: oauth2.ReuseTokenSource(nil, l.impersonation(ctx, l.authorize(base, who)))}
	}
	return l.authorize(base, who), nil
}

func (l Login) authorize(base *http.Client, who identity) *http.Client {
	who.quotaProject = cmp.Or(l.Env.Get("GOOGLE_CLOUD_QUOTA_PROJECT"), who.quotaProject)
	return &http.Client{Transport: authorized{who, base.Transport}, CheckRedirect: base.CheckRedirect}
}

type authorized struct {
	identity
	next http.RoundTripper
}

func (a authorized) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := a.tokens.Token()
	if err != nil {
		return nil, fmt.Errorf("cannot log in to Google Cloud: %w", err)
	}
	request = request.Clone(request.Context())
	token.SetAuthHeader(request)
	if a.quotaProject != "" {
		request.Header.Set("X-Goog-User-Project", a.quotaProject)
	}
	return a.next.RoundTrip(request)
}

func (l Login) identity(ctx context.Context) (identity, error) {
	if l.AccessToken != "" {
		return identity{tokens: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: strings.TrimSpace(l.AccessToken)})}, nil
	}
	if l.Credentials != "" {
		text, err := l.FileOrText(l.Credentials)
		if err != nil {
			return identity{}, fmt.Errorf("credentials: %w", err)
		}
		return l.fromJSON(ctx, "credentials", text)
	}
	named := l.Env.Get("GOOGLE_APPLICATION_CREDENTIALS")
	path := l.path(cmp.Or(named, l.gcloudFile()))
	text, err := login.ReadText(path)
	switch {
	case err == nil:
		return l.fromJSON(ctx, path, text)
	case named != "":
		// Users put the key itself there by mistake, and the error would repeat it.
		return identity{}, fmt.Errorf("the file that GOOGLE_APPLICATION_CREDENTIALS names cannot be read: %w", cmp.Or(errors.Unwrap(err), err))
	case !errors.Is(err, fs.ErrNotExist):
		return identity{}, err
	}
	return identity{tokens: oauth2.ReuseTokenSource(nil, l.machineAccount(ctx))}, nil
}

// gcloudFile is where "gcloud auth application-default login" writes.
func (l Login) gcloudFile() string {
	dir := filepath.Join(l.Env.Home(), ".config")
	if runtime.GOOS == "windows" {
		dir = l.Env.Get("APPDATA")
	}
	return filepath.Join(dir, "gcloud", "application_default_credentials.json")
}

func (l Login) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(l.Env.Home(), rest)
	}
	return backend.Values{Dir: l.Dir}.Path(name)
}

// FileOrText gives the text of the file that an argument names or, if there is none, the argument itself.
func (l Login) FileOrText(argument string) (string, error) {
	if _, err := os.Stat(l.path(argument)); err != nil {
		return strings.TrimSpace(argument), nil
	}
	return login.ReadText(l.path(argument))
}

func (l Login) fromJSON(ctx context.Context, source, text string) (identity, error) {
	var file struct {
		Type         google.CredentialsType `json:"type"`
		QuotaProject string                 `json:"quota_project_id"`
		Universe     string                 `json:"universe_domain"`
	}
	if json.Unmarshal([]byte(text), &file) != nil {
		return identity{}, fmt.Errorf("%s is neither the JSON of Google credentials nor a file that has it", source)
	}
	if universe := cmp.Or(file.Universe, publicUniverse); universe != l.Domain() {
		return identity{}, fmt.Errorf("%s is for the universe domain %q, and the one in use is %q", source, universe, l.Domain())
	}
	// Other universes exchange no key for a token, and take one that the key has signed.
	if file.Type == google.ServiceAccount && l.Domain() != publicUniverse {
		tokens, err := google.JWTAccessTokenSourceWithScope([]byte(text), scope)
		if err != nil {
			return identity{}, fmt.Errorf("%s: %w", source, err)
		}
		return identity{tokens, file.QuotaProject}, nil
	}
	credentials, err := google.CredentialsFromJSONWithType(ctx, []byte(text), file.Type, scope)
	if err != nil {
		return identity{}, fmt.Errorf("%s: %w", source, err)
	}
	return identity{credentials.TokenSource, file.QuotaProject}, nil
}
