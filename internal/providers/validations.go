package providers

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tfhost/tfhost/tfproto"
)

// slowValidation is the time from which a verdict is worth keeping. Nearly all take a millisecond,
// but the AWS provider needs seconds for a configuration with an endpoints block.
const slowValidation = 250 * time.Millisecond

// remembering is a provider that is not asked again to validate a provider configuration that the same
// package found flawless in the same directory and environment. It is still configured with it every time.
type remembering struct {
	tfproto.Provider
	options Options
	hash    string
	slow    time.Duration
}

func (r remembering) ValidateProviderConfig(ctx context.Context, config cty.Value) hcl.Diagnostics {
	encoded, err := msgpack.Marshal(config, cty.DynamicPseudoType)
	if err != nil {
		return r.Provider.ValidateProviderConfig(ctx, config)
	}
	// Only a digest is kept, since a configuration holds credentials. Its first byte picks one of
	// 256 files, so that they never pile up. A damaged file matches nothing.
	digest := r.digest(encoded)
	path := filepath.Join(r.options.CacheDir, fmt.Sprintf("valid-%02x", digest[0]))
	if kept, _ := os.ReadFile(path); bytes.Equal(kept, digest) {
		return nil
	}
	began := time.Now()
	diags := r.Provider.ValidateProviderConfig(ctx, config)
	if len(diags) == 0 && time.Since(began) >= r.slow {
		_ = os.WriteFile(path, digest, 0o600) // Failing costs the next run the call.
	}
	return diags
}

func (r remembering) digest(config []byte) []byte {
	env := slices.DeleteFunc(slices.Clone(r.options.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "_" || name == "OLDPWD" || name == "SHLVL" // A shell's own bookkeeping.
	})
	sum := sha256.Sum256(fmt.Appendf(nil, "tfhost validation 1 %q %q %q %q", r.hash, r.options.Dir, env, config))
	return sum[:]
}
