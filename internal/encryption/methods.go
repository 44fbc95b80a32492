package encryption

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/encryption/keys"
	"github.com/tfhost/tfhost/internal/encryption/program"
)

// unencrypted is the type of method that leaves data as it is.
const unencrypted = "unencrypted"

var (
	errWrongKey = errors.New("the key or passphrase is wrong, or the data has been altered")
	errNoKey    = errors.New("there is no key to decrypt with")
)

// transform is one direction of a method, with its key.
type transform func(ctx context.Context, data []byte) ([]byte, error)

// methodKind is a type of method. Its functions check the arguments, and run nothing.
type methodKind struct {
	keys.Schema
	encrypter, decrypter func(backend.Values) (transform, error)
}

func methodKinds() map[string]methodKind {
	return map[string]methodKind{
		unencrypted: {Schema: keys.Schema{Arguments: backend.Arguments()}},
		"aes_gcm": {keys.Schema{
			Arguments: backend.Arguments(backend.Of(keys.Type(), "keys"), backend.Of(cty.List(cty.Number), "aad")),
			Required:  []string{"keys"},
		}, aesEncrypter, aesDecrypter},
		"external": {keys.Schema{
			Arguments: backend.Arguments(backend.Of(keys.Type(), "keys"), backend.Of(cty.List(cty.String), "encrypt_command", "decrypt_command")),
			Required:  []string{"encrypt_command", "decrypt_command"},
		}, externalEncrypter, externalDecrypter},
	}
}

// newGCM gives a cipher whose output is a random nonce, the ciphertext and the tag.
func newGCM(v backend.Values, use string) (gcm cipher.AEAD, aad []byte, err error) {
	key, keyErr := keys.Bytes(v.Nested("keys"), use)
	aad, aadErr := keys.Bytes(v, "aad")
	if err := cmp.Or(keyErr, aadErr); err != nil {
		return nil, nil, err
	}
	if len(key) == 0 && use == keys.ForReading {
		return nil, nil, errNoKey
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, nil, fmt.Errorf("AES-GCM needs a key length of 16, 24 or 32 bytes, and this key has %d", len(key))
	}
	gcm, err = cipher.NewGCMWithRandomNonce(block)
	return gcm, aad, err
}

func aesEncrypter(v backend.Values) (transform, error) {
	gcm, aad, err := newGCM(v, keys.ForWriting)
	return func(_ context.Context, plain []byte) ([]byte, error) { return gcm.Seal(nil, nil, plain, aad), nil }, err
}

func aesDecrypter(v backend.Values) (transform, error) {
	gcm, aad, err := newGCM(v, keys.ForReading)
	return func(_ context.Context, sealed []byte) ([]byte, error) {
		plain, err := gcm.Open(nil, nil, sealed, aad)
		if err != nil {
			return nil, errWrongKey
		}
		return plain, nil
	}, err
}

func externalEncrypter(v backend.Values) (transform, error) {
	return externalTransform(v, "encrypt_command", keys.ForWriting)
}

func externalDecrypter(v backend.Values) (transform, error) {
	return externalTransform(v, "decrypt_command", keys.ForReading)
}

// externalMessage goes to an external method, and comes back without the key.
type externalMessage struct {
	Key     []byte `json:"key,omitempty"`
	Payload []byte `json:"payload"`
}

func externalTransform(v backend.Values, command, use string) (transform, error) {
	key, keyErr := keys.Bytes(v.Nested("keys"), use)
	p, programErr := program.FromArgument(v, command, "OpenTofu-External-Encryption-Method")
	if err := cmp.Or(keyErr, programErr); err != nil {
		return nil, err
	}
	if v.Has("keys") && len(key) == 0 && use == keys.ForReading {
		return nil, errNoKey
	}
	// After an interrupt there are results yet to store.
	p.Shielded = use == keys.ForWriting
	return func(ctx context.Context, data []byte) ([]byte, error) {
		input, err := json.Marshal(externalMessage{key, data})
		if err != nil {
			return nil, err
		}
		answer, err := program.Ask[externalMessage](ctx, p, input)
		if err == nil && len(answer.Payload) == 0 {
			err = fmt.Errorf("the program of %s gave no payload", command)
		}
		return answer.Payload, err
	}, nil
}
