package keys

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/s3"
)

// awsLoginArguments are those that the block shares with the s3 backend.
func awsLoginArguments() []string {
	return []string{
		"access_key", "secret_key", "token", "profile", "region", "sts_region", "shared_config_files", "shared_credentials_files",
		"assume_role", "assume_role_with_web_identity", "allowed_account_ids", "forbidden_account_ids",
		"ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode", "skip_metadata_api_check",
		"skip_credentials_validation", "skip_requesting_account_id", "max_retries", "retry_mode",
		"http_proxy", "https_proxy", "no_proxy", "insecure", "custom_ca_bundle", "use_dualstack_endpoint", "use_fips_endpoint",
	}
}

func awsSchema() Schema {
	groups := []backend.ArgumentGroup{
		backend.Of(cty.String, "kms_key_id", "key_spec"),
		backend.Of(backend.Arguments(backend.Of(cty.String, "iam", "sts")), "endpoints"),
	}
	shared := s3.Arguments()
	for _, name := range awsLoginArguments() {
		groups = append(groups, backend.Of(shared.AttributeType(name), name))
	}
	return Schema{Arguments: backend.Arguments(groups...), Required: []string{"kms_key_id", "key_spec"}, Blocks: []string{"endpoints"}}
}

type awsSource struct {
	values backend.Values
	keyID  string
	spec   types.DataKeySpec
}

type awsMeta struct {
	Ciphertext []byte `json:"ciphertext_blob"`
}

func openAWS(v backend.Values) (Source, error) {
	s := awsSource{values: v, keyID: v.Text("kms_key_id"), spec: types.DataKeySpec(v.Text("key_spec"))}
	if !slices.Contains(s.spec.Values(), s.spec) {
		return nil, errors.New(`key_spec must be "AES_256" or "AES_128"`)
	}
	return s, nil
}

func (s awsSource) withClient(ctx context.Context, use func(*kms.Client) error) error {
	return s3.WithLogin(ctx, s.values, func(cfg aws.Config) error {
		return use(kms.NewFromConfig(cfg, func(o *kms.Options) {
			if address := s.values.Getenv("AWS_ENDPOINT_URL_KMS"); address != "" {
				o.BaseEndpoint = &address
			}
			if o.BaseEndpoint != nil {
				// The SDK refuses FIPS and dual-stack beside an address.
				o.EndpointOptions = kms.EndpointResolverOptions{}
			}
		}))
	})
}

func (s awsSource) New(ctx context.Context) (key Key, err error) {
	err = s.withClient(ctx, func(client *kms.Client) error {
		made, err := client.GenerateDataKey(ctx, &kms.GenerateDataKeyInput{KeyId: &s.keyID, KeySpec: s.spec})
		if err != nil {
			return err
		}
		if len(made.CiphertextBlob) == 0 {
			return errNoCiphertext
		}
		key, err = withMeta(made.Plaintext, awsMeta{made.CiphertextBlob})
		return err
	})
	return key, err
}

func (s awsSource) Recall(ctx context.Context, meta []byte) (secret []byte, err error) {
	var stored awsMeta
	if json.Unmarshal(meta, &stored) != nil || len(stored.Ciphertext) == 0 {
		return nil, errMeta
	}
	err = s.withClient(ctx, func(client *kms.Client) error {
		opened, err := client.Decrypt(ctx, &kms.DecryptInput{KeyId: &s.keyID, CiphertextBlob: stored.Ciphertext})
		if err == nil {
			secret = opened.Plaintext
		}
		return err
	})
	return secret, err
}
