package keys

import (
	"context"
	"sync"
)

// Ring keeps the keys that have been derived or fetched, so that each costs its time once.
// It is safe for concurrent use, and its zero value is empty.
type Ring struct {
	mu    sync.Mutex
	slots map[slotName]*slot
}

// Identity is the same for two key providers only if they have the same type and arguments.
type Identity [32]byte

type slotName struct {
	source Identity
	// A slot is either for the key to write with, or for the one that reads what has the metadata.
	writes bool
	meta   string
}

type slot struct {
	mu  sync.Mutex
	key Key
}

// twoKeys is a source whose key for reading may be another than the one that wrote.
type twoKeys interface{ hasTwoKeys() }

// reusing is a source that may write with a key that it has recalled, if that is as strong as a new one.
type reusing interface{ wouldMake(meta []byte) bool }

// New gives the source's key to write with.
func (r *Ring) New(ctx context.Context, id Identity, source Source) (Key, error) {
	key, err := r.fill(slotName{source: id, writes: true}, func() (Key, error) { return source.New(ctx) })
	if _, differ := source.(twoKeys); err == nil && !differ {
		r.offer(slotName{source: id, meta: string(key.Meta)}, key)
	}
	return key, err
}

// Recall gives the source's key for what was stored with the metadata.
func (r *Ring) Recall(ctx context.Context, id Identity, source Source, meta []byte) ([]byte, error) {
	key, err := r.fill(slotName{source: id, meta: string(meta)}, func() (Key, error) {
		secret, err := source.Recall(ctx, meta)
		return Key{secret, meta}, err
	})
	if reuser, ok := source.(reusing); ok && len(key.Secret) > 0 && reuser.wouldMake(meta) {
		r.offer(slotName{source: id, writes: true}, key)
	}
	return key.Secret, err
}

// Forget drops all keys, for when one has turned out to be wrong.
func (r *Ring) Forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.slots = nil
}

func (r *Ring) offer(name slotName, key Key) {
	_, _ = r.fill(name, func() (Key, error) { return key, nil })
}

// fill gives a slot's key, and calls get if it has none yet.
func (r *Ring) fill(name slotName, get func() (Key, error)) (Key, error) {
	s := r.slot(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.key.Secret) == 0 {
		key, err := get()
		if err != nil {
			return Key{}, err
		}
		s.key = key
	}
	return s.key, nil
}

func (r *Ring) slot(name slotName) *slot {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.slots == nil {
		r.slots = map[slotName]*slot{}
	}
	if r.slots[name] == nil {
		r.slots[name] = &slot{}
	}
	return r.slots[name]
}
