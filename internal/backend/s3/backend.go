// Package s3 keeps states in an S3 bucket, with the lock file and the DynamoDB lock of Terraform's "s3" backend.
package s3

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/tfhost/tfhost/internal/backend"
)

type service struct {
	layout
	objects *objects
	// table is nil without dynamodb_table.
	table       *table
	useLockFile bool
	lockTags    *string
	// mayNotList lets a policy allow the default workspace's key alone.
	mayNotList  bool
	connections *connections
}

// Open gives the backend that the arguments describe.
func Open(ctx context.Context, v backend.Values) (backend.Backend, error) {
	place, layoutErr := newLayout(v)
	encryption, encryptionErr := newEncryption(v)
	client, clientErr := newHTTPClient(v)
	if err := cmp.Or(layoutErr, encryptionErr, clientErr); err != nil {
		return nil, err
	}
	s := &service{layout: place, useLockFile: v.Flag("use_lockfile"), connections: &connections{open: map[*connection]bool{}}}
	s.lockTags, s.mayNotList = tagging(v, "lock_tags"), v.OpenTofu || place.prefix == defaultPrefix+"/"
	cfg, err := loadConfig(ctx, v, client.WithTransportOptions(s.connections.watch))
	if err == nil {
		err = checkAccount(ctx, cfg, v)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.objects = &objects{
		bucket: &place.bucket, encryption: encryption, acl: types.ObjectCannedACL(v.Text("acl")), checksums: !v.Flag("skip_s3_checksum"),
		tagging: tagging(v, "state_tags"),
		client:  newS3(cfg, v, func(o *s3.Options) { o.UsePathStyle = v.Flag("use_path_style") || v.Flag("force_path_style") }),
	}
	if name := v.Text("dynamodb_table"); name != "" {
		s.table = &table{name: &name, client: newDynamoDB(cfg, v)}
	}
	return s, nil
}

func (s *service) Store(workspace string) (backend.Store, error) {
	st := s.store(workspace)
	return backend.Store{Store: st, Log: log{st}}, nil
}

func (s *service) store(workspace string) *store {
	key := s.keyOf(workspace)
	st := &store{objects: s.objects, table: s.table, key: key, path: s.bucket + "/" + key}
	st.location = "s3://" + st.path
	if address, err := url.Parse(aws.ToString(s.objects.client.Options().BaseEndpoint)); err == nil && address.Host != "" {
		st.location += " at " + address.Host
	}
	if s.useLockFile {
		st.locks = append(st.locks, lockFile{s.objects.tagged(s.lockTags), key + ".tflock"})
	}
	if s.table != nil {
		st.locks = append(st.locks, lockItem{s.table, st.path})
	}
	return st
}

func (s *service) Workspaces(ctx context.Context) ([]string, error) {
	var names []string
	pages := s3.NewListObjectsV2Paginator(s.objects.client, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &s.prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if s.mayNotList && errorCode(err) == "AccessDenied" {
			break
		}
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			name, key, _ := strings.Cut(strings.TrimPrefix(aws.ToString(object.Key), s.prefix), "/")
			if key == s.key && name != "" {
				names = append(names, name)
			}
		}
	}
	return backend.ListWorkspaces(names), nil
}

func (s *service) DeleteWorkspace(ctx context.Context, workspace string) error {
	st := s.store(workspace)
	if err := st.dropDigest(ctx); err != nil {
		return err
	}
	return s.objects.delete(ctx, st.key)
}

func (s *service) ForceUnlock(ctx context.Context, workspace, lockID string) error {
	return releaseAll(ctx, s.store(workspace).locks, lockID)
}

func (s *service) Close() error {
	s.connections.close()
	return nil
}
