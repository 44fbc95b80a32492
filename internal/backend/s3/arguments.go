package s3

import (
	"crypto/md5"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
)

// Arguments is the type of a backend "s3" block.
func Arguments() cty.Type {
	texts := cty.Set(cty.String)
	return backend.Arguments(
		backend.Of(cty.String, "bucket", "key", "region", "workspace_key_prefix", "dynamodb_table",
			"acl", "kms_key_id", "sse_customer_key",
			"access_key", "secret_key", "token", "profile", "shared_credentials_file", "sts_region",
			"endpoint", "dynamodb_endpoint", "iam_endpoint", "sts_endpoint",
			"ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode",
			"custom_ca_bundle", "http_proxy", "https_proxy", "no_proxy", "retry_mode"),
		backend.Of(cty.Bool, "use_lockfile", "encrypt", "insecure", "use_path_style", "force_path_style",
			"use_dualstack_endpoint", "use_fips_endpoint", "skip_s3_checksum", "skip_credentials_validation",
			"skip_metadata_api_check", "skip_region_validation", "skip_requesting_account_id"),
		backend.Of(cty.Number, "max_retries"),
		backend.Of(texts, "allowed_account_ids", "forbidden_account_ids", "shared_config_files", "shared_credentials_files"),
		backend.Of(backend.Arguments(backend.Of(cty.String, "dynamodb", "iam", "s3", "sso", "sts")), "endpoints"),
		backend.Of(backend.Arguments(
			backend.Of(cty.String, "role_arn", "duration", "external_id", "policy", "session_name", "source_identity"),
			backend.Of(texts, "policy_arns", "transitive_tag_keys"),
			backend.Of(cty.Map(cty.String), "tags"),
		), "assume_role"),
		backend.Of(backend.Arguments(
			backend.Of(cty.String, "role_arn", "duration", "policy", "session_name", "web_identity_token", "web_identity_token_file"),
			backend.Of(texts, "policy_arns"),
		), "assume_role_with_web_identity"),
		// The rest are OpenTofu's.
		backend.Of(cty.Map(cty.String), "state_tags", "lock_tags", "assume_role_tags"),
		backend.Of(cty.String, "role_arn", "session_name", "external_id", "assume_role_policy"),
		backend.Of(cty.Number, "assume_role_duration_seconds"),
		backend.Of(texts, "assume_role_policy_arns", "assume_role_transitive_tag_keys"),
	)
}

const defaultPrefix = "env:"

// layout is where a backend's objects lie.
type layout struct{ bucket, key, prefix string }

func newLayout(v backend.Values) (layout, error) {
	l := layout{bucket: v.Text("bucket"), key: v.Text("key"), prefix: defaultPrefix}
	if v.Has("workspace_key_prefix") {
		l.prefix = v.Text("workspace_key_prefix")
	}
	switch {
	case l.bucket == "" || l.key == "":
		return l, errors.New("bucket and key must both be set, in the block or with -backend-config")
	case strings.Trim(l.key, "/") != l.key || strings.Contains(l.key, "//"):
		return l, errors.New(`key must not begin or end with "/", or have two in a row`)
	case strings.Trim(l.prefix, "/") != l.prefix:
		return l, errors.New(`workspace_key_prefix must not begin or end with "/"`)
	}
	if l.prefix != "" {
		l.prefix += "/"
	}
	return l, nil
}

func (l layout) keyOf(workspace string) string {
	if workspace == backend.DefaultWorkspace {
		return l.key
	}
	return l.prefix + workspace + "/" + l.key
}

// encryption is the headers that say how an object is encrypted. As in Terraform, none is sent without encrypt.
type encryption struct {
	method types.ServerSideEncryption
	kmsKey *string
	// The customer's key goes with reads too.
	algorithm, key, keyMD5 *string
}

func newEncryption(v backend.Values) (encryption, error) {
	kmsKey, customerKey := v.Text("kms_key_id"), v.Text("sse_customer_key", "AWS_SSE_CUSTOMER_KEY")
	raw, err := base64.StdEncoding.DecodeString(customerKey)
	switch {
	case customerKey != "" && kmsKey != "":
		return encryption{}, errors.New("only one of kms_key_id and sse_customer_key may be set")
	case customerKey != "" && (err != nil || len(raw) != 32):
		return encryption{}, errors.New("sse_customer_key must be 32 bytes in base64")
	case !v.Flag("encrypt"):
		return encryption{}, nil
	case kmsKey != "":
		return encryption{method: types.ServerSideEncryptionAwsKms, kmsKey: &kmsKey}, nil
	case customerKey != "":
		sum := md5.Sum(raw)
		return encryption{algorithm: aws.String("AES256"), key: &customerKey, keyMD5: aws.String(base64.StdEncoding.EncodeToString(sum[:]))}, nil
	default:
		return encryption{method: types.ServerSideEncryptionAes256}, nil
	}
}

// tagging gives a map of tags as S3's header takes it, or nil.
func tagging(v backend.Values, argument string) *string {
	tags := url.Values{}
	for key, value := range v.TextMap(argument) {
		tags.Set(key, value)
	}
	return optional(tags.Encode())
}
