package config

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/hcl/ast"
	hcl1 "github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/workdir"
)

// skimSettings gives the blocks of some types from the root module's terraform blocks, those of override files apart.
// Every use of a state needs them, so it parses only files that may have one, and overlooks all that is wrong
// with the rest of the configuration, the syntax of Terraform 0.11 included.
func (d *decoder) skimSettings(options LoadOptions, sources map[string]*hcl.File, wanted *hcl.BodySchema) (base, override hcl.BodyContent) {
	var types []string
	for _, block := range wanted.Blocks {
		types = append(types, block.Type)
	}
	mayHaveOne := func(text []byte) bool {
		return slices.ContainsFunc(types, func(word string) bool { return hasWord(text, word) }) && hasWord(text, "terraform")
	}
	for _, file := range d.skim(options, sources, mayHaveOne, types...) {
		content := &base
		if isOverrideFile(file.name) {
			content = &override
		}
		top, _, _ := file.Body.PartialContent(schema("", "terraform"))
		for _, settings := range top.Blocks {
			found, _, _ := settings.Body.PartialContent(wanted)
			content.Blocks = append(content.Blocks, found.Blocks...)
		}
	}
	return base, override
}

// skim parses the root module's files whose text matters, adds them to sources, and gives the sound ones.
// Of a file in the syntax of Terraform 0.11 it keeps only the settings blocks of the given types, if there are any types.
func (d *decoder) skim(options LoadOptions, sources map[string]*hcl.File, matters func([]byte) bool, types ...string) (sound []sourceFile) {
	files := directoryFiles{options.Dir, options.Overlay}
	names, err := files.list(".")
	if err != nil {
		d.add(diag.Errorf("Cannot read the configuration", "The directory cannot be listed: %s.", workdir.Cause(err)))
		return nil
	}
	for _, name := range configurationFiles(names, options.Dialect) {
		data, err := files.read(name)
		if err != nil {
			d.add(diag.Errorf("Cannot read configuration file", "%s: %s.", name, workdir.Cause(err)))
			continue
		}
		text, err := textfile.Decode(data)
		if err == nil && !matters(text) {
			continue
		}
		file, diags := parseFile(name, data)
		if diags.HasErrors() && file.Bytes != nil && len(types) > 0 {
			// The old parser's offsets are those of the text without carriage returns.
			text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
			if old, err := hcl1.Parse(text); err == nil {
				file, diags = parseFile(name, oldSettingsBlocks(old, text, types))
			}
		}
		sources[name] = file
		if d.add(diags) {
			sound = append(sound, sourceFile{name, file})
		}
	}
	return sound
}

func hasWord(text []byte, word string) bool {
	if !bytes.Contains(text, []byte(word)) {
		return false
	}
	// A pattern that starts with the word itself is much quicker than one that starts with \b.
	return slices.ContainsFunc(regexp.MustCompile(word+`\b`).FindAllIndex(text, -1), func(at []int) bool {
		return at[0] == 0 || text[at[0]-1] != '_'
	})
}

// oldSettingsBlocks cuts the blocks of some types out of a file in the old syntax, and keeps them on their lines.
func oldSettingsBlocks(file *ast.File, text []byte, types []string) (cut []byte) {
	items, _ := file.Node.(*ast.ObjectList)
	for _, settings := range items.Filter("terraform").Items {
		body, ok := settings.Val.(*ast.ObjectType)
		if !ok {
			continue
		}
		for _, item := range body.List.Items {
			if block, ok := item.Val.(*ast.ObjectType); ok && slices.Contains(types, fmt.Sprint(item.Keys[0].Token.Value())) {
				gap := bytes.Repeat([]byte("\n"), max(item.Pos().Line-2-bytes.Count(cut, []byte("\n")), 0))
				cut = fmt.Appendf(cut, "%sterraform {\n%s\n}\n", gap, text[item.Pos().Offset:block.Rbrace.Offset+1])
			}
		}
	}
	return cut
}
