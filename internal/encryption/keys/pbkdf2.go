package keys

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"hash"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
)

const (
	shortestPassphrase = 16
	defaultIterations  = 600_000
	fewestIterations   = 200_000
	// mostIterations keeps a damaged or planted state from costing hours.
	mostIterations = 100_000_000
	defaultLength  = 32
)

func pbkdf2Schema() Schema {
	return Schema{Arguments: backend.Arguments(
		backend.Of(cty.String, "passphrase", "hash_function"),
		backend.Of(cty.Number, "iterations", "key_length", "salt_length"),
		backend.Of(Type(), "chain"),
	)}
}

// derivation is the metadata of pbkdf2: all that it takes to derive a key, but for the passphrase.
type derivation struct {
	Salt         []byte `json:"salt"`
	Iterations   int    `json:"iterations"`
	HashFunction string `json:"hash_function"`
	KeyLength    int    `json:"key_length"`
}

func (d derivation) hash() func() hash.Hash {
	return map[string]func() hash.Hash{"sha256": sha256.New, "sha512": sha512.New}[d.HashFunction]
}

// derive cannot be stopped, so it is left to finish alone if the context ends.
func (d derivation) derive(ctx context.Context, passphrase []byte) ([]byte, error) {
	var key []byte
	done := make(chan error, 1)
	go func() {
		var err error
		key, err = pbkdf2.Key(d.hash(), string(passphrase), d.Salt, d.Iterations, d.KeyLength)
		done <- err
	}()
	select {
	case err := <-done:
		return key, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type passphraseSource struct {
	// The two are the same unless they come from a chain.
	forWriting, forReading []byte
	wanted                 derivation
	saltLength             int
}

func openPBKDF2(v backend.Values) (Source, error) {
	s := passphraseSource{wanted: derivation{HashFunction: cmp.Or(v.Text("hash_function"), "sha512")}}
	var keyErr, saltErr, iterationsErr, writingErr, readingErr error
	s.wanted.KeyLength, keyErr = length(v, "key_length", defaultLength)
	s.saltLength, saltErr = length(v, "salt_length", defaultLength)
	s.wanted.Iterations, iterationsErr = v.Count("iterations", defaultIterations)
	s.forWriting, writingErr = Bytes(v.Nested("chain"), ForWriting)
	s.forReading, readingErr = Bytes(v.Nested("chain"), ForReading)
	passphrase := v.Text("passphrase")
	switch {
	case v.Has("chain") == (passphrase != ""):
		return nil, errors.New("either passphrase or chain must be set, and not both")
	case passphrase != "" && len(passphrase) < shortestPassphrase:
		return nil, fmt.Errorf("the passphrase is too short: it must have at least %d characters", shortestPassphrase)
	case s.wanted.hash() == nil:
		return nil, errors.New(`hash_function must be "sha256" or "sha512"`)
	case iterationsErr == nil && s.wanted.Iterations < fewestIterations:
		return nil, fmt.Errorf("iterations must be at least %d, or the passphrase is too quick to guess", fewestIterations)
	case passphrase != "":
		s.forWriting, s.forReading = []byte(passphrase), []byte(passphrase)
	}
	return s, cmp.Or(keyErr, saltErr, iterationsErr, writingErr, readingErr)
}

func (s passphraseSource) New(ctx context.Context) (Key, error) {
	if len(s.forWriting) < shortestPassphrase {
		return Key{}, fmt.Errorf("the key of its chain is too short: it must have at least %d bytes", shortestPassphrase)
	}
	d := s.wanted
	d.Salt = randomBytes(s.saltLength)
	secret, err := d.derive(ctx, s.forWriting)
	if err != nil {
		return Key{}, err
	}
	return withMeta(secret, d)
}

func (s passphraseSource) Recall(ctx context.Context, meta []byte) ([]byte, error) {
	var d derivation
	switch err := json.Unmarshal(meta, &d); {
	case err != nil || len(d.Salt) == 0 || d.hash() == nil || d.Iterations < 1 || d.KeyLength < 1 || d.KeyLength > maxLength:
		return nil, errMeta
	case d.Iterations > mostIterations:
		return nil, fmt.Errorf("the stored metadata asks for more than the limit of %d iterations", mostIterations)
	case len(s.forReading) == 0:
		return nil, nil
	}
	return d.derive(ctx, s.forReading)
}

// wouldMake spares a run its second derivation. Each encryption has a nonce of its own, so the salt need not change.
func (s passphraseSource) wouldMake(meta []byte) bool {
	var d derivation
	return json.Unmarshal(meta, &d) == nil && string(s.forWriting) == string(s.forReading) && len(d.Salt) == s.saltLength &&
		d.Iterations == s.wanted.Iterations && d.HashFunction == s.wanted.HashFunction && d.KeyLength == s.wanted.KeyLength
}

func randomBytes(count int) []byte {
	data := make([]byte, count)
	_, _ = rand.Read(data) // It never fails.
	return data
}
