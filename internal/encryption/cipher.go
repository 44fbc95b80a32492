package encryption

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// ErrPlain is the error of a cipher that is given data in the clear, and has no method for that.
var ErrPlain = errors.New(`it is not encrypted, and the encryption settings allow no unencrypted data. ` +
	`To encrypt it, name an "unencrypted" method in a fallback block for one apply`)

// Cipher encrypts and decrypts one kind of file: states, plans, or the states of a data source. It is safe for concurrent use.
type Cipher struct {
	// primary writes. If it is nil, data is written in the clear.
	primary *method
	// readers are the methods that decrypt, in the order in which they are tried.
	readers    []*method
	takesPlain bool

	mu sync.Mutex
	// encrypt is primary with its keys, once Ready has got those, and meta is their metadata.
	encrypt transform
	meta    map[string][]byte
}

// AlsoPlain gives a cipher that takes data in the clear too, and writes as c does.
func (c *Cipher) AlsoPlain() *Cipher {
	if c == nil {
		return nil
	}
	return &Cipher{primary: c.primary, readers: c.readers, takesPlain: true}
}

// Encrypts reports whether Seal hides anything. It is false of a nil Cipher.
func (c *Cipher) Encrypts() bool { return c != nil && c.primary != nil }

// Ready gets the keys to write with, which Seal otherwise does on its first call.
func (c *Cipher) Ready(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.primary == nil || c.encrypt != nil {
		return nil
	}
	meta := map[string][]byte{}
	values, err := c.primary.withKeys(writingKeys(ctx, meta))
	if err != nil {
		return err
	}
	encrypt, err := c.primary.kind.encrypter(values)
	if err != nil {
		return c.primary.blame(err)
	}
	c.encrypt, c.meta = encrypt, meta
	return nil
}

// Seal gives data as it is to be stored: one line of JSON, or the data itself if the cipher does not encrypt.
func (c *Cipher) Seal(ctx context.Context, plain []byte) ([]byte, error) {
	if !c.Encrypts() {
		return plain, nil
	}
	if err := c.Ready(ctx); err != nil {
		return nil, fmt.Errorf("it cannot be encrypted: %w", err)
	}
	sealed, err := c.encrypt(ctx, plain)
	if err != nil {
		return nil, fmt.Errorf("it cannot be encrypted: %w", c.primary.blame(err))
	}
	return json.Marshal(envelope{head: headOf(plain), Meta: c.meta, Data: sealed, Version: envelopeVersion})
}

// Open gives what was sealed. It reports whether Seal would use the same method, rather than a fallback having served.
// A nil Cipher takes only data in the clear.
func (c *Cipher) Open(ctx context.Context, stored []byte) (plain []byte, current bool, err error) {
	switch encrypted := IsEncrypted(stored); {
	case !encrypted && (c == nil || c.takesPlain):
		return stored, !c.Encrypts(), nil
	case !encrypted:
		return nil, false, ErrPlain
	case c == nil || len(c.readers) == 0:
		return nil, false, errors.New("it is encrypted, and neither an encryption block nor TF_ENCRYPTION has a method for it")
	}
	e, err := decodeEnvelope(stored)
	if err != nil {
		return nil, false, err
	}
	var failures []string
	for _, m := range c.readers {
		plain, err := m.decrypt(ctx, e)
		if err == nil {
			return plain, m == c.primary, nil
		}
		failures = append(failures, err.Error())
	}
	// A program that runs for long must not go on with a key that has been replaced at its source.
	c.readers[0].Keys.Forget()
	return nil, false, fmt.Errorf("decryption failed. %s", strings.Join(failures, "; and "))
}

func (m *method) decrypt(ctx context.Context, e envelope) ([]byte, error) {
	var lacking []string
	values, err := m.withKeys(readingKeys(ctx, e.Meta, &lacking))
	if err != nil {
		return nil, err
	}
	decrypt, err := m.kind.decrypter(values)
	if errors.Is(err, errNoKey) && len(lacking) > 0 {
		err = fmt.Errorf("it is the wrong key: the data was encrypted with the key providers %q, and not with %s. "+
			"One that was renamed needs its old name as its encrypted_metadata_alias", slices.Sorted(maps.Keys(e.Meta)), lacking[0])
	}
	if err != nil {
		return nil, m.blame(err)
	}
	plain, err := decrypt(ctx, e.Data)
	if err == nil && !e.fits(plain) {
		err = errWrongKey
	}
	return plain, m.blame(err)
}
