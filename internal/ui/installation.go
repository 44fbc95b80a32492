package ui

import (
	"fmt"
	"strings"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/style"
)

// Installation shows the progress of getting modules and providers.
type Installation struct {
	out *Printer
	// installing is false for commands that only fetch packages, perhaps for other platforms.
	installing bool
	started    bool
	// downloads has the latest news of each that is under way.
	downloads map[string]tfhost.ProviderEvent
}

// Installation gives the view of init and get.
func (p *Printer) Installation() *Installation {
	return &Installation{out: p, installing: true, downloads: map[string]tfhost.ProviderEvent{}}
}

// Fetching gives the view of providers lock and providers mirror.
func (p *Printer) Fetching() *Installation {
	return &Installation{out: p, downloads: map[string]tfhost.ProviderEvent{}}
}

// Event shows one event.
func (v *Installation) Event(event tfhost.Event) {
	switch event := event.(type) {
	case tfhost.InitEvent:
		v.phase(event.Phase)
	case tfhost.ProviderEvent:
		v.provider(event)
	default:
		v.ModuleEvent(event)
	}
}

// ModuleEvent shows an event only if it is about a module.
func (v *Installation) ModuleEvent(event tfhost.Event) {
	module, ok := event.(tfhost.ModuleEvent)
	if !ok {
		return
	}
	key := strings.Join(module.Module.Calls(), ".")
	if module.Dir == "" {
		v.out.Log(fmt.Sprintf("Downloading %s for %s...", strings.TrimSpace(module.Source+" "+module.Version), key))
	} else {
		v.item("%s in %s", key, module.Dir)
	}
}

func (v *Installation) phase(phase tfhost.InitPhase) {
	switch phase {
	case tfhost.InitCopy:
		v.say(style.Bold, "copying_configuration_message", "Copying the module...")
	case tfhost.InitModules:
		v.say(style.Bold, "initializing_modules_message", "Initializing modules...")
	case tfhost.InitBackend:
		v.say(style.Bold, "initializing_backend_message", "Initializing the backend...")
	case tfhost.InitProviders:
		v.say(style.Bold, "initializing_provider_plugin_from_config_message", "Initializing provider plugins...")
	}
}

func (v *Installation) provider(event tfhost.ProviderEvent) {
	name, doing, done := event.Provider.ForDisplay()+" v"+event.Version, "Installing", "Installed"
	if !v.installing {
		name, doing, done = name+" for "+event.Platform, "Fetching", "Fetched"
	}
	delete(v.downloads, name)
	switch event.Stage {
	case tfhost.PackageFetching:
		v.item("%s %s...", doing, name)
	case tfhost.PackageDownloading:
		v.downloads[name] = event
	case tfhost.PackageFetched:
		trust := "unauthenticated"
		if event.KeyID != "" {
			trust = "signed, key ID " + event.KeyID
		}
		v.item("%s %s (%s)", done, name, trust)
	case tfhost.PackageReused:
		v.item("Using previously-installed %s", name)
	case tfhost.PackageCached:
		v.item("Using %s from the plugin cache", name)
	}
	v.showDownloads()
}

func (v *Installation) showDownloads() {
	if !v.out.terminal {
		return
	}
	var done, total int64
	for _, download := range v.downloads {
		done, total = done+download.Done, total+max(download.Total, download.Done)
	}
	line := ""
	if len(v.downloads) > 0 {
		line = fmt.Sprintf("Downloading %s: %.1f of %.1f MB", Count(len(v.downloads), "package"), float64(done)/1e6, float64(total)/1e6)
	}
	v.out.setStatus(line)
}

// End takes away the line that shows the downloads.
func (v *Installation) End() {
	clear(v.downloads)
	v.showDownloads()
}

// Initialized closes a successful init.
func (v *Installation) Initialized(result tfhost.InitResult) {
	if result.Empty {
		v.say(style.Bold, "output_init_empty_message", "tfhost initialized in an empty directory! It has no configuration files yet.")
		return
	}
	if !v.out.Streaming() {
		v.out.Println("")
	}
	v.out.Log(dialectLine(result.Dialect))
	switch {
	case result.LockFileCreated:
		v.say(style.Plain, "lock_info",
			"The selected providers are now recorded in .terraform.lock.hcl. Commit it, so that every run gets the same.")
	case result.LockFileChanged:
		v.say(style.Plain, "dependencies_lock_changes_info",
			"The selections in .terraform.lock.hcl have changed. Review the change, and commit it.")
	}
	v.say(style.BoldGreen, "output_init_success_message", "tfhost has been successfully initialized!")
}

// Locked closes a successful providers lock.
func (v *Installation) Locked(changed bool) {
	if changed {
		v.out.Styledf(style.BoldGreen, "\nSuccess! .terraform.lock.hcl has new checksums. Review the change, and commit it.\n")
	} else {
		v.out.Styledf(style.BoldGreen, "\nSuccess! .terraform.lock.hcl already had these checksums.\n")
	}
}

// say starts a paragraph. code names it in a JSON stream, as Terraform's does.
func (v *Installation) say(look style.Style, code, text string) {
	if v.out.Streaming() {
		v.out.emit(struct {
			Header
			Code string `json:"message_code"`
		}{newHeader("init_output", text), code})
		return
	}
	if v.started {
		v.out.Println("")
	}
	v.started = true
	v.out.Styledf(look, "%s\n", text)
}

func (v *Installation) item(format string, args ...any) {
	if !v.out.Streaming() {
		format = "- " + format
	}
	v.out.Log(fmt.Sprintf(format, args...))
}
