package s3

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tfhost/tfhost/internal/backend"
)

// endpoint gives the address that is set for a service, or nil.
func endpoint(v backend.Values, service string) *string {
	upper := strings.ToUpper(service)
	address := v.Nested("endpoints").Text(service)
	if old, ok := map[string]string{"s3": "endpoint", "dynamodb": "dynamodb_endpoint", "sts": "sts_endpoint"}[service]; ok {
		address = cmp.Or(address, v.Text(old))
	}
	address = cmp.Or(address, v.Getenv("AWS_ENDPOINT_URL_"+upper, "AWS_"+upper+"_ENDPOINT"))
	if address == "" {
		return nil
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	return &address
}

// FIPS and dual-stack choose among AWS's own endpoints, and the SDK refuses them beside any other.
// So each client drops them, with its EndpointOptions, if its service has an address.

func newS3(cfg aws.Config, v backend.Values, more func(*s3.Options)) *s3.Client {
	return s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.BaseEndpoint = cmp.Or(endpoint(v, "s3"), o.BaseEndpoint)
		if o.BaseEndpoint != nil {
			o.EndpointOptions = s3.EndpointResolverOptions{}
		}
	}, more)
}

func newDynamoDB(cfg aws.Config, v backend.Values) *dynamodb.Client {
	return dynamodb.NewFromConfig(cfg, func(o *dynamodb.Options) {
		o.BaseEndpoint = cmp.Or(endpoint(v, "dynamodb"), o.BaseEndpoint)
		if o.BaseEndpoint != nil {
			o.EndpointOptions = dynamodb.EndpointResolverOptions{}
		}
	})
}

func newSTS(cfg aws.Config, v backend.Values) *sts.Client {
	return sts.NewFromConfig(cfg, func(o *sts.Options) {
		o.BaseEndpoint = cmp.Or(endpoint(v, "sts"), o.BaseEndpoint)
		o.Region = cmp.Or(v.Text("sts_region"), o.Region)
		if o.BaseEndpoint != nil {
			o.EndpointOptions = sts.EndpointResolverOptions{}
		}
	})
}
