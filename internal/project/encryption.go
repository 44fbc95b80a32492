package project

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/encryption"
)

// Encryption gives the ciphers that the encryption block and TF_ENCRYPTION set up for a workspace. It fetches no key.
// Only the first call for a workspace gives the warnings.
func (p *Project) Encryption(ctx context.Context, workspace string) (*encryption.Setup, hcl.Diagnostics) {
	p.encryptionMu.Lock()
	defer p.encryptionMu.Unlock()
	if setup := p.encryption[workspace]; setup != nil {
		return setup, nil
	}
	options := p.EarlyOptions(ctx)
	options.Workspace = func() string { return workspace }
	block, sources, diags := config.LoadEncryption(options, p.Env.Get(config.EncryptionVariable))
	setup := &encryption.Setup{}
	if block != nil {
		setup, diags = encryption.New(block, encryption.Surroundings{Dir: p.Dir, Env: p.Env, Keys: &p.Memory.keys})
	}
	if len(diags) > 0 {
		p.Sources.Add(sources)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	p.encryption[workspace] = setup
	return setup, diags
}
