package login

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
	"github.com/tfhost/tfhost/internal/environ"
)

const (
	// idleConnections is enough for all that a journal asks at once.
	idleConnections = 32
	// A machine's own metadata service connects at once. Outside the cloud nothing does.
	metadataDialTimeout = 2 * time.Second
)

// NewClient gives a client for a cloud's services and its SDKs, with the environment's proxies and certificate authorities.
// It retries passing faults, and follows no redirect, which could take a token elsewhere. End with CloseIdleConnections.
func NewClient(env environ.Env) *http.Client {
	transport := webapi.NewTransport(backend.Values{Env: env}, nil)
	transport.MaxIdleConnsPerHost = idleConnections
	return withRetries(transport)
}

// MetadataClient is for the service that gives a machine its identity. It goes through no proxy, and keeps no connection.
func MetadataClient() *http.Client {
	dialer := &net.Dialer{Timeout: metadataDialTimeout}
	return withRetries(&http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, ResponseHeaderTimeout: backend.AnswerTimeout})
}

func withRetries(transport *http.Transport) *http.Client {
	api := webapi.New(transport)
	return &http.Client{Transport: retrying{api}, CheckRedirect: api.HTTP.CheckRedirect}
}

// retrying gives the SDKs, which take an http.Client, the retries of the other backends.
type retrying struct{ api *webapi.Client }

func (r retrying) RoundTrip(request *http.Request) (*http.Response, error) {
	var body bytes.Buffer
	if request.Body != nil {
		defer request.Body.Close()
		if _, err := body.ReadFrom(request.Body); err != nil {
			return nil, err
		}
	}
	answer, err := r.api.Do(request.Context(),
		webapi.Request{Method: request.Method, URL: request.URL.String(), Header: request.Header, Body: body.Bytes()})
	if err != nil {
		return nil, err
	}
	return &http.Response{
		Request: request, StatusCode: answer.Status, Status: http.StatusText(answer.Status), Header: answer.Header,
		Body: io.NopCloser(bytes.NewReader(answer.Body)), ContentLength: int64(len(answer.Body)),
	}, nil
}

func (r retrying) CloseIdleConnections() { r.api.HTTP.CloseIdleConnections() }
