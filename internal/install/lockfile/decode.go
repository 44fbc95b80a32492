package lockfile

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install/versions"
)

const invalid = "Invalid dependency lock file"

// Decode reads a lock file's text.
func Decode(text []byte) (Locks, hcl.Diagnostics) {
	if bytes.Contains(text, []byte("\n<<<<<<< ")) || bytes.HasPrefix(text, []byte("<<<<<<< ")) {
		return nil, diag.Errorf(invalid, "%s has the markers of a merge conflict. Keep one side of each, and run \"tfhost init\".", Name)
	}
	file, diags := hclsyntax.ParseConfig(text, Name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	content, diags := file.Body.Content(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "provider", LabelNames: []string{"source"}},
		{Type: "module", LabelNames: []string{"path"}},
	}})
	locks := Locks{}
	for _, block := range content.Blocks {
		if block.Type == "module" {
			diags = diags.Extend(diag.WarningAt(block.DefRange, "Module lock ignored",
				"Only providers are locked. This block will be dropped when the file is next written."))
			continue
		}
		diags = diags.Extend(locks.decodeProvider(block))
	}
	return locks, diags
}

func (l Locks) decodeProvider(block *hcl.Block) hcl.Diagnostics {
	provider, err := addrs.ParseProvider(block.Labels[0])
	if err != nil || provider.String() != block.Labels[0] || provider.IsBuiltin() || provider.IsLegacy() {
		return diag.ErrorAt(block.LabelRanges[0], invalid,
			"%q is not the full address of an installable provider: HOSTNAME/NAMESPACE/TYPE, in lower case.", block.Labels[0])
	}
	if _, repeated := l[provider]; repeated {
		return diag.ErrorAt(block.DefRange, invalid, "%s is locked twice. Remove one of its blocks.", provider)
	}
	var fields struct {
		Version     string   `hcl:"version"`
		Constraints string   `hcl:"constraints,optional"`
		Hashes      []string `hcl:"hashes,optional"`
	}
	if diags := gohcl.DecodeBody(block.Body, nil, &fields); diags.HasErrors() {
		return diags
	}
	var entry Entry
	entry.Version, err = versions.Parse(fields.Version)
	if err == nil && fields.Constraints != "" {
		entry.Constraints, err = versions.ParseConstraints(fields.Constraints)
	}
	if err != nil {
		return diag.ErrorAt(block.DefRange, invalid, "In the entry of %s, %s.", provider, err)
	}
	for _, hash := range fields.Hashes {
		if strings.Index(hash, ":") < 1 {
			return diag.ErrorAt(block.DefRange, invalid, "The hash %q of %s lacks a scheme, such as \"h1:\".", hash, provider)
		}
	}
	l[provider] = entry.WithHashes(fields.Hashes...)
	return nil
}
