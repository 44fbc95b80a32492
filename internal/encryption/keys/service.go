package keys

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/login"
)

// errNoCiphertext refuses a key that could never be found again.
var errNoCiphertext = errors.New("the server's answer lacks the encrypted key")

// post asks a key service that speaks JSON. The client may try again, since making or unwrapping a key twice does no harm.
func post[Answer, Request any](
	ctx context.Context, client *http.Client, address *url.URL, header http.Header, request Request,
) (answer Answer, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	sent, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return answer, httpclient.WithoutURL(err)
	}
	maps.Copy(sent.Header, header)
	sent.Header.Set("Content-Type", "application/json")
	return login.Ask[Answer](client, sent)
}
