// Package login has what the logins to Azure and Google Cloud share. They are in the packages below it.
package login

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/textfile"
)

const (
	maxAnswer    = 1 << 20
	maxComplaint = 600
)

// Ask sends a request, and decodes the JSON of a success. Its errors lack the address's query, which may hold a secret.
func Ask[T any](client *http.Client, request *http.Request) (answer T, err error) {
	address := request.URL.Host + request.URL.Path
	response, err := client.Do(request)
	if err != nil {
		return answer, fmt.Errorf("%s: %w", address, httpclient.WithoutURL(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	switch {
	case err != nil:
		return answer, fmt.Errorf("the answer of %s broke off: %w", address, err)
	case response.StatusCode != http.StatusOK:
		return answer, fmt.Errorf("%s answered %d: %s", address, response.StatusCode, Complaint(body))
	case json.Unmarshal(body, &answer) != nil:
		return answer, fmt.Errorf("the answer of %s is not the JSON that was expected", address)
	}
	return answer, nil
}

// Complaint quotes the start of a refusal, on one line.
func Complaint(text []byte) string {
	return fmt.Sprintf("%.*q", maxComplaint, strings.Join(strings.Fields(string(text)), " "))
}

// ReadText gives a file's text without the white space around it.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	data, err = textfile.Decode(data)
	return strings.TrimSpace(string(data)), err
}
