package s3

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/environ"
)

// WithClient lends a client, for objects other than states, that finds its credentials as the backend
// does. The arguments are some of a backend block's. With an endpoint, buckets are named in the path.
func WithClient(ctx context.Context, env environ.Env, arguments map[string]cty.Value, use func(*s3.Client) error) error {
	return withConfig(ctx, backend.Values{Object: cty.ObjectVal(arguments), Env: env}, func(cfg aws.Config, v backend.Values) error {
		return use(newS3(cfg, v, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil }))
	})
}

// WithLogin lends the settings for a client of another service of AWS's. Of the values it uses those that a backend block has too.
func WithLogin(ctx context.Context, v backend.Values, use func(aws.Config) error) error {
	return withConfig(ctx, v, func(cfg aws.Config, v backend.Values) error {
		if err := checkAccount(ctx, cfg, v); err != nil {
			return err
		}
		return use(cfg)
	})
}

func withConfig(ctx context.Context, v backend.Values, use func(aws.Config, backend.Values) error) (err error) {
	v.Object, err = convert.Convert(v.Object, Arguments())
	if err != nil {
		return err
	}
	client, err := newHTTPClient(v)
	if err != nil {
		return err
	}
	dialled := &connections{open: map[*connection]bool{}}
	defer dialled.close()
	cfg, err := loadConfig(ctx, v, client.WithTransportOptions(dialled.watch))
	if err != nil {
		return err
	}
	return use(cfg, v)
}
