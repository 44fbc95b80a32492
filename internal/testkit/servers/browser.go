package servers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// Browser is a headless Chromium behind its WebDriver server. It can open files, and reach no host.
type Browser struct {
	*process
	session string
}

// StartBrowser starts the driver of the package "chromium".
func StartBrowser(ctx context.Context, pkg string) (*Browser, error) {
	port := freePort(ctx)
	base, err := newProcess(port)
	if err != nil {
		return nil, err
	}
	b := &Browser{process: base}
	cmd := command(filepath.Join(pkg, "bin", "chromedriver"), fmt.Sprint("--port=", port))
	cmd.Env = []string{"HOME=" + base.dir, "PATH=" + os.Getenv("PATH")}
	err = b.start(ctx, cmd, func(ctx context.Context) error { return b.request(ctx, http.MethodGet, "/status", nil, nil) })
	arguments := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1100,960",
		"--user-data-dir=" + filepath.Join(base.dir, "profile"),
	}
	if os.Geteuid() == 0 {
		// Chromium does not start as root otherwise.
		arguments = append(arguments, "--no-sandbox")
	}
	var started struct{ SessionID string }
	if err == nil {
		err = b.request(ctx, http.MethodPost, "/session", Parameters{"capabilities": Parameters{"alwaysMatch": Parameters{
			"goog:chromeOptions": Parameters{"args": arguments}, "goog:loggingPrefs": Parameters{"browser": "ALL"},
		}}}, &started)
	}
	if err != nil {
		b.process.Stop()
		return nil, err
	}
	b.session = "/session/" + started.SessionID
	return b, nil
}

// Parameters are a JSON object of the WebDriver protocol.
type Parameters map[string]any

// Do posts a command of the session, such as "url", and decodes its value into result unless that is nil.
func (b *Browser) Do(ctx context.Context, command string, parameters Parameters, result any) error {
	return b.request(ctx, http.MethodPost, b.session+"/"+command, parameters, result)
}

// Stop closes the browser, and then its driver.
func (b *Browser) Stop() {
	_ = b.request(context.Background(), http.MethodDelete, b.session, nil, nil)
	b.process.Stop()
}

func (b *Browser) request(ctx context.Context, method, path string, parameters Parameters, result any) error {
	var body []byte
	var err error
	if parameters != nil {
		body, err = json.Marshal(parameters)
	}
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+b.Address+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct{ Value json.RawMessage }
	switch err := json.NewDecoder(response.Body).Decode(&answer); {
	case err != nil:
		return err
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: %s", path, answer.Value)
	case result != nil:
		return json.Unmarshal(answer.Value, result)
	}
	return nil
}
