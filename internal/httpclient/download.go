package httpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"time"
)

// MaxPackageSize limits a download, and what an archive unpacks to.
const MaxPackageSize = 8 << 30

const (
	progressInterval = 100 * time.Millisecond
	// A download may be silent for this many time-outs: its server may have to fetch it first.
	downloadPatience = 3
)

// Download saves a package as a file, with the token if there is one, or else with a login from the netrc file.
// It tells progress, if that is not nil, the bytes so far and the total, which is negative where the server does not say.
func (c *Client) Download(ctx context.Context, location *url.URL, token, name string, progress func(done, total int64)) error {
	if token == "" {
		var err error
		location, err = c.WithLogin(*location)
		if err != nil {
			return err
		}
	} else if location.Scheme != "https" {
		return fmt.Errorf("%s: the registry asks for its token to go with the download, and the address is not an https one", Redact(location))
	}
	return c.Save(ctx, withToken(location, token), name, progress)
}

// Save is Download for a request that has its own login, if it needs one.
func (c *Client) Save(ctx context.Context, request Request, name string, progress func(done, total int64)) error {
	return c.retry(ctx, request.URL, func() error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		patience := downloadPatience * c.timeout
		stalled := time.AfterFunc(patience, func() {
			cancel(fmt.Errorf("nothing came for %s; TF_REGISTRY_CLIENT_TIMEOUT lengthens the wait", patience))
		})
		defer stalled.Stop()
		response, err := c.send(ctx, request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		var told time.Time
		return save(name, response.Body, response.ContentLength, func(done int64) {
			stalled.Reset(patience)
			if progress != nil && time.Since(told) >= progressInterval {
				told = time.Now()
				progress(done, response.ContentLength)
			}
		})
	})
}

func save(name string, body io.Reader, total int64, advanced func(done int64)) error {
	file, err := os.Create(name)
	if err != nil {
		return permanent{err}
	}
	_, err = io.Copy(&meter{file: file, total: total, advanced: advanced}, body)
	return errors.Join(err, file.Close())
}

// meter writes to a file, counts, and keeps to MaxPackageSize.
type meter struct {
	file        *os.File
	done, total int64
	advanced    func(done int64)
}

func (m *meter) Write(data []byte) (int, error) {
	m.done += int64(len(data))
	if max(m.done, m.total) > MaxPackageSize {
		return 0, permanent{fmt.Errorf("the package is larger than the limit of %d GiB", MaxPackageSize>>30)}
	}
	m.advanced(m.done)
	n, err := m.file.Write(data)
	if err != nil {
		return n, permanent{err}
	}
	return n, nil
}
