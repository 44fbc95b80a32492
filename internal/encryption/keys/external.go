package keys

import (
	"context"
	"encoding/json"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/encryption/program"
)

const noMeta = `{"external_data":null}`

func externalSchema() Schema {
	return Schema{Arguments: backend.Arguments(backend.Of(cty.List(cty.String), "command")), Required: []string{"command"}}
}

type externalSource struct{ program program.Program }

type externalAnswer struct {
	Keys struct {
		ForWriting []byte `json:"encryption_key"`
		ForReading []byte `json:"decryption_key"`
	} `json:"keys"`
	Meta struct {
		Data json.RawMessage `json:"external_data"`
	} `json:"meta"`
}

func openExternal(v backend.Values) (Source, error) {
	p, err := program.FromArgument(v, "command", "OpenTofu-External-Key-Provider")
	return externalSource{p}, err
}

func (s externalSource) New(ctx context.Context) (Key, error) {
	answer, err := program.Ask[externalAnswer](ctx, s.program, []byte(noMeta))
	if err != nil {
		return Key{}, err
	}
	return withMeta(answer.Keys.ForWriting, answer.Meta)
}

func (s externalSource) Recall(ctx context.Context, meta []byte) ([]byte, error) {
	if len(meta) == 0 {
		meta = []byte(noMeta)
	}
	if !json.Valid(meta) {
		return nil, errMeta
	}
	answer, err := program.Ask[externalAnswer](ctx, s.program, meta)
	return answer.Keys.ForReading, err
}

func (externalSource) hasTwoKeys() {}
