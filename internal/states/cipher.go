package states

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/encryption"
	"github.com/tfhost/tfhost/internal/project"
)

// HomeOf gives the project whose configuration goes with a state file: that of the file's directory if it has a
// configuration, and otherwise this one. If the file lies where a workspace's state does, it names that workspace too.
func (m *Manager) HomeOf(file string) (home *project.Project, workspace string) {
	dir := filepath.Dir(m.Project.Path(file))
	if filepath.Base(filepath.Dir(dir)) == local.WorkspacesDir {
		dir, workspace = filepath.Dir(filepath.Dir(dir)), filepath.Base(dir)
	} else if filepath.Base(file) == local.FileName {
		workspace = backend.DefaultWorkspace
	}
	home = m.Project.At(dir)
	if file == "" || dir == m.Project.Dir || !home.HasConfiguration() {
		return m.Project, workspace
	}
	return home, workspace
}

// Encryption gives the ciphers of a workspace, or of the current one if the name is empty.
func (m *Manager) Encryption(ctx context.Context, workspace string) (*encryption.Setup, hcl.Diagnostics) {
	return m.Project.Encryption(ctx, cmp.Or(workspace, m.currentWorkspace()))
}

// currentWorkspace leaves a bad name to whatever opens the state.
func (m *Manager) currentWorkspace() string {
	name, _ := m.WorkspaceName()
	return name
}

// cipherFor gives the cipher of a request's state, or nil. A file that the user has named to a state command goes by
// the configuration beside it, and may be in the clear, as what "state pull" prints is.
func (m *Manager) cipherFor(ctx context.Context, request Request) (*encryption.Cipher, hcl.Diagnostics) {
	home, workspace := m.Project, request.Workspace
	visiting := request.File != "" && !request.OwnFile
	if visiting {
		home, workspace = m.HomeOf(request.File)
	}
	setup, diags := home.Encryption(ctx, cmp.Or(workspace, m.currentWorkspace()))
	switch {
	case diags.HasErrors():
		return nil, diags
	case visiting:
		return setup.State.AlsoPlain(), diags
	}
	return setup.State, diags
}

// open opens a session with the encryption that goes with the request.
func (m *Manager) open(ctx context.Context, options backend.Options, request Request) (*backend.Session, hcl.Diagnostics) {
	cipher, diags := m.cipherFor(ctx, request)
	if diags.HasErrors() {
		return nil, diags
	}
	session, more := openWith(ctx, options, cipher)
	return session, append(diags, more...)
}

func openWith(ctx context.Context, options backend.Options, cipher *encryption.Cipher) (*backend.Session, hcl.Diagnostics) {
	if cipher != nil {
		options.Cipher = cipher
	}
	return backend.Open(ctx, options)
}

// Decrypt gives a state or a journal of the current workspace in the clear. One that is so already stays as it is.
func (m *Manager) Decrypt(ctx context.Context, data []byte) ([]byte, hcl.Diagnostics) {
	isJournal := journal.IsJournal(data)
	if !isJournal && !encryption.IsEncrypted(data) {
		return data, nil
	}
	setup, diags := m.Encryption(ctx, "")
	if diags.HasErrors() {
		return nil, diags
	}
	open := func(stored []byte) ([]byte, error) {
		plain, _, err := setup.State.AlsoPlain().Open(ctx, stored)
		return plain, err
	}
	decrypt := open
	if isJournal {
		decrypt = journal.Codec{Open: open}.Reveal
	}
	plain, err := decrypt(data)
	return plain, append(diags, diag.Sentence("Cannot decrypt the file", err)...)
}
