package gcs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
	"github.com/tfhost/tfhost/internal/httpclient"
)

// generation numbers the contents that an object has had. It is in decimal.
type generation string

const (
	absent generation = "0"
	// whichever puts no condition on a request.
	whichever generation = ""
)

// Bucket speaks the JSON API of Cloud Storage.
type Bucket struct {
	name     string
	endpoint *url.URL
	// client adds the login to base.
	client, base *http.Client
	// At most one of the keys is set.
	customerKey []byte
	kmsKey      string
}

// Close ends the bucket's connections.
func (b *Bucket) Close() { b.base.CloseIdleConnections() }

func (b *Bucket) objects() string           { return "b/" + url.PathEscape(b.name) + "/o" }
func (b *Bucket) object(name string) string { return b.objects() + "/" + url.PathEscape(name) }

// call is a request. Its path is escaped, and relative to the endpoint. Empty parameters are left out.
type call struct {
	method, path string
	query        map[string]string
	header       http.Header
	body         []byte
}

// send gives the answer of a success, which the caller closes.
func (b *Bucket) send(ctx context.Context, c call) (*http.Response, error) {
	address, err := b.endpoint.Parse(c.path)
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, value := range c.query {
		if value != "" {
			query.Set(name, value)
		}
	}
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, c.method, address.String(), bytes.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, c.header)
	response, err := b.client.Do(request)
	if err != nil {
		return nil, httpclient.WithoutURL(err)
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	// A refused download has words, and all else has them in JSON.
	words, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	var wrapped struct{ Error struct{ Message string } }
	if json.Unmarshal(words, &wrapped) == nil {
		words = []byte(wrapped.Error.Message)
	}
	return nil, &webapi.Refusal{Status: response.StatusCode, Reason: string(words)}
}

func ask[T any](ctx context.Context, b *Bucket, c call) (answer T, err error) {
	response, err := b.send(ctx, c)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := backend.ReadBody(response.Body)
	if err == nil && json.Unmarshal(body, &answer) != nil {
		err = errors.New("the answer is not Cloud Storage's")
	}
	return answer, err
}

func notFound(err error) bool        { return webapi.Refused(err, http.StatusNotFound) }
func conditionFailed(err error) bool { return webapi.Refused(err, http.StatusPreconditionFailed) }

// keyHeader has the customer's key, if there is one.
func (b *Bucket) keyHeader() http.Header {
	header := http.Header{}
	if b.customerKey != nil {
		sum := sha256.Sum256(b.customerKey)
		header.Set("X-Goog-Encryption-Algorithm", "AES256")
		header.Set("X-Goog-Encryption-Key", base64.StdEncoding.EncodeToString(b.customerKey))
		header.Set("X-Goog-Encryption-Key-Sha256", base64.StdEncoding.EncodeToString(sum[:]))
	}
	return header
}

func (b *Bucket) download(ctx context.Context, name string, of generation) (*http.Response, error) {
	query := map[string]string{"alt": "media", "generation": string(of)}
	return b.send(ctx, call{method: http.MethodGet, path: b.object(name), query: query, header: b.keyHeader()})
}

// Open streams an object. An empty generation stands for the current one.
func (b *Bucket) Open(ctx context.Context, name, of string) (io.ReadCloser, error) {
	response, err := b.download(ctx, name, generation(of))
	if err != nil {
		return nil, fmt.Errorf("gs://%s/%s: %w", b.name, name, err)
	}
	return response.Body, nil
}

func (b *Bucket) read(ctx context.Context, name string) ([]byte, generation, error) {
	response, err := b.download(ctx, name, whichever)
	if notFound(err) {
		return nil, absent, nil
	} else if err != nil {
		return nil, absent, err
	}
	defer response.Body.Close()
	current := generation(response.Header.Get("X-Goog-Generation"))
	if current == whichever {
		return nil, absent, errors.New("the answer names no generation, so it is not Cloud Storage's")
	}
	data, err := backend.ReadBody(response.Body)
	return data, current, err
}

type attributes struct {
	Name       string
	Generation generation
}

func (b *Bucket) generationOf(ctx context.Context, name string) (generation, error) {
	query := map[string]string{"fields": "generation"}
	object, err := ask[attributes](ctx, b, call{method: http.MethodGet, path: b.object(name), query: query})
	if notFound(err) {
		return absent, nil
	}
	return object.Generation, err
}

// write stores an object if it still has the expected generation, and gives the new one.
func (b *Bucket) write(ctx context.Context, name string, data []byte, expected generation) (generation, error) {
	checksum := binary.BigEndian.AppendUint32(nil, crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
	description, err := json.Marshal(map[string]string{"name": name, "crc32c": base64.StdEncoding.EncodeToString(checksum)})
	if err != nil {
		return absent, err
	}
	// Writing to a buffer cannot fail.
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for _, content := range [][]byte{description, data} {
		part, _ := parts.CreatePart(textproto.MIMEHeader{"Content-Type": {"application/json"}})
		_, _ = part.Write(content)
	}
	_ = parts.Close()
	header := b.keyHeader()
	header.Set("Content-Type", "multipart/related; boundary="+parts.Boundary())
	object, err := ask[attributes](ctx, b, call{
		method: http.MethodPost, path: "/upload/storage/v1/" + b.objects(), header: header, body: body.Bytes(),
		query: map[string]string{"uploadType": "multipart", "name": name, "ifGenerationMatch": string(expected), "kmsKeyName": b.kmsKey},
	})
	return object.Generation, err
}

// remove succeeds too if the object is gone, or has another generation than the expected one and so stays.
func (b *Bucket) remove(ctx context.Context, name string, expected generation) error {
	query := map[string]string{"ifGenerationMatch": string(expected)}
	response, err := b.send(ctx, call{method: http.MethodDelete, path: b.object(name), query: query})
	if notFound(err) || conditionFailed(err) {
		return nil
	} else if err != nil {
		return err
	}
	return response.Body.Close()
}

// list gives the names with a prefix, less those that have the delimiter after it.
func (b *Bucket) list(ctx context.Context, prefix, delimiter string) ([]string, error) {
	var names []string
	query := map[string]string{"prefix": prefix, "delimiter": delimiter, "fields": "items(name),nextPageToken"}
	for {
		page, err := ask[struct {
			Items         []attributes
			NextPageToken string
		}](ctx, b, call{method: http.MethodGet, path: b.objects(), query: query})
		if err != nil {
			return nil, fmt.Errorf("list the bucket %q: %w", b.name, err)
		}
		for _, object := range page.Items {
			names = append(names, object.Name)
		}
		if page.NextPageToken == "" {
			return names, nil
		}
		query["pageToken"] = page.NextPageToken
	}
}

// List, Get, Put and Delete are those of objectlog.Objects.
func (b *Bucket) List(ctx context.Context, prefix string) ([]string, error) {
	return b.list(ctx, prefix, "")
}

func (b *Bucket) Get(ctx context.Context, name string) ([]byte, error) {
	data, _, err := b.read(ctx, name)
	return data, err
}

func (b *Bucket) Put(ctx context.Context, name string, data []byte) error {
	_, err := b.write(ctx, name, data, whichever)
	return err
}

func (b *Bucket) Delete(ctx context.Context, name string) error {
	return b.remove(ctx, name, whichever)
}
