package backend_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/encryption"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
)

// cipherOf gives a cipher whose key counts up from first. It may also take data in the clear.
func cipherOf(t *testing.T, first int, fallback bool) *encryption.Cipher {
	settings := fmt.Sprintf(`TF_ENCRYPTION=method "aes_gcm" "m" {
		  keys = { encryption_key = range(%d, %d), decryption_key = range(%[1]d, %[2]d) }
		}
		state { method = method.aes_gcm.m }`, first, first+16)
	setup, diags := project.New(project.Options{Dir: t.TempDir(), Env: []string{settings}}).Encryption(t.Context(), "default")
	succeed(t, diags)
	if fallback {
		return setup.State.AlsoPlain()
	}
	return setup.State
}

func with(o backend.Options, cipher backend.Cipher) backend.Options {
	o.Cipher = cipher
	return o
}

// expectHidden looks for the objects' type, which every entry and every state has, on the server and on the machines.
func (s *server) expectHidden(t *testing.T, machines ...backend.Options) {
	t.Helper()
	all := map[string][]byte{"the state": s.state}
	for _, name := range s.pieceNames() {
		all[name] = s.pieces[name]
	}
	for _, o := range machines {
		check(t, filepath.WalkDir(filepath.Dir(o.ErroredPath), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				all[path], err = os.ReadFile(path)
			}
			return err
		}))
	}
	for name, data := range all {
		if bytes.Contains(data, []byte("test_object")) {
			t.Errorf("%s is in the clear: %.300s", name, data)
		}
	}
}

func TestEncryptedJournalIsReplayedOnAnotherMachine(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		first := with(s.machine(t), cipherOf(t, 0, false))
		s.stalled(t, first)
		s.expectHidden(t, first)
		for name, cipher := range map[string]backend.Cipher{"no key": nil, "a wrong key": cipherOf(t, 1, true)} {
			if _, diags := backend.Open(t.Context(), with(s.machine(t), cipher)); !strings.Contains(diags.Error(), "crypt") {
				t.Errorf("with %s: %v", name, diags)
			}
		}
		second := with(s.machine(t), cipherOf(t, 0, false))
		next := begin(t.Context(), t, second)
		check(t, next.create("new"))
		succeed(t, next.end())
		session := openWith(t, s.again(second))
		if got := storetest.Sees(session); got != "done new flying?" {
			t.Errorf("the next run sees %q", got)
		}
		succeed(t, session.Verify(t.Context()))
		s.expectHidden(t, first, second)
	})
}

// Whoever can write to the store could otherwise change an encrypted state without its key.
func TestPlainPieceIsRefusedBesideAnEncryptedState(t *testing.T) {
	s, cipher := newServer(true), cipherOf(t, 0, false)
	s.stalled(t, with(s.machine(t), cipher))
	open := func(line []byte) ([]byte, error) {
		plain, _, err := cipher.Open(t.Context(), line)
		return plain, err
	}
	name := s.pieceNames()[0]
	plain, err := journal.Codec{Open: open}.Reveal(s.pieces[name])
	check(t, err)
	s.pieces[name] = plain
	if _, diags := backend.Open(t.Context(), with(s.machine(t), cipher)); !strings.Contains(diags.Error(), "it is not encrypted") {
		t.Errorf("got %v", diags)
	}
}

func TestPlainJournalIsSetAsideEncrypted(t *testing.T) {
	s := newServer(true)
	first := s.machine(t)
	s.stalled(t, first)
	s.peerAdds(t, storetest.Created("theirs"))
	o := with(s.again(first), cipherOf(t, 0, true))
	next := begin(t.Context(), t, o)
	check(t, next.create("new"))
	succeed(t, next.end())
	if !exists("", o.JournalPath+".unapplied") {
		t.Error("the journal was not kept")
	}
	s.expectHidden(t, o)
}

func TestRescuedStateIsEncrypted(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		cipher := cipherOf(t, 0, false)
		o := with(s.machine(t, "TFHOST_STORE_TIMEOUT=0s"), cipher)
		a := begin(t.Context(), t, o)
		check(t, a.create("a"))
		s.fail(func(string) error { return errAway })
		if !a.end().HasErrors() {
			t.Fatal("the state was written")
		}
		s.expectHidden(t, o)
		if plain, _, err := cipher.Open(t.Context(), readFile(t, "", o.ErroredPath)); !bytes.Contains(plain, []byte("test_object")) {
			t.Errorf("the rescued state is %q: %v", plain, err)
		}
	})
}

// failingCipher is an external method that stops working.
type failingCipher struct {
	backend.Cipher
	broken atomic.Bool
}

func (c *failingCipher) Seal(ctx context.Context, plain []byte) ([]byte, error) {
	if c.broken.Load() {
		return nil, errors.New("the program has gone")
	}
	return c.Cipher.Seal(ctx, plain)
}

func TestCipherThatFailsStopsTheRunAndWritesNothingInTheClear(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		cipher := &failingCipher{Cipher: cipherOf(t, 0, false)}
		o := with(s.machine(t, "TFHOST_STORE_TIMEOUT=0s"), cipher)
		a := begin(t.Context(), t, o)
		check(t, a.create("done"))
		intent := a.intend("flying")
		cipher.broken.Store(true)
		if a.record(intent, "flying") == nil || a.create("more") == nil || !strings.Contains(a.end().Error(), "the program has gone") {
			t.Error("the run goes on, or does not say why it has stopped")
		}
		s.expectHidden(t, o)
		if got := storetest.Sees(openWith(t, with(s.machine(t), cipher.Cipher))); got != "done flying?" {
			t.Errorf("the next run sees %q", got)
		}
	})
}
