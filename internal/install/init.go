package install

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/checksum"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
	"github.com/tfhost/tfhost/internal/install/lockfile"
)

// Session is one command's access to mirrors and registries. It must be closed.
type Session struct {
	Workdir
	Config *cliconfig.Config
	Client *httpclient.Client
	report func(Progress)
}

// Connect reads the CLI configuration. It makes no request yet. report is called from several goroutines.
func (w Workdir) Connect(report func(Progress)) (*Session, hcl.Diagnostics) {
	config, diags := w.CLIConfig()
	if diags.HasErrors() {
		return nil, diags
	}
	return &Session{Workdir: w, Config: config, Client: httpclient.NewClient(w.Env, config), report: report}, diags
}

// Close ends the session's connections.
func (s *Session) Close() { s.Client.Close() }

// Installer gives an installer that gets providers from source, and has no plugin cache.
func (s *Session) Installer(source Source) *Installer {
	return &Installer{Source: source, Client: s.Client, Hashes: s.hashes(), Report: s.report}
}

// UsePluginCache gives the installer the configured plugin cache, if there is one.
func (s *Session) UsePluginCache(installer *Installer) hcl.Diagnostics {
	dir := s.Config.PluginCacheDir
	if dir != "" && !isDir(dir) {
		return diag.Warningf("The plugin cache is not used",
			"Its directory %s does not exist. Create it to share providers between directories.", dir)
	}
	installer.PluginCache, installer.TrustPluginCache = Directory(dir), s.Config.TrustPluginCache
	return nil
}

// Request says which providers init is to install, and how.
type Request struct {
	// Required is what the configuration needs, and InState what the state does.
	Required Requirements
	InState  []addrs.Provider
	// Provided tells the providers that are not installed. Their entries in the lock file stay as they are.
	Provided func(addrs.Provider) bool
	// PluginDirs, if there are any, are the only source.
	PluginDirs             []string
	Upgrade, ReadOnlyLocks bool
}

// Outcome is what init has selected.
type Outcome struct {
	Locks lockfile.Locks
	// Created and Changed say what has become of the lock file.
	Created, Changed bool
}

// Init installs the providers, and brings the lock file up to date if all goes well.
func (s *Session) Init(ctx context.Context, request Request) (Outcome, hcl.Diagnostics) {
	before, diags := s.Locks()
	installer, more := s.initInstaller(request)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return Outcome{}, diags
	}
	required := request.Required.With(request.InState...).Without(request.Provided)
	// Entries that are neither required nor provided are dropped.
	after := maps.Clone(before)
	maps.DeleteFunc(after, func(provider addrs.Provider, _ lockfile.Entry) bool { return !request.Provided(provider) })
	if request.ReadOnlyLocks && !sameProviders(before, len(after), required) {
		return Outcome{}, diags.Extend(diag.Errorf("Provider dependency changes detected",
			"The providers that are needed are not those in %s, and -lockfile=readonly forbids changing it.", lockfile.Name))
	}
	selected, more := installer.Install(ctx, s.providers(), required, before)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return Outcome{}, diags
	}
	for provider, entry := range selected {
		if _, configured := request.Required[provider]; !configured && entry.Version == before[provider].Version {
			entry.Constraints = before[provider].Constraints
		}
		after[provider] = entry
	}
	outcome, more := s.record(before, after, request.ReadOnlyLocks)
	return outcome, diags.Extend(more)
}

// sameProviders reports whether locks has the required providers, and besides only the given number of others.
func sameProviders(locks lockfile.Locks, others int, required Requirements) bool {
	return len(locks) == others+len(required) && !slices.ContainsFunc(required.Providers(), func(p addrs.Provider) bool {
		_, locked := locks[p]
		return !locked
	})
}

func (s *Session) initInstaller(request Request) (*Installer, hcl.Diagnostics) {
	dirs, diags := s.pluginDirs(request.PluginDirs)
	if diags.HasErrors() {
		return nil, diags
	}
	source, err := directories(dirs), error(nil)
	if len(dirs) > 0 {
		err = s.recordPluginDirs(request.PluginDirs)
	} else {
		source, err = configuredSource(s.Config, s.Client)
		if s.Config.MissingFile != "" {
			diags = diag.Warningf("No CLI configuration file", "The environment names %s, which does not exist.", s.Config.MissingFile)
		}
	}
	if err != nil {
		return nil, diag.Errorf("Cannot install providers", "%s.", err)
	}
	installer := s.Installer(source)
	installer.Upgrade = request.Upgrade
	return installer, diags.Extend(s.UsePluginCache(installer))
}

func (s *Session) record(before, after lockfile.Locks, readOnly bool) (Outcome, hcl.Diagnostics) {
	switch {
	case after.Equal(before):
		return Outcome{Locks: before}, nil
	case readOnly:
		return Outcome{Locks: before}, diag.Warningf("Provider lock file not updated",
			"There are new checksums for %s, and -lockfile=readonly keeps them out. Other commands may refuse the providers without them.",
			lockfile.Name)
	}
	outcome := Outcome{Locks: after, Created: len(before) == 0, Changed: len(before) > 0}
	return outcome, s.SaveLocks(after).Extend(warnOfOnePlatform(before, after))
}

// warnOfOnePlatform names the new entries that a colleague on another platform could not use.
func warnOfOnePlatform(before, after lockfile.Locks) hcl.Diagnostics {
	var names []string
	for _, provider := range after.Providers() {
		if hashes := after[provider].Hashes; len(hashes) == 1 && hasScheme(hashes,
			checksum.FilesScheme) && !slices.Equal(hashes, before[provider].Hashes) {
			names = append(names, provider.ForDisplay())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return diag.Warningf("Incomplete lock file information for providers",
		"These providers came without a signed list of checksums, so they are locked for %s only:\n%s\n\n"+
			"For each other platform that your team uses, run \"tfhost providers lock -platform=OS_ARCH\".", CurrentPlatform, bullets(names))
}
