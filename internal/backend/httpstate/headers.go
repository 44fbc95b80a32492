package httpstate

import (
	"fmt"
	"net/http"

	"golang.org/x/net/http/httpguts"
)

// newHeaders checks the argument "headers". Its errors show no value, as one is usually a token.
func newHeaders(given map[string]string, username string) (http.Header, error) {
	headers := http.Header{}
	for name, value := range given {
		switch canonical := http.CanonicalHeaderKey(name); {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, fmt.Errorf("headers: %q is not the name of a header", name)
		case value == "" || !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("headers: the value of %q is empty, or has a line break or another control character", name)
		case canonical == "Content-Type" || canonical == "Content-Md5":
			return nil, fmt.Errorf("headers: %q is set by the backend itself", name)
		case canonical == "Authorization" && username != "":
			return nil, fmt.Errorf("headers: only one of %q and username may be set", name)
		}
		headers.Set(name, value)
	}
	return headers, nil
}
