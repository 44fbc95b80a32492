package keys

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/httpclient"
)

func openBaoSchema() Schema {
	return Schema{
		Arguments: backend.Arguments(
			backend.Of(cty.String, "key_name", "address", "token", "transit_engine_path"),
			backend.Of(cty.Number, "key_length"),
		),
		Required: []string{"key_name"},
	}
}

// openBaoSource has a transit engine, of OpenBao or Vault, make and unwrap data keys.
type openBaoSource struct {
	values backend.Values
	engine *url.URL
	bits   int
}

type openBaoMeta struct {
	Ciphertext []byte `json:"ciphertext"`
}

type openBaoAnswer struct {
	Data struct {
		Plaintext  []byte `json:"plaintext"`
		Ciphertext string `json:"ciphertext"`
	} `json:"data"`
}

func openOpenBao(v backend.Values) (Source, error) {
	s := openBaoSource{values: v}
	size, err := v.Count("key_length", defaultLength)
	if err != nil || !slices.Contains([]int{16, 32, 64}, size) {
		return nil, errors.New("key_length must be 16, 32 or 64")
	}
	address, err := url.Parse(cmp.Or(v.Text("address"), s.setting("AGENT_ADDR"), s.setting("ADDR"), "https://127.0.0.1:8200"))
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("address, or BAO_ADDR, must be an http or https URL")
	}
	s.engine, s.bits = address.JoinPath("v1", cmp.Or(v.Text("transit_engine_path"), "transit")), 8*size
	return s, nil
}

// setting gives a variable of the environment by OpenBao's name for it, or else by Vault's.
func (s openBaoSource) setting(name string) string {
	return s.values.Getenv("BAO_"+name, "VAULT_"+name)
}

func (s openBaoSource) New(ctx context.Context) (Key, error) {
	answer, err := s.ask(ctx, "datakey/plaintext", openBaoRequest{Bits: s.bits})
	if err != nil {
		return Key{}, err
	}
	if answer.Data.Ciphertext == "" {
		return Key{}, errNoCiphertext
	}
	return withMeta(answer.Data.Plaintext, openBaoMeta{[]byte(answer.Data.Ciphertext)})
}

func (s openBaoSource) Recall(ctx context.Context, meta []byte) ([]byte, error) {
	var stored openBaoMeta
	if json.Unmarshal(meta, &stored) != nil || len(stored.Ciphertext) == 0 {
		return nil, errMeta
	}
	answer, err := s.ask(ctx, "decrypt", openBaoRequest{Ciphertext: string(stored.Ciphertext)})
	return answer.Data.Plaintext, err
}

type openBaoRequest struct {
	Bits       int    `json:"bits,omitempty"`
	Ciphertext string `json:"ciphertext,omitempty"`
}

func (s openBaoSource) ask(ctx context.Context, operation string, request openBaoRequest) (openBaoAnswer, error) {
	transport := httpclient.NewTransport(s.values.Env)
	if err := s.secure(transport); err != nil {
		return openBaoAnswer{}, err
	}
	defer transport.CloseIdleConnections()
	header := http.Header{"X-Vault-Request": {"true"}}
	if token := cmp.Or(s.values.Text("token"), s.setting("TOKEN")); token != "" {
		header.Set("X-Vault-Token", token)
	}
	if namespace := s.setting("NAMESPACE"); namespace != "" {
		header.Set("X-Vault-Namespace", namespace)
	}
	address := s.engine.JoinPath(operation, url.PathEscape(s.values.Text("key_name")))
	return post[openBaoAnswer](ctx, openBaoClient(transport), address, header, request)
}

// openBaoClient lets a standby server name the active one, but sends no token and no key in the clear for that.
func openBaoClient(transport *http.Transport) *http.Client {
	const retries = 2
	retrying := retryablehttp.NewClient()
	retrying.RetryMax, retrying.Logger, retrying.ErrorHandler = retries, nil, retryablehttp.PassthroughErrorHandler
	retrying.HTTPClient = &http.Client{
		Transport: transport, Timeout: backend.AnswerTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	client := retrying.StandardClient()
	client.CheckRedirect = httpclient.CheckRedirect
	return client
}

// secure applies the environment's settings for TLS.
func (s openBaoSource) secure(transport *http.Transport) (err error) {
	config := cmp.Or(transport.TLSClientConfig, &tls.Config{})
	config.ServerName = s.setting("TLS_SERVER_NAME")
	config.InsecureSkipVerify, _ = strconv.ParseBool(s.setting("SKIP_VERIFY"))
	authorities, err := s.authorities()
	if err != nil {
		return err
	}
	if len(authorities) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return errors.New("BAO_CACERT, BAO_CACERT_BYTES or BAO_CAPATH gives no certificate")
		}
	}
	if certificate, key := s.setting("CLIENT_CERT"), s.setting("CLIENT_KEY"); certificate != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(s.values.Path(certificate), s.values.Path(key))
		if err != nil {
			return fmt.Errorf("BAO_CLIENT_CERT and BAO_CLIENT_KEY: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	transport.TLSClientConfig = config
	return nil
}

func (s openBaoSource) authorities() (pem []byte, err error) {
	if file := s.setting("CACERT"); file != "" {
		return os.ReadFile(s.values.Path(file))
	}
	dir := s.setting("CAPATH")
	if text := s.setting("CACERT_BYTES"); text != "" || dir == "" {
		return []byte(text), nil
	}
	entries, err := os.ReadDir(s.values.Path(dir))
	for _, entry := range entries {
		// What cannot be read, such as a directory, has no certificate to add.
		data, _ := os.ReadFile(filepath.Join(s.values.Path(dir), entry.Name()))
		pem = append(append(pem, data...), '\n')
	}
	return pem, err
}
