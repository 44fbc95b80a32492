package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/errgroup"

	"github.com/tfhost/tfhost/internal/backend/journal"
)

const (
	parallelReads = 32
	// mostDeletes is S3's limit for one request.
	mostDeletes = 1000
)

// log keeps each piece in the object KEY.tfjournal.NAME. A workspace's key ends in KEY, so none is taken for one.
type log struct{ store *store }

func (l log) prefix() string { return l.store.key + ".tfjournal." }

func (l log) Read(ctx context.Context) ([]journal.Piece, error) {
	pieces, err := l.list(ctx)
	if err != nil {
		return nil, refusal("list", l.prefix(), err)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i := range pieces {
		group.Go(func() (err error) {
			pieces[i].Data, _, err = l.store.objects.get(ctx, l.prefix()+pieces[i].Name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, refusal("read", l.prefix(), err)
	}
	// Some may have been removed since they were listed.
	return slices.DeleteFunc(pieces, func(piece journal.Piece) bool { return piece.Data == nil }), nil
}

func (l log) list(ctx context.Context) ([]journal.Piece, error) {
	var pieces []journal.Piece
	objects := l.store.objects
	pages := s3.NewListObjectsV2Paginator(objects.client, &s3.ListObjectsV2Input{Bucket: objects.bucket, Prefix: aws.String(l.prefix())})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			pieces = append(pieces, journal.Piece{Name: strings.TrimPrefix(aws.ToString(object.Key), l.prefix())})
		}
	}
	return pieces, nil
}

// Append looks at the lock and the state while the piece is on its way.
func (l log) Append(ctx context.Context, piece journal.Piece) error {
	var lockErr, stateErr error
	var checks sync.WaitGroup
	checks.Go(func() { lockErr = l.store.checkLock(ctx) })
	checks.Go(func() { stateErr = l.store.checkUnchanged(ctx) })
	_, err := l.store.objects.put(ctx, l.prefix()+piece.Name, piece.Data, nil)
	checks.Wait()
	return cmp.Or(lockErr, stateErr, refusal("write", l.prefix(), err))
}

func (l log) Remove(ctx context.Context, names []string) error {
	// Amazon takes any checksum of this request, and older servers only this one.
	withMD5 := s3.WithAPIOptions(smithyhttp.AddContentChecksumMiddleware)
	for batch := range slices.Chunk(names, mostDeletes) {
		doomed := &types.Delete{Quiet: aws.Bool(true)}
		for _, name := range batch {
			doomed.Objects = append(doomed.Objects, types.ObjectIdentifier{Key: aws.String(l.prefix() + name)})
		}
		out, err := l.store.objects.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: l.store.objects.bucket, Delete: doomed}, withMD5)
		if err != nil {
			return refusal("delete", l.prefix(), err)
		}
		for _, failure := range out.Errors {
			switch code := aws.ToString(failure.Code); code {
			case "NoSuchKey":
			case "AccessDenied":
				return refused("delete", l.prefix(), code)
			default:
				return errors.New("a piece of the journal was not deleted: " + code)
			}
		}
	}
	return nil
}

// refusal tells an answer that trying again will not change from a passing fault.
func refusal(verb, prefix string, err error) error {
	switch status := statusOf(err); {
	case errorCode(err) == "RequestTimeout" || errorCode(err) == "ExpiredToken":
	case status == http.StatusBadRequest, status == http.StatusForbidden, status == http.StatusMethodNotAllowed,
		status == http.StatusNotImplemented:
		return refused(verb, prefix, cmp.Or(errorCode(err), http.StatusText(status)))
	}
	return err
}

func refused(verb, prefix, code string) error {
	return fmt.Errorf("%w: it will not %s %s* (%s)", journal.ErrRefused, verb, prefix, code)
}
