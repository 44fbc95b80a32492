// Package keys has the key providers of an encryption block. Each makes a key to write with, and metadata from which
// it finds that key again. The metadata is OpenTofu's, so that each program reads what the other has written.
package keys

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/tfhost/tfhost/internal/backend"
)

// Key is a secret, and the JSON that is stored in the clear beside what it encrypts.
type Key struct{ Secret, Meta []byte }

// Source is a key provider with its arguments.
type Source interface {
	// New gives a key to encrypt with.
	New(ctx context.Context) (Key, error)
	// Recall gives the key that decrypts what was stored with the metadata. It may give none.
	Recall(ctx context.Context, meta []byte) ([]byte, error)
}

// Schema describes the body of a key_provider or method block.
type Schema struct {
	// Arguments is an object type whose attributes are all optional.
	Arguments cty.Type
	// Required names the arguments that must be set, and Blocks those that are written as nested blocks.
	Required, Blocks []string
}

// Kind is a type of key provider.
type Kind struct {
	Schema
	// Open checks the arguments. It contacts nothing.
	Open func(backend.Values) (Source, error)
	// NeedsNoMeta says that Recall may find a key with no metadata at all.
	NeedsNoMeta bool
}

// Kinds gives the types of key provider by name.
func Kinds() map[string]Kind {
	return map[string]Kind{
		"pbkdf2":      {Schema: pbkdf2Schema(), Open: openPBKDF2},
		"external":    {Schema: externalSchema(), Open: openExternal, NeedsNoMeta: true},
		"openbao":     {Schema: openBaoSchema(), Open: openOpenBao},
		"aws_kms":     {Schema: awsSchema(), Open: openAWS},
		"gcp_kms":     {Schema: gcpSchema(), Open: openGCP},
		"azure_vault": {Schema: azureSchema(), Open: openAzure},
	}
}

// The attributes of a key provider's value in an expression.
const (
	ForWriting = "encryption_key"
	ForReading = "decryption_key"
)

// Type is that of a key provider's value in an expression.
func Type() cty.Type {
	return backend.Arguments(backend.Of(cty.List(cty.Number), ForWriting, ForReading))
}

// Value gives a key provider's value. An expression is evaluated either to write or to read, so one key serves as both.
func Value(secret []byte) cty.Value {
	list := cty.ListValEmpty(cty.Number)
	if len(secret) > 0 {
		numbers := make([]cty.Value, len(secret))
		for i, b := range secret {
			numbers[i] = cty.NumberUIntVal(uint64(b))
		}
		list = cty.ListVal(numbers)
	}
	return cty.ObjectVal(map[string]cty.Value{ForWriting: list, ForReading: list})
}

// Bytes gives an argument that is a list of numbers.
func Bytes(v backend.Values, name string) (data []byte, err error) {
	if v.Has(name) && gocty.FromCtyValue(v.Object.GetAttr(name), &data) != nil {
		return nil, fmt.Errorf("%s must be a list of whole numbers from 0 to 255", name)
	}
	return data, nil
}

// maxLength is the length in bytes of the longest key or salt.
const maxLength = 1024

func length(v backend.Values, name string, fallback int) (int, error) {
	count, err := v.Count(name, fallback)
	if err != nil || count < 1 || count > maxLength {
		return 0, fmt.Errorf("%s must be a whole number from 1 to %d", name, maxLength)
	}
	return count, nil
}

func withMeta[Meta any](secret []byte, meta Meta) (Key, error) {
	if len(secret) == 0 {
		return Key{}, errors.New("it gave no key")
	}
	encoded, err := json.Marshal(meta)
	return Key{secret, encoded}, err
}

var errMeta = errors.New("the stored metadata is damaged, or is that of another type of key provider")
