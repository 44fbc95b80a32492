package s3

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/tfhost/tfhost/internal/backend"
)

// objects reads and writes in one bucket, with the same settings for states and lock files.
type objects struct {
	client     *s3.Client
	bucket     *string
	encryption encryption
	acl        types.ObjectCannedACL
	checksums  bool
	tagging    *string
}

// tagged gives the same bucket, for objects with other tags.
func (o *objects) tagged(tagging *string) *objects {
	other := *o
	other.tagging = tagging
	return &other
}

// version is an object's ETag. The zero value says that there is no object.
type version struct {
	exists bool
	etag   string
}

// get takes only NoSuchKey for absence: a missing bucket, or a proxy's 404, is an error.
func (o *objects) get(ctx context.Context, key string) ([]byte, version, error) {
	out, err := o.client.GetObject(ctx, &s3.GetObjectInput{
		Bucket: o.bucket, Key: &key,
		SSECustomerAlgorithm: o.encryption.algorithm, SSECustomerKey: o.encryption.key, SSECustomerKeyMD5: o.encryption.keyMD5,
	})
	if errorCode(err) == "NoSuchKey" {
		return nil, version{}, nil
	} else if err != nil {
		return nil, version{}, err
	}
	defer out.Body.Close()
	data, err := backend.ReadBody(out.Body)
	return data, version{true, aws.ToString(out.ETag)}, err
}

func (o *objects) head(ctx context.Context, key string) (version, error) {
	out, err := o.client.HeadObject(ctx, &s3.HeadObjectInput{
		Bucket: o.bucket, Key: &key,
		SSECustomerAlgorithm: o.encryption.algorithm, SSECustomerKey: o.encryption.key, SSECustomerKeyMD5: o.encryption.keyMD5,
	})
	if statusOf(err) == http.StatusNotFound {
		return version{}, nil
	} else if err != nil {
		return version{}, err
	}
	return version{true, aws.ToString(out.ETag)}, nil
}

// put writes an object if it still is the expected version, or in any case if that is nil.
func (o *objects) put(ctx context.Context, key string, data []byte, expected *version) (version, error) {
	in := &s3.PutObjectInput{
		Bucket: o.bucket, Key: &key, Body: bytes.NewReader(data), ContentType: aws.String("application/json"), ACL: o.acl,
		ServerSideEncryption: o.encryption.method, SSEKMSKeyId: o.encryption.kmsKey, Tagging: o.tagging,
		SSECustomerAlgorithm: o.encryption.algorithm, SSECustomerKey: o.encryption.key, SSECustomerKeyMD5: o.encryption.keyMD5,
	}
	if o.checksums {
		sum := sha256.Sum256(data)
		in.ChecksumSHA256 = aws.String(base64.StdEncoding.EncodeToString(sum[:]))
	}
	if expected != nil && expected.exists {
		in.IfMatch = optional(expected.etag)
	} else if expected != nil {
		in.IfNoneMatch = aws.String("*")
	}
	out, err := o.client.PutObject(ctx, in)
	if err != nil {
		return version{}, err
	}
	return version{true, aws.ToString(out.ETag)}, nil
}

func (o *objects) delete(ctx context.Context, key string) error {
	_, err := o.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: o.bucket, Key: &key})
	return err
}

// writeUnderWay is how S3 answers a conditional write that meets another.
const writeUnderWay = "ConditionalRequestConflict"

// conditionFailed reports whether a put met another version. If-Match on a deleted object gives NoSuchKey.
func conditionFailed(err error) bool {
	code := errorCode(err)
	return statusOf(err) == http.StatusPreconditionFailed || code == writeUnderWay || code == "NoSuchKey"
}

func errorCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

func statusOf(err error) int {
	if answer, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return answer.HTTPStatusCode()
	}
	return 0
}
