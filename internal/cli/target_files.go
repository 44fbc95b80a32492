package cli

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/workdir"
)

const maxTargetFileSize = 16 << 20

// readTargetFiles adds the addresses of -target-file and -exclude-file to the options.
func (p *planning) readTargetFiles(in *invocation) hcl.Diagnostics {
	targets := func() int { return len(p.options.Targets) + len(p.options.TargetPatterns) }
	targetFiles, excludeFiles := *p.targetFiles, *p.excludeFiles
	// A later round has their addresses already.
	*p.targetFiles, *p.excludeFiles = nil, nil
	if targets()+len(targetFiles) > 0 && len(p.options.Excludes)+len(p.options.ExcludePatterns)+len(excludeFiles) > 0 {
		return diag.Errorf("Incompatible plan options", "-target and -exclude cannot be used together, nor can their files.")
	}
	diags := readAddresses(in.dir, targetFiles, p.addTarget).Extend(readAddresses(in.dir, excludeFiles, p.addExclude))
	if len(targetFiles) > 0 && targets() == 0 && !diags.HasErrors() {
		return diag.Warningf("Nothing is targeted", "The file of -target-file has no address, so the plan is of everything.")
	}
	return diags
}

// readAddresses reads files that have an address on each line that is not blank or a comment.
func readAddresses(dir string, names []string, add func(address string) error) hcl.Diagnostics {
	for _, name := range names {
		data, err := workdir.Dir{Path: dir}.Read(name, maxTargetFileSize)
		if err == nil {
			data, err = textfile.Decode(data)
		}
		if err != nil {
			return diag.Errorf("Cannot read the addresses", "%s: %s.", name, workdir.Cause(err))
		}
		for i, line := range strings.Split(string(data), "\n") {
			address := withoutComment(line)
			if address == "" {
				continue
			}
			if err := add(address); err != nil {
				return diag.Errorf("Invalid address", "%s, line %d: %s.", name, i+1, err)
			}
		}
	}
	return nil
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
