package servers

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// The keys that a key service has, the token that it takes, and the host of the stand-in for an Azure key vault.
const (
	KeyName, OtherKeyName = "state-key", "other-key"
	KeyToken              = "key-token"
	KeyVaultHost          = "tests." + keyVaultService
	keyVaultService       = "vault." + storageSuffix
)

// KeyServices stands in for OpenBao's transit engine, AWS KMS, Google's Cloud KMS and Azure Key Vault.
// It unwraps a data key only for the key that wrapped it.
type KeyServices struct {
	// Env sends the clients of all four to it, and logs them in. Its proxy refuses every host but theirs.
	Env []string

	mu sync.Mutex
	// wrapped has each data key by the name of its key and its ciphertext.
	wrapped map[[2]string][]byte
}

// KeyServicesForTest runs until the test ends.
func KeyServicesForTest(t testing.TB) *KeyServices {
	t.Helper()
	k := &KeyServices{wrapped: map[[2]string][]byte{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/transit/", k.serveTransit)
	mux.HandleFunc("POST /{$}", k.serveAWS)
	mux.HandleFunc("POST /v1/projects/", k.serveGoogle)
	mux.HandleFunc("POST /google.cloud.kms.v1.KeyManagementService/{operation}", k.serveGoogleRPC)
	mux.HandleFunc("POST /keys/{name}/{rest...}", k.serveAzure)
	mux.HandleFunc("GET /common/discovery/instance", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"tenant_discovery_endpoint": "https://%s/tenant/v2.0/.well-known/openid-configuration"}`, r.Host)
	})
	mux.Handle("/tenant/", azureServices(""))

	hosts := []string{"cloudkms.googleapis.com", "login.microsoftonline.com", KeyVaultHost}
	certificate, trust := selfSigned(t, hosts...)
	secure, plain := httptest.NewUnstartedServer(mux), httptest.NewServer(mux)
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	secure.EnableHTTP2, secure.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	secure.StartTLS()
	proxy := httptest.NewServer(tunnel(secure.Listener.Addr().String(), hosts...))
	for _, server := range []*httptest.Server{secure, plain, proxy} {
		t.Cleanup(server.Close)
	}
	k.Env = []string{
		"HTTPS_PROXY=" + proxy.URL, "SSL_CERT_FILE=" + trust,
		"BAO_ADDR=" + plain.URL, "BAO_TOKEN=" + KeyToken,
		"AWS_ENDPOINT_URL=" + plain.URL, "AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey,
		"GOOGLE_OAUTH_ACCESS_TOKEN=" + KeyToken, "GCE_METADATA_HOST=" + plain.Listener.Addr().String(),
		"ARM_TENANT_ID=tenant", "ARM_CLIENT_ID=client", "ARM_CLIENT_SECRET=" + KeyToken, "ARM_USE_CLI=false", "ARM_USE_MSI=false",
	}
	return k
}

// Wrapped is the number of data keys that have been wrapped.
func (k *KeyServices) Wrapped() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return len(k.wrapped)
}

func (k *KeyServices) wrap(name string, secret []byte) []byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	ciphertext := rand.Text()
	k.wrapped[[2]string{name, ciphertext}] = secret
	return []byte(ciphertext)
}

// unwrap gives nil for what that key did not wrap.
func (k *KeyServices) unwrap(name string, ciphertext []byte) []byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.wrapped[[2]string{name, string(ciphertext)}]
}

func drawKey(length int) []byte {
	secret := make([]byte, length)
	_, _ = rand.Read(secret)
	return secret
}

func requestOf[T any](r *http.Request) (request T) {
	// A request that cannot be read asks for no key, and is refused for that.
	_ = json.NewDecoder(r.Body).Decode(&request)
	return request
}

// answerKey refuses unless the client has logged in and there is a data key to tell of.
func answerKey[T any](w http.ResponseWriter, loggedIn bool, secret []byte, answer T) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case !loggedIn:
		http.Error(w, `{"message": "not logged in"}`, http.StatusForbidden)
	case len(secret) == 0:
		http.Error(w, `{"message": "incorrect key"}`, http.StatusBadRequest)
	default:
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func (k *KeyServices) serveTransit(w http.ResponseWriter, r *http.Request) {
	type data struct {
		Bits       int    `json:"bits,omitempty"`
		Plaintext  []byte `json:"plaintext"`
		Ciphertext string `json:"ciphertext"`
	}
	message, name := requestOf[data](r), path.Base(r.URL.Path)
	switch path.Dir(r.URL.Path) {
	case "/v1/transit/datakey/plaintext":
		message.Plaintext = drawKey(message.Bits / 8)
		message.Ciphertext = string(k.wrap(name, message.Plaintext))
	case "/v1/transit/decrypt":
		message.Plaintext = k.unwrap(name, []byte(message.Ciphertext))
	}
	answerKey(w, r.Header.Get("X-Vault-Token") == KeyToken, message.Plaintext, map[string]data{"data": message})
}

func (k *KeyServices) serveAWS(w http.ResponseWriter, r *http.Request) {
	message := requestOf[struct {
		KeyID                     string `json:"KeyId"`
		KeySpec                   string
		Plaintext, CiphertextBlob []byte
	}](r)
	switch r.Header.Get("X-Amz-Target") {
	case "TrentService.GenerateDataKey":
		message.Plaintext = drawKey(map[string]int{"AES_128": 16, "AES_256": 32}[message.KeySpec])
		message.CiphertextBlob = k.wrap(message.KeyID, message.Plaintext)
	case "TrentService.Decrypt":
		message.Plaintext = k.unwrap(message.KeyID, message.CiphertextBlob)
	}
	answerKey(w, strings.Contains(r.Header.Get("Authorization"), "Credential="+AccessKey), message.Plaintext, message)
}

func (k *KeyServices) serveGoogle(w http.ResponseWriter, r *http.Request) {
	message := requestOf[map[string][]byte](r)
	name, operation, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1/"), ":")
	secret := message["plaintext"]
	if operation == "encrypt" {
		message = map[string][]byte{"ciphertext": k.wrap(name, secret)}
	} else {
		secret = k.unwrap(name, message["ciphertext"])
		message = map[string][]byte{"plaintext": secret}
	}
	answerKey(w, r.Header.Get("Authorization") == "Bearer "+KeyToken, secret, message)
}

// serveGoogleRPC is for OpenTofu, which speaks gRPC. Both requests have the key's name in field 1, and the data in field 2.
func (k *KeyServices) serveGoogleRPC(w http.ResponseWriter, r *http.Request) {
	const frameHeader = 5
	body, _ := io.ReadAll(r.Body)
	fields := map[protowire.Number][]byte{}
	for body = body[min(frameHeader, len(body)):]; len(body) > 0; {
		number, _, tagLength := protowire.ConsumeTag(body)
		value, length := protowire.ConsumeBytes(body[max(tagLength, 0):])
		if tagLength < 0 || length < 0 {
			break
		}
		fields[number], body = value, body[tagLength+length:]
	}
	field, value := protowire.Number(1), k.unwrap(string(fields[1]), fields[2])
	if r.PathValue("operation") == "Encrypt" {
		field, value = 2, k.wrap(string(fields[1]), fields[2])
	}
	message := protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), value)
	w.Header().Set("Content-Type", "application/grpc")
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	_, _ = w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...))
}

// serveAzure has one version of each key. A ciphertext of AES-GCM is good only with its nonce and its tag.
func (k *KeyServices) serveAzure(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "" {
		const challenge = `Bearer authorization="https://login.microsoftonline.com/tenant", resource="https://` + keyVaultService + `"`
		w.Header().Set("WWW-Authenticate", challenge)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	request := requestOf[map[string]string](r)
	answer := map[string]string{"kid": "https://" + r.Host + "/keys/" + r.PathValue("name") + "/1a2b"}
	value, _ := base64.RawURLEncoding.DecodeString(request["value"])
	name := r.PathValue("name") + request["alg"]
	switch r.PathValue("rest") {
	case "encrypt":
		if strings.HasSuffix(request["alg"], "GCM") {
			answer["iv"], answer["tag"] = "-_nonce_-AAA", "-_tag_-A"
		}
		value = k.wrap(name+answer["iv"]+answer["tag"], value)
	case "1a2b/decrypt":
		value = k.unwrap(name+request["iv"]+request["tag"], value)
	default:
		value = nil
	}
	answer["value"] = base64.RawURLEncoding.EncodeToString(value)
	answerKey(w, strings.HasSuffix(r.Header.Get("Authorization"), KeyToken+" https://"+keyVaultService+"/.default"), value, answer)
}
