package tfe

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/statefile"
)

// The server takes a moment over an upload. The pause between looks doubles from the first to the last.
const (
	firstPendingPause = 20 * time.Millisecond
	lastPendingPause  = time.Second
)

type store struct {
	*service
	// name is the server's for the workspace.
	name string

	lockID string
	known  backend.Known
	// current is the version last read or written.
	current heading
	// uploadFailed says that the server may be waiting for a version that will never come.
	uploadFailed bool
}

// heading is what the server knows of a version. It has no ID if there is no state.
type heading struct {
	id, lineage string
	serial      uint64
}

// headingOf needs only what an encrypted state also has in the clear.
func headingOf(id string, data []byte) heading {
	h := heading{id: id}
	_ = json.Unmarshal(jsonscan.Member(data, "lineage"), &h.lineage)
	_ = json.Unmarshal(jsonscan.Member(data, "serial"), &h.serial)
	return h
}

type stateVersion struct {
	ID         string
	Attributes struct {
		Status   string
		Download string `json:"hosted-state-download-url"`
		Upload   string `json:"hosted-state-upload-url"`
	}
}

func (s *store) Location() string { return s.hostname + "/" + s.fullName() }

func (s *store) Read(ctx context.Context) ([]byte, error) {
	w, err := s.find(ctx)
	if err != nil {
		return nil, err
	}
	version, err := s.currentVersion(ctx, w)
	if err != nil {
		return nil, err
	}
	data, err := s.download(ctx, version)
	if err == nil {
		s.known.Is(data)
		s.current = headingOf(version.ID, data)
	}
	return data, err
}

func (s *store) currentVersion(ctx context.Context, w workspace) (stateVersion, error) {
	if w.ID == "" {
		return stateVersion{}, nil
	}
	version, err := fetch[stateVersion](ctx, s.api, http.MethodGet, w.path("current-state-version"), nil)
	switch {
	case !missing(err):
		return version, err
	case w.Relationships.Current.Data.ID != "":
		return version, errors.New("the workspace has a state, and the token may not read it")
	}
	return version, nil
}

func (s *store) download(ctx context.Context, version stateVersion) ([]byte, error) {
	if version.ID == "" {
		return nil, nil
	}
	data, err := s.transfer(ctx, http.MethodGet, version.Attributes.Download, nil)
	if err == nil && len(data) == 0 {
		return nil, fmt.Errorf("its version %s has no content", version.ID)
	}
	return data, err
}

// Write takes the lock for the moment if the run has none, as the server takes no state for a workspace that is not locked.
func (s *store) Write(ctx context.Context, data []byte) error {
	if s.lockID != "" {
		return s.write(ctx, data)
	}
	// If another has the lock, it is for the server to say whether this token may write.
	if err := s.Lock(ctx, backend.NewLockInfo("state-write", nil)); err != nil && !errors.As(err, new(*statefile.LockedError)) {
		return err
	}
	return errors.Join(s.write(ctx, data), s.Unlock(ctx))
}

// write looks first, as the server has no conditional write.
func (s *store) write(ctx context.Context, data []byte) error {
	w, err := s.find(ctx)
	if err != nil {
		return err
	}
	if s.lockID != "" && !w.mayBeLockedBy(s.lockID) {
		return statefile.ErrLockLost
	}
	if _, err := s.catchUp(ctx, w); err != nil {
		return err
	}
	s.known.Trying(data)
	id, err := s.addVersion(ctx, w, data)
	if err == nil {
		s.current = headingOf(id, data)
	} else if stored, _ := s.catchUp(ctx, w); !bytes.Equal(stored, data) {
		// Otherwise the refusal was of a second try, after a first whose answer was lost.
		return err
	}
	s.uploadFailed = false
	s.known.Wrote()
	return nil
}

// catchUp takes on the current version if it is one of this store's own, and gives its content if it is a new one.
func (s *store) catchUp(ctx context.Context, w workspace) ([]byte, error) {
	version, err := s.currentVersion(ctx, w)
	if err != nil || version.ID == s.current.id {
		return nil, err
	}
	data, err := s.download(ctx, version)
	if err != nil {
		return nil, err
	}
	if !s.known.Has(data) {
		return nil, statefile.ErrChanged
	}
	s.current = headingOf(version.ID, data)
	return data, nil
}

// addVersion announces a version, uploads it and waits until it is the current one.
func (s *store) addVersion(ctx context.Context, w workspace, data []byte) (string, error) {
	s.uploadFailed = true
	fresh := s.describe(data)
	version, err := fetch[stateVersion](ctx, s.api, http.MethodPost, w.path("state-versions"), encode(fresh))
	if webapi.Says(err, "missing") && webapi.Says(err, ": state") {
		// An old server takes the content in the same request.
		fresh.Attributes.State = data
		version, err = fetch[stateVersion](ctx, s.api, http.MethodPost, w.path("state-versions"), encode(fresh))
		return version.ID, err
	}
	if err != nil {
		return "", err
	}
	if _, err := s.transfer(ctx, http.MethodPut, version.Attributes.Upload, data); err != nil {
		return "", fmt.Errorf("the upload failed: %w", err)
	}
	return version.ID, whilePending(ctx, func() error {
		now, err := fetch[stateVersion](ctx, s.api, http.MethodGet, "state-versions/"+url.PathEscape(version.ID), nil)
		switch now.Attributes.Status {
		case "pending":
			return errPending
		case "discarded":
			return errors.New("the server has discarded the version")
		}
		return err
	})
}

var errPending = errors.New("the server is still waiting for the latest version of the state, or working on it")

func whilePending(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(backend.AnswerTimeout)
	for pause := firstPendingPause; ; pause = min(2*pause, lastPendingPause) {
		if err := try(); !errors.Is(err, errPending) || time.Now().After(deadline) || backend.Pause(ctx, pause) != nil {
			return err
		}
	}
}

// describe forces a version that does not follow from the current one, as whoever writes that has been asked already.
func (s *store) describe(data []byte) resource {
	next := headingOf("", data)
	fresh := resource{Type: "state-versions", Attributes: attributes{versionAttributes: &versionAttributes{
		Serial: next.serial, Lineage: next.lineage, MD5: fmt.Sprintf("%x", md5.Sum(data)), Outputs: outputsOf(data),
		Force: s.current.id != "" && (next.lineage != s.current.lineage || next.serial <= s.current.serial),
	}}}
	if s.runID != "" {
		fresh.Relationships.Run = &document[resource]{resource{Type: "runs", ID: s.runID}}
	}
	return fresh
}

// outputsOf gives the outputs as `show -json` has them. The server shows them, and Terraform's `output` reads them from there.
// An encrypted state has none to give.
func outputsOf(data []byte) []byte {
	outputs := map[string]struct {
		Sensitive bool            `json:"sensitive"`
		Value     json.RawMessage `json:"value"`
		Type      json.RawMessage `json:"type"`
	}{}
	_ = json.Unmarshal(jsonscan.Member(data, "outputs"), &outputs)
	encoded, _ := json.Marshal(outputs) // It has just been read as JSON.
	return encoded
}
