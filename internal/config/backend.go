package config

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/hashicorp/hcl/hcl/ast"
	hcl1 "github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/workdir"
)

// LoadBackend gives the root module's backend block, or nil, and the files that it parsed for it.
// Every use of a state needs the block, so it parses only files that may have one, and overlooks
// all that is wrong with the rest of the configuration, the syntax of Terraform 0.11 included.
func LoadBackend(options LoadOptions) (*Backend, map[string]*hcl.File, hcl.Diagnostics) {
	files := directoryFiles{options.Dir, options.Overlay}
	names, err := files.list(".")
	if err != nil {
		return nil, nil, diag.Errorf("Cannot read the configuration", "The directory cannot be listed: %s.", workdir.Cause(err))
	}
	sources := map[string]*hcl.File{}
	var d decoder
	var base, override hcl.BodyContent
	for _, name := range configurationFiles(names, options.Dialect) {
		file, diags := parseIfBackend(files, name)
		d.add(diags)
		if file == nil {
			continue
		}
		sources[name] = file
		if diags.HasErrors() {
			continue
		}
		content := &base
		if isOverrideFile(name) {
			content = &override
		}
		content.Blocks = append(content.Blocks, storageBlocks(file.Body)...)
	}
	block := d.storage(&base, &override)
	if block == nil || d.diags.HasErrors() {
		return nil, sources, d.diags
	}
	return &Backend{Type: backendType(block), Body: block.Body, Range: block.DefRange, Dialect: options.Dialect}, sources, d.diags
}

// Cloud is the type of the Backend that a cloud block declares.
const Cloud = "cloud"

func backendType(storage *hcl.Block) string {
	if storage.Type == Cloud {
		return Cloud
	}
	return storage.Labels[0]
}

// parseIfBackend gives nil for a file that cannot have a backend or cloud block.
func parseIfBackend(files fileSystem, name string) (*hcl.File, hcl.Diagnostics) {
	data, err := files.read(name)
	if err != nil {
		return nil, diag.Errorf("Cannot read configuration file", "%s: %s.", name, workdir.Cause(err))
	}
	text, err := textfile.Decode(data)
	if err == nil && (!hasWord(text, "terraform") || !hasWord(text, "backend") && !hasWord(text, "cloud")) {
		return nil, nil
	}
	file, diags := parseFile(name, data)
	if diags.HasErrors() && file.Bytes != nil {
		// The old parser's offsets are those of the text without carriage returns.
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		if old, err := hcl1.Parse(text); err == nil {
			return parseFile(name, oldBackendBlocks(old, text))
		}
	}
	return file, diags
}

func hasWord(text []byte, word string) bool {
	return bytes.Contains(text, []byte(word)) && regexp.MustCompile(word+`\b`).Match(text)
}

// oldBackendBlocks cuts the backend blocks out of a file in the old syntax, and keeps them on their lines.
func oldBackendBlocks(file *ast.File, text []byte) (cut []byte) {
	items, _ := file.Node.(*ast.ObjectList)
	for _, settings := range items.Filter("terraform").Items {
		body, ok := settings.Val.(*ast.ObjectType)
		if !ok {
			continue
		}
		for _, item := range body.List.Items {
			if block, ok := item.Val.(*ast.ObjectType); ok && item.Keys[0].Token.Value() == "backend" {
				gap := bytes.Repeat([]byte("\n"), max(item.Pos().Line-2-bytes.Count(cut, []byte("\n")), 0))
				cut = fmt.Appendf(cut, "%sterraform {\n%s\n}\n", gap, text[item.Pos().Offset:block.Rbrace.Offset+1])
			}
		}
	}
	return cut
}

func storageBlocks(body hcl.Body) (blocks hcl.Blocks) {
	top, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "terraform"}}})
	for _, settings := range top.Blocks {
		content, _, _ := settings.Body.PartialContent(schema("", "backend type", "cloud"))
		blocks = append(blocks, content.Blocks...)
	}
	return blocks
}

// ParseBody reads a file that is no part of a module, such as one of -backend-config.
func ParseBody(name string, data []byte) (hcl.Body, hcl.Diagnostics) {
	file, diags := parseFile(name, data)
	return file.Body, diags
}
