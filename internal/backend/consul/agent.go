package consul

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/tfhost/tfhost/internal/backend/webapi"
)

// mostOperations is Consul's limit for one transaction.
const mostOperations = 64

var errNotConsul = errors.New("the answer is not that of a Consul agent")

// agent is the HTTP API of a Consul agent.
type agent struct {
	client *webapi.Client
	base   url.URL
	// name is the address for people.
	name   string
	header http.Header
	// scope has the datacenter, the namespace and the partition.
	scope url.Values
}

// entry is a key with its value. One that does not exist has the index 0.
type entry struct {
	Key, Session string
	Value        []byte
	ModifyIndex  uint64
}

// operation is a step of a transaction.
type operation struct {
	Verb, Key    string
	Value        []byte `json:",omitempty"`
	Session      string `json:",omitempty"`
	Index, Flags uint64 `json:",omitzero"`
}

func (a *agent) call(ctx context.Context, method, path string, query url.Values, body []byte) (webapi.Answer, error) {
	target, all := a.base, maps.Clone(a.scope)
	maps.Copy(all, query)
	target.Path, target.RawQuery = target.Path+"/v1/"+path, all.Encode()
	answer, err := a.client.Do(ctx, webapi.Request{Method: method, URL: target.String(), Header: a.header, Body: body})
	if err == nil && !answer.Succeeded() {
		err = &webapi.Refusal{Status: answer.Status, Reason: string(answer.Body)}
	}
	return answer, err
}

// read gives nothing if there is no such key. Only Consul itself is believed in that, not a proxy before it.
func read[T any](ctx context.Context, a *agent, key string, query url.Values) (result []T, err error) {
	query.Set("consistent", "")
	answer, err := a.call(ctx, http.MethodGet, "kv/"+key, query, nil)
	switch {
	case webapi.Refused(err, http.StatusNotFound) && answer.Header.Get("X-Consul-Index") != "":
		return nil, nil
	case err != nil:
		return nil, err
	case json.Unmarshal(answer.Body, &result) != nil:
		return nil, errNotConsul
	}
	return result, nil
}

func (a *agent) get(ctx context.Context, key string) (entry, error) {
	entries, err := read[entry](ctx, a, key, url.Values{})
	if len(entries) == 0 {
		return entry{}, err
	}
	return entries[0], nil
}

// list gives every entry whose key has the prefix.
func (a *agent) list(ctx context.Context, prefix string) ([]entry, error) {
	return read[entry](ctx, a, prefix, url.Values{"recurse": {""}})
}

// children gives the keys with the prefix, each as far as its next slash.
func (a *agent) children(ctx context.Context, prefix string) ([]string, error) {
	return read[string](ctx, a, prefix, url.Values{"keys": {""}, "separator": {"/"}})
}

func (a *agent) put(ctx context.Context, key string, value []byte) error {
	_, err := a.call(ctx, http.MethodPut, "kv/"+key, nil, value)
	return err
}

// transact carries out all operations or none, and gives the entries that they checked or wrote.
func (a *agent) transact(ctx context.Context, operations ...operation) ([]entry, error) {
	steps := make([]struct{ KV operation }, len(operations))
	for i, op := range operations {
		steps[i].KV = op
	}
	body, err := json.Marshal(steps)
	if err != nil {
		return nil, err
	}
	answer, err := a.call(ctx, http.MethodPut, "txn", nil, body)
	if err != nil && !rolledBack(err) {
		return nil, err
	}
	var outcome struct {
		Results []struct{ KV entry }
		Errors  []struct{ What string }
	}
	if json.Unmarshal(answer.Body, &outcome) != nil {
		return nil, errNotConsul
	}
	if err != nil {
		var reasons []string
		for _, failure := range outcome.Errors {
			reasons = append(reasons, failure.What)
		}
		return nil, &webapi.Refusal{Status: answer.Status, Reason: strings.Join(reasons, "; ")}
	}
	entries := make([]entry, len(outcome.Results))
	for i, result := range outcome.Results {
		entries[i] = result.KV
	}
	return entries, nil
}

func rolledBack(err error) bool { return webapi.Refused(err, http.StatusConflict) }

// denied reports a refusal by the token's policy, which in a transaction is one more reason to roll back.
func denied(err error) bool {
	return webapi.Refused(err, http.StatusForbidden) || webapi.Says(err, "Permission denied")
}

func tooLarge(err error) bool {
	return webapi.Refused(err, http.StatusRequestEntityTooLarge) || webapi.Says(err, "too large")
}
