// Package lockfile reads and writes .terraform.lock.hcl, which records the selected providers.
package lockfile

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/install/versions"
)

// Name is the lock file's name in the root module's directory.
const Name = ".terraform.lock.hcl"

// Entry is the selection of one provider.
type Entry struct {
	Version versions.Version
	// Constraints only tell a reader why the version was selected.
	Constraints versions.Constraints
	// Hashes are sorted. A package must match one of them, if there are any.
	Hashes []string
}

// WithHashes gives the entry with further hashes.
func (e Entry) WithHashes(hashes ...string) Entry {
	e.Hashes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Hashes, hashes))))
	return e
}

// Locks are the entries of a lock file.
type Locks map[addrs.Provider]Entry

// Providers gives the locked providers in order.
func (l Locks) Providers() []addrs.Provider {
	return slices.SortedFunc(maps.Keys(l), addrs.Provider.Compare)
}

// Equal reports whether both select the same packages. As in Terraform, a change of
// constraints alone is no reason to write the file again.
func (l Locks) Equal(other Locks) bool {
	return maps.EqualFunc(l, other, func(a, b Entry) bool {
		return a.Version == b.Version && slices.Equal(a.Hashes, b.Hashes)
	})
}

// header opens the file as the directory's own tool does, so that taking turns with it makes no diff.
func header(registry string) string {
	program := "terraform"
	if registry == addrs.OpenTofuRegistry {
		program = "tofu"
	}
	return fmt.Sprintf("# This file is maintained automatically by \"%s init\".", program)
}

// Registry tells from a file's text whose default registry it was written with. It gives nothing if it cannot tell.
func Registry(text []byte) string {
	registries := []string{addrs.TerraformRegistry, addrs.OpenTofuRegistry}
	for _, registry := range registries {
		if bytes.Contains(text, []byte(header(registry))) {
			return registry
		}
	}
	for _, registry := range registries {
		if bytes.Contains(text, []byte(`"`+registry+"/")) {
			return registry
		}
	}
	return ""
}

// Encode gives the file for a directory with the given default registry.
func (l Locks) Encode(registry string) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s\n# Manual edits may be lost in future updates.\n", header(registry))
	for _, provider := range l.Providers() {
		entry := l[provider]
		fmt.Fprintf(&out, "\nprovider %s {\nversion = %s\n", quote(provider.String()), quote(entry.Version.String()))
		if len(entry.Constraints) > 0 {
			fmt.Fprintf(&out, "constraints = %s\n", quote(entry.Constraints.String()))
		}
		if len(entry.Hashes) > 0 {
			out.WriteString("hashes = [\n")
			for _, hash := range entry.Hashes {
				fmt.Fprintf(&out, "%s,\n", quote(hash))
			}
			out.WriteString("]\n")
		}
		out.WriteString("}\n")
	}
	return hclwrite.Format(out.Bytes())
}

func quote(text string) []byte { return hclwrite.TokensForValue(cty.StringVal(text)).Bytes() }
