package backend

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/statefile"
)

// AnswerTimeout is how long a server has to begin its answer, and callTimeout how long a
// store has for a whole call, with its retries.
const (
	AnswerTimeout = time.Minute
	callTimeout   = 10 * time.Minute
)

// ErrNoWorkspaces is from a backend that keeps only one state.
var ErrNoWorkspaces = errors.New("this backend has no workspace but the default one")

// ErrNoDefaultWorkspace is from a backend whose workspaces all have names of their own.
var ErrNoDefaultWorkspace = errors.New(`this backend has no default workspace: ` +
	`choose one with "tfhost workspace select", or create one with "tfhost workspace new"`)

// ErrRemoteExecution is from Store.Admit, for a workspace whose server makes the plans itself.
var ErrRemoteExecution = errors.New("tfhost does not support remote execution")

// Known is the states that a remote store may find in its place without another having written:
// the last one that it read or wrote, and those that it has tried to write since, for a write
// can take effect and still fail.
type Known struct {
	sums [][sha256.Size]byte
	// identities has the identity of each try.
	identities []string
}

// Is notes that the place has data.
func (k *Known) Is(data []byte) { *k = Known{sums: [][sha256.Size]byte{sha256.Sum256(data)}} }

// Trying notes that the place may come to have data, and gives its hash.
func (k *Known) Trying(data []byte) [sha256.Size]byte {
	k.sums = append(k.sums, sha256.Sum256(data))
	k.identities = append(k.identities, identityOf(data))
	return k.sums[len(k.sums)-1]
}

// Wrote notes that the last try succeeded.
func (k *Known) Wrote() {
	k.sums, k.identities = k.sums[len(k.sums)-1:], k.identities[len(k.identities)-1:]
}

// Sums are the states' SHA-256 hashes. Having no state counts as having an empty one.
func (k *Known) Sums() [][sha256.Size]byte { return k.sums }

// Has reports whether data is one of the states, even if the server has laid its JSON out anew.
func (k *Known) Has(data []byte) bool {
	if slices.Contains(k.sums, sha256.Sum256(data)) {
		return true
	}
	if identity := identityOf(data); identity != "" {
		return slices.Contains(k.identities, identity)
	}
	state, err := statefile.Decode(data)
	if err != nil || len(data) == 0 {
		return false
	}
	again, err := statefile.Encode(state)
	return err == nil && slices.Contains(k.sums, sha256.Sum256(again))
}

// identityOf tells one write of a marked or encrypted state from all others. It is empty for any other state.
func identityOf(data []byte) string {
	var sealed struct {
		Data []byte `json:"encrypted_data"`
	}
	if bytes.Contains(data, []byte(`"encryption_version"`)) && json.Unmarshal(data, &sealed) == nil && len(sealed.Data) > 0 {
		return fmt.Sprintf("%x", sha256.Sum256(sealed.Data))
	}
	return journal.Identity(data)
}

// ReadBody reads a state from an answer.
func ReadBody(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, statefile.MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("the answer broke off: %w", err)
	}
	return data, nil
}

// WrongLockID is the error of Backend.ForceUnlock for a lock that is another than the one named.
func WrongLockID(holder statefile.LockInfo, lockID string) error {
	return fmt.Errorf("the lock's ID is not %q: %w", lockID, &statefile.LockedError{Holder: holder})
}

// AliasedLockError is from a store whose lock has an ID of the server's choice, while its info keeps the UUID that its
// holder chose. Backend.ForceUnlock takes either.
type AliasedLockError struct {
	*statefile.LockedError
	UUID string
}

func (e *AliasedLockError) Unwrap() error { return e.LockedError }

// ErrNotLocked is the error of Backend.ForceUnlock if there is no lock.
var ErrNotLocked = errors.New("the state is not locked")

// Pause waits, unless ctx ends first.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// uninterrupted is the context for a call that must not be left half done.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
}
