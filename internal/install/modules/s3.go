package modules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/zclconf/go-cty/cty"

	s3backend "github.com/tfhost/tfhost/internal/backend/s3"
)

// s3Address is an object, or the common prefix of some.
type s3Address struct {
	bucket, key, region string
	// endpoint is set for a server that is not Amazon's.
	endpoint string
}

// parseS3 reads s3://BUCKET/KEY, an address of Amazon's with the bucket in its host or its path,
// or SERVER/BUCKET/KEY.
func parseS3(from *url.URL) (s3Address, error) {
	address := s3Address{key: strings.TrimPrefix(from.Path, "/"), region: from.Query().Get("region")}
	if name, amazon := strings.CutSuffix(from.Hostname(), ".amazonaws.com"); amazon {
		labels := strings.Split(name, ".")
		for i, label := range slices.Backward(labels) {
			if label == "s3" || strings.HasPrefix(label, "s3-") {
				address.bucket = strings.Join(labels[:i], ".")
				if last := labels[len(labels)-1]; last != "s3" {
					address.region = strings.TrimPrefix(last, "s3-")
				}
				break
			}
		}
	} else if from.Scheme == "s3" {
		address.bucket = from.Host
	} else {
		address.endpoint = from.Scheme + "://" + from.Host
	}
	if address.bucket == "" {
		address.bucket, address.key, _ = strings.Cut(address.key, "/")
	}
	if address.bucket == "" || address.key == "" {
		return address, errors.New("an S3 address must name a bucket and a key")
	}
	address.region = cmp.Or(address.region, "us-east-1")
	return address, nil
}

func (f *Fetcher) withS3(ctx context.Context, from *url.URL, use func(*s3.Client, s3Address) error) error {
	address, err := parseS3(from)
	if err != nil {
		return err
	}
	query := from.Query()
	return s3backend.WithClient(ctx, f.env, map[string]cty.Value{
		"region":     cty.StringVal(address.region),
		"endpoint":   cty.StringVal(address.endpoint),
		"access_key": cty.StringVal(query.Get("aws_access_key_id")),
		"secret_key": cty.StringVal(query.Get("aws_access_key_secret")),
		"token":      cty.StringVal(query.Get("aws_access_token")),
		"profile":    cty.StringVal(query.Get("aws_profile")),
	}, func(client *s3.Client) error { return use(client, address) })
}

func (f *Fetcher) s3File(ctx context.Context, from *url.URL, to string) error {
	return f.withS3(ctx, from, func(client *s3.Client, address s3Address) error {
		request := &s3.GetObjectInput{Bucket: &address.bucket, Key: &address.key}
		if version := from.Query().Get("version"); version != "" {
			request.VersionId = &version
		}
		return saveObject(ctx, client, request, to)
	})
}

// s3Dir gets every object below a key.
func (f *Fetcher) s3Dir(ctx context.Context, from *url.URL, to string) error {
	return f.withS3(ctx, from, func(client *s3.Client, address s3Address) error {
		prefix := strings.TrimSuffix(address.key, "/") + "/"
		pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &address.bucket, Prefix: &prefix})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, object := range page.Contents {
				key := aws.ToString(object.Key)
				name := strings.TrimPrefix(key, prefix)
				switch {
				case strings.HasSuffix(key, "/"): // It stands for a folder.
				case !filepath.IsLocal(name):
					err = fmt.Errorf("the object %q reaches outside its folder", key)
				default:
					err = saveObject(ctx, client, &s3.GetObjectInput{Bucket: &address.bucket, Key: &key}, filepath.Join(to, name))
				}
				if err != nil {
					return err
				}
			}
		}
		if !isDir(to) {
			return fmt.Errorf("the bucket %s has no objects below %s", address.bucket, prefix)
		}
		return nil
	})
}

func saveObject(ctx context.Context, client *s3.Client, request *s3.GetObjectInput, name string) error {
	object, err := client.GetObject(ctx, request)
	if err != nil {
		return err
	}
	defer object.Body.Close()
	return saveFile(name, object.Body)
}
