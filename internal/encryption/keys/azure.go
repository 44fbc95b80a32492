package keys

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/login"
	"github.com/tfhost/tfhost/internal/login/azure"
)

func azureSchema() Schema {
	own := []backend.ArgumentGroup{
		backend.Of(cty.String, "vault_uri", "vault_key_name"),
		backend.Of(cty.Number, "key_length", "symmetric_key_size"),
		backend.Of(cty.Bool, "symmetric"),
	}
	return Schema{
		Arguments: backend.Arguments(slices.Concat(own, azure.Arguments())...),
		Required:  []string{"vault_uri", "vault_key_name", "key_length"},
	}
}

// azureSource draws a data key, and has a key vault or a managed HSM wrap it.
type azureSource struct {
	values    backend.Values
	vault     *url.URL
	algorithm string
	length    int
}

type azureMeta struct {
	Ciphertext []byte `json:"ciphertext"`
	IV         []byte `json:"iv"`
	Tag        []byte `json:"authentication_tag"`
	AAD        []byte `json:"additional_authenticated_data"`
	KeyVersion string `json:"key_version"`
	Algorithm  string `json:"algo"`
}

// azureMessage is a request or an answer.
type azureMessage struct {
	Algorithm string   `json:"alg,omitempty"`
	KeyID     string   `json:"kid,omitempty"`
	Value     urlBytes `json:"value"`
	IV        urlBytes `json:"iv,omitempty"`
	Tag       urlBytes `json:"tag,omitempty"`
	AAD       urlBytes `json:"aad,omitempty"`
}

// urlBytes are in JSON as base64 for URLs.
type urlBytes []byte

func (b urlBytes) MarshalText() ([]byte, error) {
	return base64.RawURLEncoding.AppendEncode(nil, b), nil
}

func (b *urlBytes) UnmarshalText(text []byte) (err error) {
	*b, err = base64.RawURLEncoding.DecodeString(strings.TrimRight(string(text), "="))
	return err
}

func openAzure(v backend.Values) (Source, error) {
	vault, err := url.Parse(v.Text("vault_uri"))
	if err != nil || vault.Scheme != "https" || !strings.Contains(vault.Hostname(), ".") {
		return nil, errors.New("vault_uri must be an https URL, such as https://NAME.vault.azure.net")
	}
	s := azureSource{values: v, vault: vault, algorithm: "RSA-OAEP-256"}
	if v.Flag("symmetric") {
		size, err := v.Count("symmetric_key_size", 0)
		if err != nil || !slices.Contains([]int{128, 192, 256}, size) {
			return nil, errors.New("symmetric needs a symmetric_key_size of 128, 192 or 256")
		}
		s.algorithm = fmt.Sprintf("A%dGCM", size)
	}
	s.length, err = length(v, "key_length", 0)
	return s, err
}

func (s azureSource) New(ctx context.Context) (Key, error) {
	secret := randomBytes(s.length)
	answer, err := s.ask(ctx, "", "encrypt", azureMessage{Algorithm: s.algorithm, Value: secret})
	if err != nil {
		return Key{}, err
	}
	if len(answer.Value) == 0 || answer.KeyID == "" {
		return Key{}, errNoCiphertext
	}
	return withMeta(secret, azureMeta{answer.Value, answer.IV, answer.Tag, answer.AAD, path.Base(answer.KeyID), s.algorithm})
}

func (s azureSource) Recall(ctx context.Context, meta []byte) ([]byte, error) {
	var stored azureMeta
	if json.Unmarshal(meta, &stored) != nil || len(stored.Ciphertext) == 0 || strings.ContainsAny(stored.KeyVersion, "./") {
		return nil, errMeta
	}
	answer, err := s.ask(ctx, stored.KeyVersion, "decrypt", azureMessage{
		Algorithm: cmp.Or(stored.Algorithm, s.algorithm), Value: stored.Ciphertext, IV: stored.IV, Tag: stored.Tag, AAD: stored.AAD,
	})
	return answer.Value, err
}

// ask uses the key's latest version if it is given none.
func (s azureSource) ask(ctx context.Context, version, operation string, request azureMessage) (azureMessage, error) {
	client := login.NewClient(s.values.Env)
	defer client.CloseIdleConnections()
	token, err := s.token(ctx, client)
	if err != nil {
		return azureMessage{}, err
	}
	address := s.vault.JoinPath("keys", url.PathEscape(s.values.Text("vault_key_name")), url.PathEscape(version), operation)
	address.RawQuery = "api-version=7.6"
	return post[azureMessage](ctx, client, address, http.Header{"Authorization": {"Bearer " + token.Value}}, request)
}

// token is for the service that the vault's host lies in, such as vault.azure.net, so it is of no use to any other host.
func (s azureSource) token(ctx context.Context, client *http.Client) (azure.Token, error) {
	cloud, err := azure.FindCloud(ctx, s.values, client)
	if err != nil {
		return azure.Token{}, err
	}
	who, err := azure.New(s.values, cloud, client)
	if err != nil {
		return azure.Token{}, err
	}
	_, service, _ := strings.Cut(s.vault.Hostname(), ".")
	return who.Token(ctx, "https://"+service)
}
