package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/smithy-go/logging"

	"github.com/tfhost/tfhost/internal/backend"
)

const maxBackoff = 3 * time.Second

// loadConfig tells the SDK all that the arguments and the workspace's environment say.
// For what they leave open it still looks at the process's.
func loadConfig(ctx context.Context, v backend.Values, client aws.HTTPClient) (aws.Config, error) {
	retryer, err := newRetryer(v)
	if err != nil {
		return aws.Config{}, err
	}
	cfg, err := config.LoadDefaultConfig(ctx, func(o *config.LoadOptions) error {
		o.Region = v.Text("region", "AWS_REGION", "AWS_DEFAULT_REGION")
		o.HTTPClient, o.Retryer, o.Logger = client, retryer, logging.Nop{}
		o.BaseEndpoint = v.Getenv("AWS_ENDPOINT_URL")
		// Stores other than AWS's refuse the checksums that the SDK adds unasked.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		if v.Flag("use_fips_endpoint", "AWS_USE_FIPS_ENDPOINT") {
			o.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
		}
		if v.Flag("use_dualstack_endpoint", "AWS_USE_DUALSTACK_ENDPOINT") {
			o.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
		}
		if address := endpoint(v, "sso"); address != nil {
			o.SSOProviderOptions = func(options *ssocreds.Options) {
				if client, ok := options.Client.(*sso.Client); ok {
					options.Client = sso.New(client.Options(), func(o *sso.Options) {
						o.BaseEndpoint, o.EndpointOptions = address, sso.EndpointResolverOptions{}
					})
				}
			}
		}
		setSharedFiles(o, v)
		return cmp.Or(setMetadataService(o, v), setBaseCredentials(o, v))
	})
	if err != nil {
		return cfg, err
	}
	if cfg.Region == "" {
		return cfg, errors.New("region is not set, and neither is AWS_REGION")
	}
	return cfg, assumeRoles(&cfg, v)
}

func setSharedFiles(o *config.LoadOptions, v backend.Values) {
	files := func(given []string, fallback, name string) []string {
		if len(given) == 0 {
			given = []string{cmp.Or(fallback, "~/.aws/"+name)}
		}
		for i, path := range given {
			given[i] = expand(v, path)
		}
		return given
	}
	o.SharedConfigFiles = files(v.Texts("shared_config_files"), v.Getenv("AWS_CONFIG_FILE", "AWS_SHARED_CONFIG_FILE"), "config")
	o.SharedCredentialsFiles = files(v.Texts("shared_credentials_files"),
		v.Text("shared_credentials_file", "AWS_SHARED_CREDENTIALS_FILE"), "credentials")
}

func expand(v backend.Values, path string) string {
	path = os.Expand(path, v.Env.Get)
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		path = filepath.Join(v.Env.Home(), rest)
	}
	return v.Path(path)
}

func setMetadataService(o *config.LoadOptions, v backend.Values) error {
	if v.Flag("skip_metadata_api_check", "AWS_EC2_METADATA_DISABLED") {
		o.EC2IMDSClientEnableState = imds.ClientDisabled
	}
	o.EC2IMDSEndpoint = v.Text("ec2_metadata_service_endpoint", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_URL")
	return o.EC2IMDSEndpointMode.SetFromString(v.Text("ec2_metadata_service_endpoint_mode", "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"))
}

func newRetryer(v backend.Values) (func() aws.Retryer, error) {
	retries, err := v.Count("max_retries", 5)
	if err != nil {
		return nil, err
	}
	standard := func(o *retry.StandardOptions) {
		o.MaxAttempts, o.MaxBackoff, o.RateLimiter = retries+1, maxBackoff, ratelimit.None
		o.Retryables = append(o.Retryables, retry.RetryableErrorCode{Codes: map[string]struct{}{writeUnderWay: {}}})
	}
	switch mode := v.Text("retry_mode", "AWS_RETRY_MODE"); aws.RetryMode(mode) {
	case "", aws.RetryModeStandard:
		return func() aws.Retryer { return retry.NewStandard(standard) }, nil
	case aws.RetryModeAdaptive:
		return func() aws.Retryer {
			return retry.NewAdaptiveMode(func(o *retry.AdaptiveModeOptions) { o.StandardOptions = append(o.StandardOptions, standard) })
		}, nil
	default:
		return nil, fmt.Errorf(`retry_mode must be "standard" or "adaptive", and is %q`, mode)
	}
}
