package cli

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/workdir"
)

const maxTargetFileSize = 16 << 20

// readTargetFiles adds the addresses of -target-file and -exclude-file to the options.
func (p *planning) readTargetFiles(in *invocation) hcl.Diagnostics {
	if len(p.options.Targets)+len(*p.targetFiles) > 0 && len(p.options.Excludes)+len(*p.excludeFiles) > 0 {
		return diag.Errorf("Incompatible plan options", "-target and -exclude cannot be used together, nor can their files.")
	}
	targets, diags := readAddresses(in.dir, *p.targetFiles)
	excludes, more := readAddresses(in.dir, *p.excludeFiles)
	diags = diags.Extend(more)
	p.options.Targets, p.options.Excludes = append(p.options.Targets, targets...), append(p.options.Excludes, excludes...)
	if len(*p.targetFiles) > 0 && len(p.options.Targets) == 0 && !diags.HasErrors() {
		return diag.Warningf("Nothing is targeted", "The file of -target-file has no address, so the plan is of everything.")
	}
	return diags
}

// readAddresses reads files that have an address on each line that is not blank or a comment.
func readAddresses(dir string, names []string) ([]addrs.Target, hcl.Diagnostics) {
	var targets []addrs.Target
	for _, name := range names {
		data, err := workdir.Dir{Path: dir}.Read(name, maxTargetFileSize)
		if err == nil {
			data, err = textfile.Decode(data)
		}
		if err != nil {
			return nil, diag.Errorf("Cannot read the addresses", "%s: %s.", name, workdir.Cause(err))
		}
		for i, line := range strings.Split(string(data), "\n") {
			address := withoutComment(line)
			if address == "" {
				continue
			}
			target, err := addrs.ParseTarget(address)
			if err != nil {
				return nil, diag.Errorf("Invalid address", "%s, line %d: %s.", name, i+1, err)
			}
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// withoutComment leaves alone a "#" inside a key's quotes.
func withoutComment(line string) string {
	tokens, _ := hclsyntax.LexExpression([]byte(line), "", hcl.InitialPos) // What is no address is reported as such.
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment && !strings.HasPrefix(string(token.Bytes), "/*") {
			return strings.TrimSpace(line[:token.Range.Start.Byte])
		}
	}
	return strings.TrimSpace(line)
}
