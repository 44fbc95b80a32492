package azurerm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/statefile"
)

// blobs reads and writes in one container. Where a method takes a lease ID, an empty one stands for none.
type blobs struct {
	container *container.Client
	// address has no SAS token.
	name, address string
}

// version is a blob apart from its content. The zero value says that there is none.
type version struct {
	// etag changes with the metadata too, but not with the lease.
	etag     azcore.ETag
	metadata map[string]*string
	leased   bool
}

func newVersion(etag *azcore.ETag, metadata map[string]*string, status *lease.StatusType) (version, error) {
	if etag == nil {
		return version{}, errors.New("the answer has no ETag, so it is not Blob Storage's")
	}
	v := version{etag: *etag, metadata: map[string]*string{}, leased: status != nil && *status == lease.StatusTypeLocked}
	for name, value := range metadata {
		v.metadata[strings.ToLower(name)] = value
	}
	return v, nil
}

// unchanged is the condition that the blob still is this version.
func (v version) unchanged() *blob.ModifiedAccessConditions {
	if v.etag == "" {
		return &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}
	}
	return &blob.ModifiedAccessConditions{IfMatch: &v.etag}
}

func conditions(leaseID string, modified *blob.ModifiedAccessConditions) *blob.AccessConditions {
	c := &blob.AccessConditions{ModifiedAccessConditions: modified}
	if leaseID != "" {
		c.LeaseAccessConditions = &blob.LeaseAccessConditions{LeaseID: &leaseID}
	}
	return c
}

// plain makes an error of the SDK one line with no address in it, and a refused lease ID statefile.ErrLockLost.
func plain(err error) error {
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	switch {
	case !ok:
		return httpclient.WithoutURL(err)
	case bloberror.HasCode(err, bloberror.LeaseIDMismatchWithBlobOperation, bloberror.LeaseNotPresentWithBlobOperation, bloberror.LeaseLost):
		return statefile.ErrLockLost
	}
	return &webapi.Refusal{Status: answer.StatusCode, Reason: answer.ErrorCode}
}

// hasCode is for an error that plain has given.
func hasCode(err error, codes ...bloberror.Code) bool {
	refusal, ok := errors.AsType[*webapi.Refusal](err)
	return ok && slices.Contains(codes, bloberror.Code(refusal.Reason))
}

// missing takes only BlobNotFound for absence: a missing container, or a proxy's 404, is an error.
func missing(err error) bool { return hasCode(err, bloberror.BlobNotFound) }

// conflicts reports whether a request met another version of its blob, or another's lease.
func conflicts(err error) bool {
	return missing(err) || hasCode(err, bloberror.BlobAlreadyExists) || webapi.Refused(err, http.StatusPreconditionFailed)
}

func (b *blobs) read(ctx context.Context, name, leaseID string) ([]byte, version, error) {
	answer, err := b.container.NewBlobClient(name).DownloadStream(ctx, &blob.DownloadStreamOptions{AccessConditions: conditions(leaseID, nil)})
	if err != nil {
		return nil, version{}, unlessMissing(err, leaseID)
	}
	defer answer.Body.Close()
	data, err := backend.ReadBody(answer.Body)
	if err != nil {
		return nil, version{}, err
	}
	current, err := newVersion(answer.ETag, answer.Metadata, answer.LeaseStatus)
	return data, current, err
}

func (b *blobs) head(ctx context.Context, name, leaseID string) (version, error) {
	answer, err := b.container.NewBlobClient(name).GetProperties(ctx, &blob.GetPropertiesOptions{AccessConditions: conditions(leaseID, nil)})
	if err != nil {
		return version{}, unlessMissing(err, leaseID)
	}
	return newVersion(answer.ETag, answer.Metadata, answer.LeaseStatus)
}

// unlessMissing gives no error for a blob that does not exist, except that its lease has gone with it.
func unlessMissing(err error, leaseID string) error {
	err = plain(err)
	switch {
	case !missing(err):
		return err
	case leaseID != "":
		return statefile.ErrLockLost
	}
	return nil
}

// write replaces a blob's content and its metadata.
func (b *blobs) write(
	ctx context.Context, name string, data []byte, metadata map[string]*string, only *blob.AccessConditions,
) (version, error) {
	answer, err := b.container.NewBlockBlobClient(name).Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), &blockblob.UploadOptions{
		HTTPHeaders: &blob.HTTPHeaders{BlobContentType: new("application/json")}, Metadata: metadata, AccessConditions: only,
	})
	if err != nil {
		return version{}, plain(err)
	}
	return newVersion(answer.ETag, metadata, nil)
}

func (b *blobs) setMetadata(ctx context.Context, name string, metadata map[string]*string, only *blob.AccessConditions) (version, error) {
	answer, err := b.container.NewBlobClient(name).SetMetadata(ctx, metadata, &blob.SetMetadataOptions{AccessConditions: only})
	if err != nil {
		return version{}, plain(err)
	}
	return newVersion(answer.ETag, metadata, nil)
}

func (b *blobs) snapshot(ctx context.Context, name, leaseID string) error {
	_, err := b.container.NewBlobClient(name).CreateSnapshot(ctx, &blob.CreateSnapshotOptions{AccessConditions: conditions(leaseID, nil)})
	return unlessMissing(err, leaseID)
}

func (b *blobs) remove(ctx context.Context, name, leaseID string) error {
	_, err := b.container.NewBlobClient(name).Delete(ctx, &blob.DeleteOptions{AccessConditions: conditions(leaseID, nil)})
	return unlessMissing(err, "")
}

// List, Get, Put and Delete are those of objectlog.Objects.
func (b *blobs) List(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	for pages := b.container.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix}); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err == nil && page.Segment == nil {
			err = errors.New("the answer is not Blob Storage's")
		}
		if err != nil {
			return nil, fmt.Errorf("list the container %q: %w", b.name, plain(err))
		}
		for _, item := range page.Segment.BlobItems {
			if item.Name != nil {
				names = append(names, *item.Name)
			}
		}
	}
	return names, nil
}

func (b *blobs) Get(ctx context.Context, name string) ([]byte, error) {
	data, _, err := b.read(ctx, name, "")
	return data, err
}

func (b *blobs) Put(ctx context.Context, name string, data []byte) error {
	_, err := b.write(ctx, name, data, nil, nil)
	return err
}

func (b *blobs) Delete(ctx context.Context, name string) error { return b.remove(ctx, name, "") }
