package s3

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
)

// setBaseCredentials prefers the block's keys, then its profile, then the environment's keys,
// its web identity and its profile. The SDK's own chain does the rest.
func setBaseCredentials(o *config.LoadOptions, v backend.Values) error {
	o.SharedConfigProfile = v.Text("profile", "AWS_PROFILE", "AWS_DEFAULT_PROFILE")
	id, secret, token := v.Text("access_key"), v.Text("secret_key"), v.Text("token")
	if (id == "") != (secret == "") {
		return errors.New("access_key and secret_key must be set together")
	}
	if id == "" && v.Text("profile") == "" {
		id, secret = v.Getenv("AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"), v.Getenv("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY")
		token = v.Getenv("AWS_SESSION_TOKEN")
	}
	if id != "" && secret != "" {
		o.Credentials = credentials.NewStaticCredentialsProvider(id, secret, token)
	} else if usesWebIdentity(v) {
		// assumeRoles replaces these, and its call needs none.
		o.Credentials = aws.AnonymousCredentials{}
	}
	return nil
}

func usesWebIdentity(v backend.Values) bool {
	return v.Has("assume_role_with_web_identity") || v.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "" &&
		v.Text("profile") == "" && v.Text("access_key", "AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY") == ""
}

// assumeRoles puts the web identity's role, and then assume_role's, on top of the credentials.
func assumeRoles(cfg *aws.Config, v backend.Values) error {
	if usesWebIdentity(v) {
		provider, err := webIdentity(newSTS(*cfg, v), v.Nested("assume_role_with_web_identity"))
		if err != nil {
			return fmt.Errorf("assume_role_with_web_identity: %w", err)
		}
		cfg.Credentials = aws.NewCredentialsCache(provider)
	}
	arguments, err := roleArguments(v)
	if err != nil {
		return err
	}
	if !arguments.Object.IsNull() {
		provider, err := assumedRole(newSTS(*cfg, v), arguments)
		if err != nil {
			return fmt.Errorf("assume_role: %w", err)
		}
		cfg.Credentials = aws.NewCredentialsCache(provider)
	}
	return nil
}

// roleArguments gives assume_role, or the same made from the top-level arguments that OpenTofu has kept.
func roleArguments(v backend.Values) (backend.Values, error) {
	role := v.Nested("assume_role")
	const seconds = "assume_role_duration_seconds"
	topLevel := map[string]string{
		"role_arn": "role_arn", "session_name": "session_name", "external_id": "external_id", "duration": seconds,
		"policy": "assume_role_policy", "policy_arns": "assume_role_policy_arns",
		"tags": "assume_role_tags", "transitive_tag_keys": "assume_role_transitive_tag_keys",
	}
	values := map[string]cty.Value{"source_identity": cty.NullVal(cty.String)}
	for _, name := range slices.Sorted(maps.Keys(topLevel)) {
		if v.Has("assume_role") && v.Has(topLevel[name]) {
			return role, fmt.Errorf("%s cannot be set beside assume_role: move it there, as %s", topLevel[name], name)
		}
		values[name] = v.Object.GetAttr(topLevel[name])
	}
	if v.Text("role_arn") == "" {
		return role, nil
	}
	count, err := v.Count(seconds, 0)
	values["duration"] = cty.StringVal(fmt.Sprint(count, "s"))
	role.Object = cty.ObjectVal(values)
	return role, err
}

// role is what both ways of assuming one take.
type role struct {
	arn        string
	duration   time.Duration
	policy     *string
	policyARNs []types.PolicyDescriptorType
}

func newRole(v backend.Values, arn string) (r role, err error) {
	if arn == "" {
		return r, errors.New("role_arn must be set")
	}
	r = role{arn: arn, policy: optional(v.Text("policy"))}
	for _, policy := range v.Texts("policy_arns") {
		r.policyARNs = append(r.policyARNs, types.PolicyDescriptorType{Arn: &policy})
	}
	if text := v.Text("duration"); text != "" {
		r.duration, err = time.ParseDuration(text)
	}
	return r, err
}

func assumedRole(client *sts.Client, v backend.Values) (aws.CredentialsProvider, error) {
	r, err := newRole(v, v.Text("role_arn"))
	if err != nil {
		return nil, err
	}
	return stscreds.NewAssumeRoleProvider(client, r.arn, func(o *stscreds.AssumeRoleOptions) {
		o.Duration, o.Policy, o.PolicyARNs, o.RoleSessionName = r.duration, r.policy, r.policyARNs, v.Text("session_name")
		o.ExternalID, o.SourceIdentity = optional(v.Text("external_id")), optional(v.Text("source_identity"))
		o.TransitiveTagKeys = v.Texts("transitive_tag_keys")
		tags := v.TextMap("tags")
		for _, key := range slices.Sorted(maps.Keys(tags)) {
			o.Tags = append(o.Tags, types.Tag{Key: &key, Value: aws.String(tags[key])})
		}
	}), nil
}

type literalToken string

func (t literalToken) GetIdentityToken() ([]byte, error) { return []byte(t), nil }

func webIdentity(client *sts.Client, v backend.Values) (aws.CredentialsProvider, error) {
	r, err := newRole(v, v.Text("role_arn", "AWS_ROLE_ARN"))
	if err != nil {
		return nil, err
	}
	var token stscreds.IdentityTokenRetriever
	if text := v.Text("web_identity_token"); text != "" {
		token = literalToken(text)
	} else if path := v.Text("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE"); path != "" {
		token = stscreds.IdentityTokenFile(expand(v, path))
	} else {
		return nil, errors.New("web_identity_token or web_identity_token_file must be set")
	}
	return stscreds.NewWebIdentityRoleProvider(client, r.arn, token, func(o *stscreds.WebIdentityRoleOptions) {
		o.Duration, o.Policy, o.PolicyARNs = r.duration, r.policy, r.policyARNs
		o.RoleSessionName = v.Text("session_name", "AWS_ROLE_SESSION_NAME")
	}), nil
}

// checkAccount asks whose the credentials are only if the block cares.
func checkAccount(ctx context.Context, cfg aws.Config, v backend.Values) error {
	allowed, forbidden := v.Texts("allowed_account_ids"), v.Texts("forbidden_account_ids")
	if len(allowed)+len(forbidden) == 0 {
		return nil
	}
	identity, err := newSTS(cfg, v).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return fmt.Errorf("find the account of the credentials: %w", err)
	}
	account := aws.ToString(identity.Account)
	if slices.Contains(forbidden, account) || len(allowed) > 0 && !slices.Contains(allowed, account) {
		return fmt.Errorf("the credentials are of account %q, which allowed_account_ids or forbidden_account_ids rules out", account)
	}
	return nil
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
