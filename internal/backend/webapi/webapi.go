// Package webapi makes the requests of the backends whose servers speak plain HTTP, and tries them again.
package webapi

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/httpclient"
)

const (
	// A broken connection is tried again at once. An apply has more patience of its own.
	brokenTries = 3
	// The pause for a server that says it is busy doubles from the first, to about 16 seconds in all.
	busyTries      = 7
	firstBusyPause = 250 * time.Millisecond

	longestReason = 300
)

// Client is safe for concurrent use.
type Client struct{ HTTP http.Client }

// New gives a client that follows no redirect.
func New(transport http.RoundTripper) *Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{http.Client{Transport: transport, CheckRedirect: stay}}
}

// Request may reach the server more than once, so its sender must allow for meeting its own effect.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
}

// Answer is a whole answer, of any status.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// Succeeded reports whether the status is one of 2xx.
func (a Answer) Succeeded() bool { return a.Status/100 == 2 }

// Do gives the last answer. Its errors leave out the URL, which may be signed.
func (c *Client) Do(ctx context.Context, request Request) (Answer, error) {
	busy := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	for try := 1; ; try++ {
		answer, err := c.send(ctx, request)
		switch {
		case slices.Contains(busy, answer.Status) && try < busyTries:
			seconds, _ := strconv.ParseUint(answer.Header.Get("Retry-After"), 10, 6)
			if err := backend.Pause(ctx, max(firstBusyPause<<(try-1), time.Duration(seconds)*time.Second)); err != nil {
				return Answer{}, err
			}
		case (err != nil || answer.Status == http.StatusInternalServerError) && try < brokenTries && ctx.Err() == nil:
		default:
			return answer, err
		}
	}
}

func (c *Client) send(ctx context.Context, request Request) (Answer, error) {
	prepared, err := http.NewRequestWithContext(ctx, request.Method, request.URL, bytes.NewReader(request.Body))
	if err != nil {
		return Answer{}, httpclient.WithoutURL(err)
	}
	maps.Copy(prepared.Header, request.Header)
	prepared.Header.Set("User-Agent", "tfhost/"+compat.Version+" Terraform/"+compat.TerraformVersion)
	response, err := c.HTTP.Do(prepared)
	if err != nil {
		return Answer{}, fmt.Errorf("%s failed: %w", request.Method, httpclient.WithoutURL(err))
	}
	defer response.Body.Close()
	if response.Request.Method != request.Method {
		return Answer{}, fmt.Errorf("the server redirects %s to a page that would not carry it out", request.Method)
	}
	body, err := backend.ReadBody(response.Body)
	return Answer{response.StatusCode, response.Header, body}, err
}

// NewTransport gives one with the environment's proxies and the stores' time limit.
func NewTransport(v backend.Values, trust *tls.Config) *http.Transport {
	transport := httpclient.NewTransport(v.Env)
	transport.DisableCompression, transport.ResponseHeaderTimeout = false, backend.AnswerTimeout
	transport.TLSHandshakeTimeout = backend.AnswerTimeout
	if trust != nil {
		transport.TLSClientConfig = trust
	}
	return transport
}

// Refusal is an answer that is no success.
type Refusal struct {
	Status int
	// Reason is the server's own explanation, if it gave one.
	Reason string
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("the server answered %d %s", r.Status, http.StatusText(r.Status))
	if reason := strings.TrimSpace(r.Reason); reason != "" {
		text += fmt.Sprintf(": %.*q", longestReason, reason)
	}
	return text
}

// Refused reports whether err is a Refusal with one of the statuses.
func Refused(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && slices.Contains(statuses, refusal.Status)
}

// Says reports whether err is a Refusal whose reason has the words.
func Says(err error, words string) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && strings.Contains(refusal.Reason, words)
}
