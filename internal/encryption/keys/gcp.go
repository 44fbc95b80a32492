package keys

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/login"
	"github.com/tfhost/tfhost/internal/login/google"
)

func gcpSchema() Schema {
	return Schema{
		Arguments: backend.Arguments(
			backend.Of(cty.String, "kms_encryption_key", "credentials", "access_token", "impersonate_service_account"),
			backend.Of(cty.List(cty.String), "impersonate_service_account_delegates"),
			backend.Of(cty.Number, "key_length"),
		),
		Required: []string{"kms_encryption_key", "key_length"},
	}
}

// gcpSource draws a data key, and has Cloud KMS wrap it.
type gcpSource struct {
	who    google.Login
	name   string
	length int
}

// gcpMessage is a request, an answer, and with the ciphertext alone the metadata.
type gcpMessage struct {
	Plaintext  []byte `json:"plaintext,omitempty"`
	Ciphertext []byte `json:"ciphertext,omitempty"`
}

func openGCP(v backend.Values) (Source, error) {
	size, err := length(v, "key_length", 0)
	who := google.Login{
		AccessToken: v.Text("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"),
		Credentials: v.Text("credentials", "GOOGLE_CREDENTIALS"),
		Impersonate: v.Text("impersonate_service_account", "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"),
		Delegates:   v.Texts("impersonate_service_account_delegates"),
		Env:         v.Env, Dir: v.Dir,
	}
	return gcpSource{who, v.Text("kms_encryption_key"), size}, err
}

func (s gcpSource) New(ctx context.Context) (Key, error) {
	secret := randomBytes(s.length)
	answer, err := s.ask(ctx, s.name+":encrypt", gcpMessage{Plaintext: secret})
	if err != nil {
		return Key{}, err
	}
	if len(answer.Ciphertext) == 0 {
		return Key{}, errNoCiphertext
	}
	return withMeta(secret, gcpMessage{Ciphertext: answer.Ciphertext})
}

func (s gcpSource) Recall(ctx context.Context, meta []byte) ([]byte, error) {
	var stored gcpMessage
	if json.Unmarshal(meta, &stored) != nil || len(stored.Ciphertext) == 0 {
		return nil, errMeta
	}
	// The service encrypts with one version if it is asked to, but finds the version that decrypts by itself.
	key, _, _ := strings.Cut(s.name, "/cryptoKeyVersions/")
	answer, err := s.ask(ctx, key+":decrypt", gcpMessage{Ciphertext: stored.Ciphertext})
	return answer.Plaintext, err
}

func (s gcpSource) ask(ctx context.Context, path string, request gcpMessage) (gcpMessage, error) {
	base := login.NewClient(s.who.Env)
	defer base.CloseIdleConnections()
	client, err := s.who.Client(ctx, base)
	if err != nil {
		return gcpMessage{}, err
	}
	address := &url.URL{Scheme: "https", Host: "cloudkms." + s.who.Domain(), Path: "/v1/" + path}
	return post[gcpMessage](ctx, client, address, nil, request)
}
