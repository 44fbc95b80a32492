package modules

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/tfhost/tfhost/internal/backend/gcs"
	"github.com/tfhost/tfhost/internal/login/google"
)

// withGCS reads https://www.googleapis.com/storage/v1/BUCKET/NAME, where NAME is an object or the common prefix of some.
func (f *Fetcher) withGCS(ctx context.Context, from *url.URL, use func(bucket *gcs.Bucket, name string) error) error {
	parts := strings.SplitN(strings.TrimPrefix(from.Path, "/"), "/", 4)
	if !strings.HasSuffix(from.Hostname(), ".googleapis.com") || len(parts) < 4 || parts[2] == "" || parts[3] == "" {
		return errors.New("write a Cloud Storage address as gcs::https://www.googleapis.com/storage/v1/BUCKET/PATH")
	}
	// As in Terraform, GOOGLE_CREDENTIALS is the provider's and the backend's, and does not count here.
	bucket, err := gcs.NewBucket(ctx, parts[2], "", google.Login{AccessToken: f.env.Get("GOOGLE_OAUTH_ACCESS_TOKEN"), Env: f.env})
	if err != nil {
		return err
	}
	defer bucket.Close()
	return use(bucket, parts[3])
}

// gcsFile takes the address's fragment for a generation.
func (f *Fetcher) gcsFile(ctx context.Context, from *url.URL, to string) error {
	return f.withGCS(ctx, from, func(bucket *gcs.Bucket, name string) error { return saveFromGCS(ctx, bucket, name, from.Fragment, to) })
}

// gcsDir gets every object below a name.
func (f *Fetcher) gcsDir(ctx context.Context, from *url.URL, to string) error {
	return f.withGCS(ctx, from, func(bucket *gcs.Bucket, name string) error {
		prefix := strings.TrimSuffix(name, "/") + "/"
		objects, err := bucket.List(ctx, prefix)
		if err != nil {
			return err
		}
		for _, object := range objects {
			switch name := strings.TrimPrefix(object, prefix); {
			case strings.HasSuffix(object, "/"): // It stands for a folder.
			case !filepath.IsLocal(name):
				err = fmt.Errorf("the object %q reaches outside its folder", object)
			default:
				err = saveFromGCS(ctx, bucket, object, "", filepath.Join(to, name))
			}
			if err != nil {
				return err
			}
		}
		if !isDir(to) {
			return fmt.Errorf("the bucket has no objects below %s", prefix)
		}
		return nil
	})
}

func saveFromGCS(ctx context.Context, bucket *gcs.Bucket, object, generation, to string) error {
	content, err := bucket.Open(ctx, object, generation)
	if err != nil {
		return err
	}
	defer content.Close()
	return saveFile(to, content)
}
