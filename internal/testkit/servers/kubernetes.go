package servers

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// KubernetesToken may do everything in the cluster. KubernetesUserToken is that of the user "user", who needs a role.
const (
	KubernetesToken     = "test-kubernetes-token"
	KubernetesUserToken = "test-user-token"
)

// Kubernetes is a kube-apiserver with its etcd, and nothing else of a cluster.
type Kubernetes struct {
	*process
	etcd *process
	// Authority is the file of the certificate to trust.
	Authority string
	transport *http.Transport
}

// StartKubernetes starts the servers of the package "kubernetes".
func StartKubernetes(ctx context.Context, pkg string) (*Kubernetes, error) {
	port := freePort(ctx, 1, 2)
	base, baseErr := newProcess(port)
	etcd, etcdErr := newProcess(port + 1)
	if err := cmp.Or(baseErr, etcdErr); err != nil {
		return nil, err
	}
	k := &Kubernetes{process: base, etcd: etcd, Authority: filepath.Join(base.dir, "apiserver.crt")}
	err := k.startEtcd(ctx, pkg, port+2)
	if err == nil {
		err = k.startAPIServer(ctx, pkg, port)
	}
	if err != nil {
		k.Stop()
		return nil, err
	}
	return k, nil
}

func (k *Kubernetes) startEtcd(ctx context.Context, pkg string, peerPort int) error {
	cmd := command(filepath.Join(pkg, "bin", "etcd"), strings.Fields(fmt.Sprintf(
		"--data-dir=data --listen-client-urls=http://%[1]s --advertise-client-urls=http://%[1]s --listen-peer-urls=%[2]s "+
			"--initial-advertise-peer-urls=%[2]s --initial-cluster=default=%[2]s --unsafe-no-fsync",
		k.etcd.Address, fmt.Sprint("http://127.0.0.1:", peerPort)))...)
	cmd.Env = []string{"HOME=" + k.etcd.dir}
	return k.etcd.start(ctx, cmd, func(ctx context.Context) error {
		_, err := call(ctx, http.DefaultClient, http.MethodGet, "http://"+k.etcd.Address+"/health", "", "")
		return err
	})
}

func (k *Kubernetes) startAPIServer(ctx context.Context, pkg string, port int) error {
	key, err := signingKey()
	if err != nil {
		return err
	}
	users := KubernetesToken + ",admin,1,system:masters\n" + KubernetesUserToken + ",user,2\n"
	err = cmp.Or(os.WriteFile(filepath.Join(k.dir, "key"), key, 0o600), os.WriteFile(filepath.Join(k.dir, "users"), []byte(users), 0o600))
	if err != nil {
		return err
	}
	cmd := command(filepath.Join(pkg, "bin", "kube-apiserver"), strings.Fields(fmt.Sprintf(
		"--etcd-servers=http://%s --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port=%d --cert-dir=. "+
			"--token-auth-file=users --authorization-mode=RBAC --endpoint-reconciler-type=none --enable-priority-and-fairness=false "+
			"--service-account-key-file=key --service-account-signing-key-file=key --service-account-issuer=https://127.0.0.1",
		k.etcd.Address, port))...)
	cmd.Env = []string{"HOME=" + k.dir, "GOGC=400"}
	return k.start(ctx, cmd, func(ctx context.Context) error {
		authority, err := os.ReadFile(k.Authority)
		if err != nil {
			return err
		}
		k.transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: x509.NewCertPool()}, MaxIdleConnsPerHost: 16}
		k.transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(authority)
		client := &http.Client{Transport: k.transport}
		for _, path := range []string{"readyz", "api/v1/namespaces/default"} {
			if _, err := call(ctx, client, http.MethodGet, "https://"+k.Address+"/"+path, KubernetesToken, ""); err != nil {
				k.transport.CloseIdleConnections()
				return err
			}
		}
		return nil
	})
}

func signingKey() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	encoded, err := x509.MarshalECPrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded}), err
}

// Plain gives the API without TLS, over which a Wire could not tell requests from handshakes.
func (k *Kubernetes) Plain() http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: k.Address})
	proxy.Transport = k.transport
	return proxy
}

// Stop ends both servers and removes their data.
func (k *Kubernetes) Stop() {
	k.process.Stop()
	k.etcd.Stop()
}

// CallKubernetes makes a request with KubernetesToken to a server with no TLS, and gives the answer.
func CallKubernetes(ctx context.Context, address, method, path, body string) ([]byte, error) {
	return call(ctx, http.DefaultClient, method, "http://"+address+"/"+path, KubernetesToken, body)
}
