package configup

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
	"github.com/tfhost/tfhost/internal/workdir"
)

// Marker starts every comment that is left for a person.
const Marker = "TODO(tfhost): "

// file is one file on its way from the original to the result.
type file struct {
	// File is the outline of the present text. A template has the text alone.
	*syntax.File
	module *module
	// original is nil for a new file.
	original []byte
	crlf     bool
	// asOld is the outline in 0.11's syntax, if the file is valid in that; onlyOld says that it is in no other.
	asOld   *syntax.File
	onlyOld bool
	// isOld is the verdict on its language, until it has been translated. wasOld keeps it.
	isOld, wasOld bool

	changed bool
	changes []string
	notes   map[note]bool
}

type note struct {
	item *syntax.Item
	text string
}

func (t *Tree) readText(name string) (original []byte, text string, diags hcl.Diagnostics) {
	original, err := t.Dir.Read(name, config.MaxFileSize)
	var decoded []byte
	if err == nil {
		decoded, err = textfile.Decode(original)
	}
	switch {
	case err != nil:
		diags = diag.Errorf("Cannot read file", "%s: %s.", name, workdir.Cause(err))
	case !utf8.Valid(decoded):
		diags = diag.Errorf("Cannot read file", "%s is not valid UTF-8. Save it in that encoding.", name)
	}
	return original, string(decoded), diags
}

func (t *Tree) readFile(name string, m *module) (*file, hcl.Diagnostics) {
	original, text, diags := t.readText(name)
	if !diags.HasErrors() {
		diags = config.CheckFile(name, []byte(text))
	}
	if diags.HasErrors() {
		return nil, diags
	}
	f := &file{module: m, original: original}
	withLF := strings.ReplaceAll(text, "\r\n", "\n")
	f.crlf = withLF != text && strings.ReplaceAll(withLF, "\n", "\r\n") == text
	if f.crlf {
		text = withLF
	}
	var oldDiags hcl.Diagnostics
	f.asOld, oldDiags = syntax.ParseOld(name, withLF)
	f.File, diags = syntax.Parse(name, text)
	if f.File != nil {
		return f, nil
	}
	f.File, f.onlyOld = f.asOld, true
	if f.File != nil {
		return f, nil
	}
	// The parser that got further is likelier to be that of the file's language.
	if oldDiags[0].Subject.Start.Line > diags[0].Subject.Start.Line {
		return nil, oldDiags
	}
	return nil, diags
}

func (f *file) blocks() iter.Seq[block] {
	return func(yield func(block) bool) {
		for _, item := range f.Root.Items {
			for _, b := range item.Blocks(labelCount(item.Name())) {
				if !yield(block{b, f}) {
					return
				}
			}
		}
	}
}

func (f *file) isOverride() bool {
	name := strings.TrimSuffix(strings.TrimSuffix(path.Base(f.Name), ".json"), ".tf")
	return name == "override" || strings.HasSuffix(name, "_override")
}

// did records a change for the report.
func (f *file) did(format string, args ...any) {
	if change := fmt.Sprintf(format, args...); !slices.Contains(f.changes, change) {
		f.changes = append(f.changes, change)
	}
}

// note leaves a marked comment above an item, unless an earlier run has.
func (f *file) note(item *syntax.Item, format string, args ...any) {
	text := Marker + strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")
	if f.notes[note{item, text}] || strings.Contains(f.Text, text) || strings.Contains(f.Text, syntax.QuoteJSON(text)) {
		return
	}
	if f.notes == nil {
		f.notes = map[note]bool{}
	}
	f.notes[note{item, text}] = true
	f.Comment(item, text)
	f.did("comments for a person")
}

// setAside turns an item that today's language has no place for into a comment, and marks it.
func (f *file) setAside(item *syntax.Item, why string) {
	source := f.Source(item.Span)
	if f.JSON {
		f.Replace(item.Span, `"//": `+syntax.QuoteJSON(Marker+why+" It was: "+strings.Join(strings.Fields(source), " ")))
	} else {
		f.Replace(item.Span, "# "+Marker+why+"\n# "+strings.ReplaceAll(source, "\n", "\n# "))
	}
	f.did("%s is commented out", item.Name())
}

// commit ends a stage: the edits become the text, which must be valid today.
func (f *file) commit() hcl.Diagnostics {
	if !f.Edited() && !f.isOld {
		return nil
	}
	text := f.Result()
	if text != f.Text {
		f.changed = true
		if !f.JSON {
			text = string(hclwrite.Format([]byte(text)))
		}
	}
	next, diags := syntax.Parse(f.Name, text)
	if diags.HasErrors() {
		line := strings.Split(text, "\n")[diags[0].Subject.Start.Line-1]
		if strings.HasSuffix(strings.TrimSuffix(f.Name, ".json"), ".tfvars") {
			line = fmt.Sprintf("(about line %d, which may hold a secret)", diags[0].Subject.Start.Line)
		}
		return diag.Errorf("Cannot upgrade file", "%s has something that cannot be written in today's syntax, at:\n\n%s\n\n%s: %s",
			f.Name, line, diags[0].Summary, diags[0].Detail)
	}
	// 0.11 gave a heredoc LF whatever the file had; today it keeps the file's line endings.
	f.crlf = f.crlf && (!f.isOld || !strings.Contains(text, "<<"))
	f.File, f.isOld, f.notes = next, false, nil
	return nil
}

func (f *file) result() []byte {
	switch {
	case !f.changed:
		return f.original
	case f.crlf:
		return []byte(strings.ReplaceAll(f.Text, "\n", "\r\n"))
	}
	return []byte(f.Text)
}

// keyword writes what is bare in the native syntax, and a string in JSON.
func (f *file) keyword(code string) string {
	if f.JSON {
		return syntax.QuoteJSON(code)
	}
	return code
}

// argument writes an argument whose value is in the file's syntax already.
func (f *file) argument(name, value string) string {
	if f.JSON {
		return syntax.QuoteJSON(name) + ": " + value
	}
	return name + " = " + value
}
