package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install/lockfile"
)

// Binary is a provider's program, ready to run.
type Binary struct {
	Path string
	// Version and Hash are those of its package. They are empty for a development override.
	Version, Hash string
}

// Binaries are programs by provider.
type Binaries map[addrs.Provider]Binary

// Installed finds the programs of the required providers that init has installed. It checks the
// lock file against the constraints, and each package against the lock file.
func (w Workdir) Installed(ctx context.Context, required Requirements) (Binaries, hcl.Diagnostics) {
	locks, diags := w.Locks()
	if diags.HasErrors() {
		return nil, diags
	}
	if problems := checkLocks(locks, required); problems != nil {
		return nil, diags.Extend(problems)
	}
	binaries, problems := findEach(required.Providers(), func(provider addrs.Provider) (Binary, error) {
		entry := locks[provider]
		release := Release{provider, entry.Version, CurrentPlatform}
		return w.verify(ctx, release, w.providers().path(release), entry.Hashes)
	})
	if len(problems) > 0 {
		return nil, diags.Extend(diag.Errorf("Required plugins are not installed",
			"The installed providers are not those that %s selects:\n%s\n\nRun \"tfhost init\" to install them.", lockfile.Name, bullets(problems)))
	}
	return binaries, diags
}

func checkLocks(locks lockfile.Locks, required Requirements) hcl.Diagnostics {
	var problems []string
	remedy := "tfhost init"
	for _, provider := range required.Providers() {
		switch entry, locked := locks[provider]; {
		case !locked:
			problems = append(problems, fmt.Sprintf("provider %s: required, but no version is selected", provider))
		case len(required[provider]) > 0 && !required[provider].Allows(entry.Version):
			problems = append(problems, fmt.Sprintf("provider %s: the locked version %s does not match the constraints %q",
				provider, entry.Version, required[provider]))
			remedy = "tfhost init -upgrade"
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return diag.Errorf("Inconsistent dependency lock file",
		"%s does not fit the configuration and the state:\n%s\n\nRun %q to bring it up to date.", lockfile.Name, bullets(problems), remedy)
}

func bullets(items []string) string { return "  - " + strings.Join(items, "\n  - ") }

// findEach seeks providers side by side, as hashing takes long when the cache is cold.
// It leaves out those that are not found, and describes the other failures.
func findEach(providers []addrs.Provider, find func(addrs.Provider) (Binary, error)) (Binaries, []string) {
	binaries, errs := make([]Binary, len(providers)), make([]error, len(providers))
	var group sync.WaitGroup
	for n, provider := range providers {
		group.Go(func() { binaries[n], errs[n] = find(provider) })
	}
	group.Wait()
	found := Binaries{}
	var problems []string
	for n, provider := range providers {
		if errs[n] == nil {
			found[provider] = binaries[n]
		} else if !errors.Is(errs[n], errNotFound) {
			problems = append(problems, fmt.Sprintf("%s: %s", provider, errs[n]))
		}
	}
	return found, problems
}

func (w Workdir) verify(ctx context.Context, release Release, dir string, locked []string) (Binary, error) {
	path, err := Executable(dir, release.Provider)
	if errors.Is(err, fs.ErrNotExist) {
		return Binary{}, fmt.Errorf("version %s is not installed for %s", release.Version, release.Platform)
	} else if err != nil {
		return Binary{}, err
	}
	hash, err := w.hashes().Files(ctx, dir)
	if err != nil {
		return Binary{}, err
	}
	if len(locked) > 0 && !slices.Contains(locked, hash) {
		return Binary{}, fmt.Errorf("the package of version %s in %s matches none of the locked checksums", release.Version, dir)
	}
	return Binary{Path: path, Version: release.Version.String(), Hash: hash}, nil
}
