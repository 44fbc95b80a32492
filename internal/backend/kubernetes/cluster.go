package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
)

// What to ask for, to get whole objects or their metadata alone.
const (
	whole        = "application/json"
	metadataOnly = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1," + whole
	metadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," + whole
)

var errNotKubernetes = errors.New("the answer is not that of a Kubernetes API server")

// cluster is one namespace of an API server. client-go logs in, and the two kinds of object are plain JSON here,
// since its typed clients would bring in every kind that there is.
type cluster struct {
	// location is the server's host and the namespace.
	location        string
	secrets, leases collection
	transport       *http.Transport
}

func newCluster(v backend.Values, namespace string) (*cluster, error) {
	config, err := loadConfig(v, serviceAccountDir)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, errors.New("host is neither a URL nor a host and a port")
	}
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	transport := webapi.NewTransport(v, trust)
	if config.Proxy != nil {
		transport.Proxy = config.Proxy
	}
	loggedIn, err := rest.HTTPWrappersForConfig(config, transport)
	if err != nil {
		return nil, err
	}
	client := webapi.New(loggedIn)
	return &cluster{
		location: server.Host + server.Path + "/" + namespace, transport: transport,
		secrets: collection{client, server.JoinPath("api/v1/namespaces", namespace, "secrets").String()},
		leases:  collection{client, server.JoinPath("apis/coordination.k8s.io/v1/namespaces", namespace, "leases").String()},
	}, nil
}

// object is a secret or a lease. One that does not exist has no resource version.
type object struct {
	Metadata meta.ObjectMeta   `json:"metadata"`
	Type     string            `json:"type,omitempty"`
	Data     map[string][]byte `json:"data,omitempty"`
	Spec     struct {
		// Holder counts as one even if it is empty.
		Holder *string `json:"holderIdentity,omitempty"`
	} `json:"spec,omitzero"`
}

func (o object) exists() bool { return o.Metadata.ResourceVersion != "" }

// collection is the objects of one kind.
type collection struct {
	client *webapi.Client
	url    string
}

func (c collection) call(ctx context.Context, method, suffix, accept string, body []byte) ([]byte, error) {
	header := http.Header{"Accept": {accept}, "Content-Type": {whole}}
	answer, err := c.client.Do(ctx, webapi.Request{Method: method, URL: c.url + suffix, Header: header, Body: body})
	if err != nil || answer.Succeeded() {
		return answer.Body, err
	}
	var status struct{ Message string }
	_ = json.Unmarshal(answer.Body, &status)
	return nil, &webapi.Refusal{Status: answer.Status, Reason: status.Message}
}

func decodeObject(body []byte) (result object, err error) {
	if json.Unmarshal(body, &result) != nil || !result.exists() {
		return object{}, errNotKubernetes
	}
	return result, nil
}

func (c collection) get(ctx context.Context, name, accept string) (object, error) {
	body, err := c.call(ctx, http.MethodGet, "/"+name, accept, nil)
	switch {
	case webapi.Refused(err, http.StatusNotFound):
		return object{Metadata: meta.ObjectMeta{Name: name}}, nil
	case err != nil:
		return object{}, err
	}
	return decodeObject(body)
}

// list gives the objects with the labels as they were at one moment.
func (c collection) list(ctx context.Context, with labels.Set) ([]object, error) {
	return c.listAs(ctx, with, whole)
}

func (c collection) listMetadata(ctx context.Context, with labels.Set) ([]object, error) {
	return c.listAs(ctx, with, metadataList)
}

func (c collection) listAs(ctx context.Context, with labels.Set, accept string) ([]object, error) {
	body, err := c.call(ctx, http.MethodGet, "?labelSelector="+url.QueryEscape(with.String()), accept, nil)
	if err != nil {
		return nil, err
	}
	var list struct {
		Kind  string
		Items []object
	}
	if json.Unmarshal(body, &list) != nil || list.Kind == "" {
		return nil, errNotKubernetes
	}
	return list.Items, nil
}

// save creates an object, or updates it on condition that it still has its version.
func (c collection) save(ctx context.Context, o object) (object, error) {
	o.Metadata.ManagedFields = nil
	body, err := json.Marshal(o)
	if err != nil {
		return object{}, err
	}
	if o.exists() {
		body, err = c.call(ctx, http.MethodPut, "/"+o.Metadata.Name, whole, body)
	} else {
		body, err = c.call(ctx, http.MethodPost, "", whole, body)
	}
	if err != nil {
		return object{}, err
	}
	return decodeObject(body)
}

// outdated reports whether a save failed because the object is not as it was read.
func outdated(err error) bool { return webapi.Refused(err, http.StatusConflict, http.StatusNotFound) }

// delete succeeds if there is no such object.
func (c collection) delete(ctx context.Context, name string) error {
	_, err := c.call(ctx, http.MethodDelete, "/"+name, whole, nil)
	if webapi.Refused(err, http.StatusNotFound) {
		return nil
	}
	return err
}
