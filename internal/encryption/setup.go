// Package encryption encrypts states, journals and plans as an encryption block says, in the format that OpenTofu reads.
package encryption

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/encryption/keys"
	"github.com/tfhost/tfhost/internal/environ"
)

const invalidSummary = "Invalid encryption configuration"

// Surroundings are what key providers and methods run in.
type Surroundings struct {
	Dir  string
	Env  environ.Env
	Keys *keys.Ring
}

// Setup has a cipher for each kind of file, which is nil if the block says nothing of that kind. The zero value has none.
type Setup struct {
	State, Plan *Cipher

	remote        map[string]*Cipher
	remoteDefault *Cipher
}

// New checks the methods that the block's targets name, and their key providers. It fetches no key.
func New(block *config.Encryption, surroundings Surroundings) (*Setup, hcl.Diagnostics) {
	b := builder{block: block, surroundings: surroundings, methods: map[string]*method{}, providers: map[string]*keyProvider{}}
	s := &Setup{State: b.cipher(block.State), Plan: b.cipher(block.Plan), remoteDefault: b.cipher(block.RemoteDefault)}
	s.remote = map[string]*Cipher{}
	for _, name := range slices.Sorted(maps.Keys(block.Remote)) {
		s.remote[name] = b.cipher(block.Remote[name])
	}
	if b.diags.HasErrors() {
		for _, d := range b.diags {
			// With these a message would show the values that the expression refers to.
			d.Expression, d.EvalContext = nil, nil
		}
		return nil, b.diags
	}
	switch {
	case s.State == nil && s.Plan == nil && len(s.remote) == 0 && s.remoteDefault == nil:
		b.add(diag.Warningf("Nothing is encrypted", "The encryption settings have no state block and no plan block."))
	case s.State != nil && s.State.takesPlain || s.Plan != nil && s.Plan.takesPlain:
		b.add(diag.Warningf("Unencrypted method configured", "With it, data in the clear is accepted, from whoever wrote it. "+
			"Remove the method once every workspace's state has been written as it is meant to be."))
	}
	if s.Plan == nil && s.State.Encrypts() {
		// A plan holds the whole state.
		s.Plan = s.State.AlsoPlain()
	}
	return s, b.diags
}

// Remote gives the cipher of a terraform_remote_state. It goes by the instance's address, less its type and a first "module.".
func (s *Setup) Remote(reader addrs.AbsResourceInstance) *Cipher {
	name := reader.Resource.Name + reader.Key.String()
	if module := reader.Module.String(); module != "" {
		name = strings.TrimPrefix(module, "module.") + "." + name
	}
	return cmp.Or(s.remote[name], s.remoteDefault)
}

// builder makes each part once. A part that is wrong stays nil in its map.
type builder struct {
	block        *config.Encryption
	surroundings Surroundings
	diags        hcl.Diagnostics
	methods      map[string]*method
	providers    map[string]*keyProvider
	// chain has the key providers that are being made, each needed by the one before.
	chain []string
}

func (b *builder) add(diags hcl.Diagnostics) bool {
	b.diags = append(b.diags, diags...)
	return !diags.HasErrors()
}

func (b *builder) cipher(target *config.EncryptionTarget) *Cipher {
	if target == nil {
		return nil
	}
	c := &Cipher{}
	for level := target; level != nil; level = level.Fallback {
		switch m := b.methodOf(level); {
		case m == nil:
		case m.Type == unencrypted && target.Enforced:
			b.add(diag.ErrorAt(target.Range, "Unencrypted method is forbidden", "This block is enforced, so it cannot use %s.", m.address))
		case m.Type == unencrypted:
			c.takesPlain = true
		default:
			c.readers = append(c.readers, m)
			if level == target {
				c.primary = m
			}
		}
	}
	return c
}

// checkMetaNames refuses two key providers of one method that would overwrite each other's metadata.
func (b *builder) checkMetaNames(providers []*keyProvider, named map[string]*keyProvider) {
	for _, p := range providers {
		if first := named[p.metaName]; first != nil && first != p {
			b.add(diag.ErrorAt(p.Range, "Duplicate metadata key",
				"%s and %s both store their metadata as %q. Give one another encrypted_metadata_alias.", first.address, p.address, p.metaName))
		} else if first == nil {
			named[p.metaName] = p
			b.checkMetaNames(p.uses, named)
		}
	}
}
