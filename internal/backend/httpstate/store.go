package httpstate

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/statefile"
)

type store struct {
	*server
	known backend.Known
	held  *statefile.LockInfo
}

// Location has only a hash of the query, which may hold a token and may also name the state.
func (s *store) Location() string {
	address := s.update.url
	location := address.Scheme + "://" + address.Host + address.EscapedPath()
	if address.RawQuery != "" {
		sum := sha256.Sum256([]byte(address.RawQuery))
		location += fmt.Sprintf(" (query %x)", sum[:4])
	}
	return location
}

func (s *store) Read(ctx context.Context) ([]byte, error) {
	data, err := s.get(ctx)
	if err == nil {
		s.known.Is(data)
	}
	return data, err
}

func (s *store) get(ctx context.Context) ([]byte, error) {
	answer, err := s.call(ctx, endpoint{http.MethodGet, s.update.url}, nil)
	switch {
	case err != nil:
		return nil, err
	case answer.status == http.StatusNotFound || answer.status == http.StatusNoContent:
		return nil, nil
	case answer.status != http.StatusOK:
		return nil, answer.refusal()
	case answer.md5 != "" && answer.md5 != contentMD5(answer.body):
		return nil, errors.New("the answer does not match its Content-MD5 header")
	}
	return answer.body, nil
}

// Write reads first, as the protocol has no conditional write.
func (s *store) Write(ctx context.Context, data []byte) error {
	current, err := s.get(ctx)
	if err != nil {
		return err
	}
	if !s.known.Has(current) {
		return statefile.ErrChanged
	}
	target := *s.update.url
	if s.held != nil {
		query := target.Query()
		query.Set("ID", s.held.ID)
		target.RawQuery = query.Encode()
	}
	s.known.Trying(data)
	answer, err := s.call(ctx, endpoint{s.update.method, &target}, data)
	switch {
	case err != nil:
		return err
	case answer.succeeded():
		s.known.Wrote()
		return nil
	case answer.locked() && s.held != nil:
		return fmt.Errorf("%w: %w", statefile.ErrLockLost, answer.refusal())
	default:
		return answer.refusal()
	}
}

// Lock does nothing without a lock_address.
func (s *store) Lock(ctx context.Context, info statefile.LockInfo) error {
	if s.lock.url == nil {
		return nil
	}
	answer, err := s.send(ctx, s.lock, info)
	if err != nil {
		return err
	}
	if answer.locked() {
		// A try whose answer was lost may have taken the lock.
		if holder := answer.holder(); holder.ID != info.ID {
			return &statefile.LockedError{Holder: holder}
		}
	} else if answer.status != http.StatusOK {
		return answer.refusal()
	}
	s.held = &info
	return nil
}

func (s *store) Unlock(ctx context.Context) error {
	held := s.held
	s.held = nil
	if held == nil || s.unlock.url == nil {
		return nil
	}
	return s.release(ctx, *held)
}

func (s *server) release(ctx context.Context, info statefile.LockInfo) error {
	answer, err := s.send(ctx, s.unlock, info)
	switch {
	case err != nil || answer.succeeded():
		return err
	case answer.locked():
		return backend.WrongLockID(answer.holder(), info.ID)
	default:
		return answer.refusal()
	}
}

func (s *server) send(ctx context.Context, to endpoint, info statefile.LockInfo) (answer, error) {
	body, err := json.Marshal(info)
	if err != nil {
		return answer{}, err
	}
	return s.call(ctx, to, body)
}

func (s *server) call(ctx context.Context, to endpoint, body []byte) (answer, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, to.method, to.url.String(), body)
	if err != nil {
		return answer{}, httpclient.WithoutURL(err)
	}
	maps.Copy(request.Header, s.headers)
	if s.username != "" {
		request.SetBasicAuth(s.username, s.password)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Content-MD5", contentMD5(body))
	}
	response, err := s.client.Do(request)
	if err != nil {
		return answer{}, fmt.Errorf("%s failed: %w", to.method, httpclient.WithoutURL(err))
	}
	defer response.Body.Close()
	result := answer{method: to.method, status: response.StatusCode}
	if !response.Uncompressed {
		result.md5 = response.Header.Get("Content-MD5")
	}
	result.body, err = backend.ReadBody(response.Body)
	return result, err
}

func contentMD5(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

type answer struct {
	method string
	status int
	md5    string
	body   []byte
}

func (a answer) succeeded() bool {
	return a.status == http.StatusOK || a.status == http.StatusCreated || a.status == http.StatusNoContent
}

func (a answer) locked() bool {
	return a.status == http.StatusConflict || a.status == http.StatusLocked
}

func (a answer) holder() (info statefile.LockInfo) {
	_ = json.Unmarshal(a.body, &info)
	return info
}

// refusal leaves out the body, in which a server may echo the request.
func (a answer) refusal() error {
	return fmt.Errorf("the server answered %s with %d %s", a.method, a.status, http.StatusText(a.status))
}
