package keys

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/httpclient"
)

const (
	serviceRetries = 2
	mostRedirects  = 3
	largestAnswer  = 1 << 20
)

// errNoCiphertext refuses a key that could never be found again.
var errNoCiphertext = errors.New("the server's answer lacks the encrypted key")

// service is a key service that speaks JSON over HTTP.
type service struct {
	transport http.RoundTripper
	header    http.Header
	// reason finds the server's own words in the body of a refusal.
	reason func(body []byte) string
}

// call sends a request, and tries again after what may be a passing fault. Making or unwrapping a key twice does no harm.
func call[Answer, Request any](ctx context.Context, s service, method, address string, request Request) (answer Answer, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	sent, err := retryablehttp.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return answer, httpclient.WithoutURL(err)
	}
	maps.Copy(sent.Header, s.header)
	sent.Header.Set("Content-Type", "application/json")
	client := &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: s.transport, Timeout: backend.AnswerTimeout, CheckRedirect: checkRedirect},
		RetryWaitMin: 250 * time.Millisecond, RetryWaitMax: 2 * time.Second, RetryMax: serviceRetries,
		CheckRetry: retryablehttp.DefaultRetryPolicy, Backoff: retryablehttp.DefaultBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	defer client.HTTPClient.CloseIdleConnections()
	response, err := client.Do(sent)
	if err != nil {
		return answer, fmt.Errorf("%s: %w", httpclient.Redact(sent.URL), httpclient.WithoutURL(err))
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	switch {
	case err != nil:
		return answer, fmt.Errorf("the answer of %s broke off: %w", httpclient.Redact(sent.URL), err)
	case response.StatusCode != http.StatusOK:
		err = fmt.Errorf("%s answered %d %s", httpclient.Redact(sent.URL), response.StatusCode, http.StatusText(response.StatusCode))
		if reason := s.reason(body); reason != "" {
			err = fmt.Errorf("%w: %.500q", err, reason)
		}
		return answer, err
	case json.Unmarshal(body, &answer) != nil:
		return answer, fmt.Errorf("the answer of %s is not the JSON that is expected", httpclient.Redact(sent.URL))
	}
	return answer, nil
}

// checkRedirect lets a standby server name the active one, but sends no token and no key in the clear.
func checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case len(via) > mostRedirects:
		return errors.New("too many redirects")
	case via[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("the server redirects from https to an insecure address")
	}
	return nil
}
