package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	storageSuffix = "azure.localhost"
	blobHost      = StorageAccount + ".blob." + storageSuffix
	accountPath   = "/subscriptions/" + Subscription + "/resourceGroups/" + ResourceGroup +
		"/providers/Microsoft.Storage/storageAccounts/" + StorageAccount
)

// Where Resource Manager has the storage account, and the client secret that Entra ID refuses.
const (
	Subscription  = "test-subscription"
	ResourceGroup = "test-group"
	WrongSecret   = "wrong-secret"
)

// Azure stands in for a private Azure cloud: its metadata, Entra ID and Resource Manager, and HTTPS before a blob server.
// Its tokens say how they were obtained, as "TENANT CLIENT SECRET-OR-ASSERTION SCOPE".
type Azure struct {
	// Host is for metadata_host.
	Host string
	// Link is the way to the proxy by which clients reach the storage account's own host, which has no port and no address.
	Link *Link
	// Env has a client use and trust all this.
	Env []string
}

// AzureForTest runs until the test ends. The blobs are at an address that speaks HTTP, which is the
// endpoint that Resource Manager names.
func AzureForTest(t testing.TB, blobs string) *Azure {
	t.Helper()
	transport := &http.Transport{MaxIdleConnsPerHost: 32}
	t.Cleanup(transport.CloseIdleConnections)
	quiet := log.New(io.Discard, "", 0)
	mux := azureServices(blobs)
	front := &httputil.ReverseProxy{Transport: transport, ErrorLog: quiet, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", blobs
	}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == blobHost {
			front.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	}))
	certificate, trust := selfSigned(t, blobHost)
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, quiet
	server.StartTLS()
	t.Cleanup(server.Close)

	a := &Azure{Host: server.Listener.Addr().String()}
	proxy := httptest.NewServer(tunnel(a.Host, blobHost))
	t.Cleanup(proxy.Close)
	a.Link = LinkForTest(t, proxy.Listener.Addr().String())
	a.Env = []string{"ARM_METADATA_HOST=" + a.Host, "HTTPS_PROXY=http://" + a.Link.Address, "SSL_CERT_FILE=" + trust}
	return a
}

// tunnel is a proxy that leads HTTPS for the hosts to one address, and refuses every other host.
func tunnel(address string, hosts ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect && slices.Contains(hosts, strings.TrimSuffix(r.Host, ":443")) {
			connect(w, r, address)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	}
}

func connect(w http.ResponseWriter, r *http.Request, address string) {
	server, err := new(net.Dialer).DialContext(r.Context(), "tcp", address)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	passes := func(int) bool { return true }
	go relay(client, server, passes)
	relay(server, client, passes)
}

func azureServices(blobs string) *http.ServeMux {
	mux := http.NewServeMux()
	document := func(pattern, text string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			self := "https://" + r.Host
			if strings.HasPrefix(r.URL.Path, accountPath) && !strings.HasSuffix(r.Header.Get("Authorization"), self+"/.default") {
				http.Error(w, "the token is not for Resource Manager", http.StatusUnauthorized)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = strings.NewReplacer("SELF", self, "TENANT", r.PathValue("tenant")).WriteString(w, text)
		})
	}
	document("GET /metadata/endpoints", `{"name": "Test", "resourceManager": "SELF/", "microsoftGraphResourceId": "SELF/graph",
		"authentication": {"loginEndpoint": "SELF/", "audiences": ["SELF/"], "tenant": "common", "identityProvider": "AAD"},
		"suffixes": {"storage": "`+storageSuffix+`", "keyVaultDns": "vault.`+storageSuffix+`"}}`)
	document("GET /{tenant}/v2.0/.well-known/openid-configuration", `{"issuer": "SELF/TENANT/v2.0",
		"authorization_endpoint": "SELF/TENANT/oauth2/v2.0/authorize", "token_endpoint": "SELF/TENANT/oauth2/v2.0/token"}`)
	document("GET "+accountPath, fmt.Sprintf(`{"properties": {"primaryEndpoints": {"blob": "http://%s/%s/"}}}`, blobs, StorageAccount))
	document("POST "+accountPath+"/listKeys",
		`{"keys": [{"value": "cmVhZA==", "permissions": "READ"}, {"value": "`+StorageKey+`", "permissions": "FULL"}]}`)
	mux.HandleFunc("POST /{tenant}/oauth2/v2.0/token", issueToken)
	return mux
}

func issueToken(w http.ResponseWriter, r *http.Request) {
	proof := r.FormValue("client_secret") + r.FormValue("client_assertion")
	if proof == WrongSecret || r.FormValue("grant_type") != "client_credentials" {
		http.Error(w, `{"error": "invalid_client"}`, http.StatusUnauthorized)
		return
	}
	scope, _, _ := strings.Cut(r.FormValue("scope"), " ")
	token, _ := json.Marshal(strings.Join([]string{r.PathValue("tenant"), r.FormValue("client_id"), proof, scope}, " "))
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token": %s, "token_type": "Bearer", "expires_in": 3600}`, token)
}

// selfSigned gives a certificate for loopback and the names, and a file by which to trust it.
func selfSigned(t testing.TB, names ...string) (tls.Certificate, string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: names, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().AddDate(0, 0, 1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "trust.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, path
}
