package config

import (
	"path"
	"slices"
	"strings"

	hcl1 "github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/textfile"
)

// sourceFile is a parsed file with its path from the root module.
type sourceFile struct {
	name string
	*hcl.File
}

// splitExtension splits the name of a configuration file. The base is empty for any other file.
func splitExtension(name string) (base, language, syntax string) {
	if strings.HasPrefix(name, ".") {
		return "", "", ""
	}
	if rest, ok := strings.CutSuffix(name, ".json"); ok {
		name, syntax = rest, ".json"
	}
	language = path.Ext(name)
	if language != ".tf" && language != ".tofu" {
		return "", "", ""
	}
	return strings.TrimSuffix(name, language), language, syntax
}

// IsTofuFile reports whether a file of that name is configuration for OpenTofu alone.
func IsTofuFile(name string) bool {
	_, language, _ := splitExtension(name)
	return language == ".tofu"
}

// configurationFiles picks a module's files from a directory's. For OpenTofu, x.tofu takes the place of x.tf.
func configurationFiles(names []string, dialect Dialect) []string {
	var picked []string
	for _, name := range names {
		switch base, language, syntax := splitExtension(name); language {
		case ".tofu":
			if dialect == OpenTofu {
				picked = append(picked, name)
			}
		case ".tf":
			if dialect != OpenTofu || !slices.Contains(names, base+".tofu"+syntax) {
				picked = append(picked, name)
			}
		}
	}
	return picked
}

// parseFile reads native syntax, or JSON if the name says so. The file always has its text, and a body unless there are errors.
func parseFile(name string, data []byte) (*hcl.File, hcl.Diagnostics) {
	return parseText(name, data, strings.HasSuffix(name, ".json"))
}

func parseText(name string, data []byte, isJSON bool) (*hcl.File, hcl.Diagnostics) {
	text, err := textfile.Decode(data)
	if err != nil {
		return &hcl.File{}, diag.Errorf("Cannot read file", "%s: %s.", name, err)
	}
	if diags := checkComplexity(name, text, isJSON); diags.HasErrors() {
		return &hcl.File{}, diags
	}
	if isJSON {
		file, diags := hcljson.Parse(text, name)
		return file, nameCharacters(text, capErrors(diags))
	}
	file, diags := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if diags.HasErrors() && isOldSyntax(text) {
		diags[0].Detail += "\n\n" + MigrateHint
	}
	return file, append(nameCharacters(text, capErrors(diags)), checkCommentEnds(name, text)...)
}

func isOldSyntax(text []byte) bool {
	_, err := hcl1.Parse(text)
	return err == nil
}

// capErrors keeps a file that is no configuration at all from filling the screen.
func capErrors(diags hcl.Diagnostics) hcl.Diagnostics {
	const most = 20
	return diags[:min(len(diags), most)]
}

func parseExpression(text, filename string, start hcl.Pos) (hcl.Expression, hcl.Diagnostics) {
	if diags := checkComplexity(filename, []byte(text), false); diags.HasErrors() {
		return nil, diags
	}
	return hclsyntax.ParseExpression([]byte(text), filename, start)
}
