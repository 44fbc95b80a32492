package tfe

import "encoding/json"

// document is the form of a request, and of each relationship in it. T is a resource or a list of them.
type document[T resource | []resource] struct {
	Data T `json:"data"`
}

// resource is any object that tfhost sends.
type resource struct {
	Type          string        `json:"type"`
	ID            string        `json:"id,omitempty"`
	Attributes    attributes    `json:"attributes,omitzero"`
	Relationships relationships `json:"relationships,omitzero"`
}

type attributes struct {
	Name          string `json:"name,omitempty"`
	ExecutionMode string `json:"execution-mode,omitempty"`
	// Key and Value are of a tag, and Reason is of a lock.
	Key    string `json:"key,omitempty"`
	Value  string `json:"value,omitempty"`
	Reason string `json:"reason,omitempty"`
	*versionAttributes
}

type versionAttributes struct {
	Serial  uint64 `json:"serial"`
	Lineage string `json:"lineage"`
	MD5     string `json:"md5"`
	Force   bool   `json:"force"`
	Outputs []byte `json:"json-state-outputs"`
	State   []byte `json:"state,omitempty"`
}

type relationships struct {
	Project  *document[resource]   `json:"project,omitempty"`
	Run      *document[resource]   `json:"run,omitempty"`
	Tags     *document[[]resource] `json:"tags,omitempty"`
	Bindings *document[[]resource] `json:"tag-bindings,omitempty"`
}

func encode[T resource | []resource](sent T) []byte {
	body, _ := json.Marshal(document[T]{sent}) // Nothing in these types can fail to encode.
	return body
}
