package backend

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/diag"
)

// Cipher stands between a session and all that it stores: the state, the journals, the backups and a rescued state.
// So a store needs to know nothing of encryption, except that its bytes may be any JSON object with a serial and a lineage.
type Cipher interface {
	// Encrypts reports whether Seal hides anything.
	Encrypts() bool
	// Ready gets the keys that Seal needs.
	Ready(ctx context.Context) error
	// Seal gives data as it is to be stored: a JSON object on one line, or the data itself if the cipher does not encrypt.
	Seal(ctx context.Context, plain []byte) ([]byte, error)
	// Open undoes Seal. It reports whether Seal would use the same method as the data has.
	Open(ctx context.Context, stored []byte) (plain []byte, current bool, err error)
}

// Encrypts reports whether the session encrypts what it writes.
func (s *Session) Encrypts() bool { return s.options.Cipher != nil && s.options.Cipher.Encrypts() }

// Encrypted reports whether the store's state is encrypted.
func (s *Session) Encrypted() bool { return s.sealed != nil }

// readyCipher lets a run that may write learn of a key that it cannot get before it does any work.
func (s *Session) readyCipher(ctx context.Context) hcl.Diagnostics {
	if s.options.ReadOnly || !s.Encrypts() {
		return nil
	}
	if err := s.options.Cipher.Ready(ctx); err != nil {
		return diag.Errorf("Cannot get the encryption key", "For %s: %s.", s.Location(), err)
	}
	return nil
}

// Seal gives data as the session would store it. It does not stop when ctx is cancelled: an interrupt must not lose a result.
func (s *Session) Seal(ctx context.Context, plain []byte) ([]byte, error) {
	if !s.Encrypts() {
		return plain, nil
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	return s.options.Cipher.Seal(ctx, plain)
}

// Unseal undoes Seal, or Backup.
func (s *Session) Unseal(ctx context.Context, stored []byte) ([]byte, error) {
	plain, _, err := s.unseal(ctx, stored)
	return plain, err
}

func (s *Session) unseal(ctx context.Context, stored []byte) (plain []byte, current bool, err error) {
	if s.options.Cipher == nil || len(stored) == 0 {
		return stored, true, nil
	}
	return s.options.Cipher.Open(ctx, stored)
}

// Backup gives the store's state as it may be kept in a file. Under encryption that is never in the clear,
// and needs no key that is on its way out.
func (s *Session) Backup(ctx context.Context) ([]byte, error) {
	switch {
	case s.byFallback && s.Encrypts():
		return s.Seal(ctx, s.stored)
	case s.Encrypted():
		return s.sealed, nil
	}
	return s.stored, nil
}

// keepBackup puts the store's state in a file that is never overwritten, and gives the file's path.
func (s *Session) keepBackup(ctx context.Context, path string) (string, error) {
	data, err := s.Backup(ctx)
	if err != nil {
		return "", err
	}
	return keep(s.options.Disk, path, data)
}

// codec gives the journals' lines the state's encryption.
func (s *Session) codec(ctx context.Context) (c journal.Codec) {
	if s.options.Cipher != nil {
		c.Open = func(line []byte) ([]byte, error) { return s.Unseal(ctx, line) }
	}
	if s.Encrypts() {
		c.Seal = func(line []byte) ([]byte, error) { return s.Seal(ctx, line) }
	}
	return c
}

// writeToStore stores a state, encrypted unless it is to be in the clear.
func (s *Session) writeToStore(ctx context.Context, plain []byte, inClear bool) (err error) {
	data, sealed := plain, []byte(nil)
	if s.Encrypts() && !inClear {
		sealed, err = s.Seal(ctx, plain)
		if err != nil {
			return err
		}
		data = sealed
	}
	if backUp := s.options.Store.BackUpAs; backUp != nil && s.byFallback {
		backup, err := s.Backup(ctx)
		if err != nil {
			return err
		}
		backUp(backup)
	}
	if err := s.call(ctx, func(ctx context.Context) error { return s.options.Store.Write(ctx, data) }); err != nil {
		return err
	}
	s.sealed, s.byFallback = sealed, false
	return nil
}
