package servers

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// What the S3 and DynamoDB servers accept, and have from the start.
const (
	AccessKey = "test-access-key"
	SecretKey = "test-secret-key"
	Region    = "us-east-1"
	Bucket    = "states"
	LockTable = "locks"
)

func awsConfig(address string) aws.Config {
	return aws.Config{
		Region: Region, BaseEndpoint: aws.String("http://" + address), RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	}
}

// S3 is a SeaweedFS server. It needs path-style addresses.
type S3 struct {
	*process
	Client *s3.Client
}

// StartS3 starts the server of the package "seaweedfs".
func StartS3(ctx context.Context, pkg string) (*S3, error) {
	// Each of its four services also listens 10,000 higher.
	port := freePort(ctx, 1, 2, 3, 10000, 10001, 10002, 10003)
	base, err := newProcess(port)
	if err != nil {
		return nil, err
	}
	s := &S3{base, s3.NewFromConfig(awsConfig(base.Address), func(o *s3.Options) { o.UsePathStyle = true })}
	cmd := command(filepath.Join(pkg, "bin", "weed"), strings.Fields(fmt.Sprintf(
		"-logtostderr server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3 -s3.port=%d -s3.port.iceberg=0 "+
			"-master.port=%d -volume.port=%d -filer.port=%d -master.volumeSizeLimitMB=64 -volume.max=100 -volume.preStopSeconds=0",
		port, port+1, port+2, port+3))...)
	cmd.Env = []string{"HOME=" + base.dir, "AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey}
	err = s.start(ctx, cmd, func(ctx context.Context) error {
		// It takes a write only some time after it takes a bucket.
		_, _ = s.Client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(Bucket)})
		return s.Put(ctx, "ready", strings.Repeat("ready", 1000))
	})
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Put writes an object in Bucket.
func (s *S3) Put(ctx context.Context, key, content string) error {
	_, err := s.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: aws.String(Bucket), Key: &key, Body: strings.NewReader(content)})
	return err
}

// DynamoDB is a dynalite server.
type DynamoDB struct {
	*process
	Client *dynamodb.Client
}

// StartDynamoDB starts the server of the package "dynalite".
func StartDynamoDB(ctx context.Context, pkg string) (*DynamoDB, error) {
	port := freePort(ctx)
	base, err := newProcess(port)
	if err != nil {
		return nil, err
	}
	d := &DynamoDB{base, dynamodb.NewFromConfig(awsConfig(base.Address))}
	// dynalite would end when a client is killed in the middle of a request.
	const surviveResets = `data:text/javascript,process.on("uncaughtException", e => { if (e.code !== "ECONNRESET") throw e })`
	cmd := command(filepath.Join(pkg, "node"), "--import", surviveResets, filepath.Join(pkg, "node_modules", "dynalite", "cli.js"),
		"--host", "127.0.0.1", "--port", fmt.Sprint(port), "--createTableMs", "0")
	err = d.start(ctx, cmd, func(ctx context.Context) error {
		table, key := aws.String(LockTable), aws.String("LockID")
		_, _ = d.Client.CreateTable(ctx, &dynamodb.CreateTableInput{
			TableName: table, BillingMode: types.BillingModePayPerRequest,
			KeySchema:            []types.KeySchemaElement{{AttributeName: key, KeyType: types.KeyTypeHash}},
			AttributeDefinitions: []types.AttributeDefinition{{AttributeName: key, AttributeType: types.ScalarAttributeTypeS}},
		})
		_, err := d.Client.Scan(ctx, &dynamodb.ScanInput{TableName: table})
		return err
	})
	if err != nil {
		d.Stop()
		return nil, err
	}
	return d, nil
}
