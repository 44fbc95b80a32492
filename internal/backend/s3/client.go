package s3

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/environ"
)

// WithClient lends a client, for objects other than states, that finds its credentials as the backend
// does. The arguments are some of a backend block's. With an endpoint, buckets are named in the path.
func WithClient(ctx context.Context, env environ.Env, arguments map[string]cty.Value, use func(*s3.Client) error) error {
	object, err := convert.Convert(cty.ObjectVal(arguments), Arguments())
	if err != nil {
		return err
	}
	v := backend.Values{Object: object, Env: env}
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
	return use(newS3(cfg, v, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil }))
}
