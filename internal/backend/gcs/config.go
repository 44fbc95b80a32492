package gcs

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/login"
	"github.com/tfhost/tfhost/internal/login/google"
)

const (
	apiPath = "/storage/v1/"
	keySize = 32
)

// Arguments is the type of a backend "gcs" block.
func Arguments() cty.Type {
	return backend.Arguments(
		backend.Of(cty.String, "bucket", "prefix", "access_token", "credentials", "impersonate_service_account",
			"storage_custom_endpoint", "encryption_key", "kms_encryption_key", "universe_domain"),
		backend.Of(cty.List(cty.String), "impersonate_service_account_delegates"),
	)
}

func loginOf(v backend.Values) google.Login {
	return google.Login{
		AccessToken: v.Text("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"),
		Credentials: v.Text("credentials", "GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"),
		Impersonate: v.Text("impersonate_service_account", "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"),
		Delegates:   v.Texts("impersonate_service_account_delegates"),
		Universe:    v.Text("universe_domain", "GOOGLE_BACKEND_UNIVERSE_DOMAIN"),
		Env:         v.Env, Dir: v.Dir,
	}
}

// NewBucket contacts nothing. With no endpoint it uses Google's, or the emulator that STORAGE_EMULATOR_HOST names,
// which needs no login. The caller closes the bucket.
func NewBucket(ctx context.Context, name, endpoint string, who google.Login) (*Bucket, error) {
	emulator := who.Env.Get("STORAGE_EMULATOR_HOST")
	if emulator != "" && !strings.Contains(emulator, "://") {
		emulator = "http://" + emulator
	}
	endpoint = cmp.Or(endpoint, emulator, "storage."+who.Domain())
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("storage_custom_endpoint, or STORAGE_EMULATOR_HOST, is not an http or https URL")
	}
	if path := strings.TrimSuffix(address.Path, "/"); path == "" || path+"/" == apiPath {
		address.Path = apiPath
	}
	base := login.NewClient(who.Env)
	b := &Bucket{name: name, endpoint: address, client: base, base: base}
	if emulator == "" {
		b.client, err = who.Client(ctx, b.base)
	}
	return b, err
}

// withKeys gives the bucket for states and journals.
func (b Bucket) withKeys(v backend.Values) (*Bucket, error) {
	b.kmsKey = v.Text("kms_encryption_key", "GOOGLE_KMS_ENCRYPTION_KEY")
	argument := v.Text("encryption_key", "GOOGLE_ENCRYPTION_KEY")
	if argument == "" {
		return &b, nil
	}
	if b.kmsKey != "" {
		return nil, errors.New("encryption_key and kms_encryption_key exclude each other, also as variables of the environment")
	}
	encoded, err := loginOf(v).FileOrText(argument)
	if err != nil {
		return nil, fmt.Errorf("encryption_key: %w", err)
	}
	b.customerKey, err = base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(b.customerKey) != keySize {
		return nil, fmt.Errorf("encryption_key is neither %d bytes in base64 nor a file that has them", keySize)
	}
	return &b, nil
}
