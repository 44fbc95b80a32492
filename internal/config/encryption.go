package config

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// EncryptionVariable is the variable of the environment that holds the body of an encryption block.
const EncryptionVariable = "TF_ENCRYPTION"

// Encryption is an encryption block, with all that overrides it merged in.
type Encryption struct {
	// Parts has the key_provider and method blocks by their addresses, such as "method.aes_gcm.main".
	Parts map[string]*EncryptionPart
	// Each target may be nil. Remote has those of terraform_remote_state by name, and RemoteDefault serves for the rest.
	State, Plan, RemoteDefault *EncryptionTarget
	Remote                     map[string]*EncryptionTarget
	// Early evaluates the parts' arguments. Only LoadEncryption sets it.
	Early *Early
	Range hcl.Range
}

// EncryptionPart is a key_provider or method block.
type EncryptionPart struct {
	Type, Name string
	Body       hcl.Body
	Range      hcl.Range
}

// EncryptionTarget says which methods serve for a kind of file.
type EncryptionTarget struct {
	// Method is nil if no block names one.
	Method   hcl.Expression
	Enforced bool
	Fallback *EncryptionTarget
	Range    hcl.Range
}

// HasEncryption reports whether the root module has an encryption block. It leaves every fault to the loader.
func HasEncryption(options LoadOptions) bool {
	base, override := new(decoder).skimSettings(options, map[string]*hcl.File{}, schema("", "encryption"))
	return len(base.Blocks)+len(override.Blocks) > 0
}

// LoadEncryption gives the root module's encryption block with the text of TF_ENCRYPTION over it, or nil if there is
// neither. Like LoadBackend it gives the files that it parsed. The text is not among them, so that no message quotes it.
func LoadEncryption(options LoadOptions, text string) (*Encryption, map[string]*hcl.File, hcl.Diagnostics) {
	var d decoder
	sources := map[string]*hcl.File{}
	base, override := d.skimSettings(options, sources, schema("", "encryption"))
	merged := d.mergedEncryption(&base, &override)
	if trimmed := strings.TrimSpace(text); trimmed != "" {
		file, diags := parseText(EncryptionVariable, []byte(text), strings.HasPrefix(trimmed, "{"))
		if d.add(diags) {
			merged = merged.with(d.encryption(file.Body, file.Body.MissingItemRange()))
		}
	}
	if merged == nil || d.diags.HasErrors() {
		return nil, sources, d.diags
	}
	merged.Early = newEarly(options, sources)
	return merged, sources, d.diags
}

func (d *decoder) mergedEncryption(base, override *hcl.BodyContent) (merged *Encryption) {
	if block := d.single(base, "encryption"); block != nil {
		merged = d.encryption(block.Body, block.DefRange)
	}
	for _, block := range override.Blocks.OfType("encryption") {
		merged = merged.with(d.encryption(block.Body, block.DefRange))
	}
	return merged
}

func (d *decoder) encryption(body hcl.Body, at hcl.Range) *Encryption {
	content := d.content(body, schema("", "key_provider type name", "method type name", "state", "plan", "remote_state_data_sources"))
	e := &Encryption{
		Parts: map[string]*EncryptionPart{}, Remote: map[string]*EncryptionTarget{}, Range: at,
		State: d.encryptionTarget(d.single(content, "state"), "method enforced"),
		Plan:  d.encryptionTarget(d.single(content, "plan"), "method enforced"),
	}
	for _, block := range content.Blocks {
		if len(block.Labels) == 0 {
			continue
		}
		d.checkName(block.Type, block.Labels[1], block.LabelRanges[1])
		address := block.Type + "." + strings.Join(block.Labels, ".")
		if first := e.Parts[address]; first != nil {
			d.duplicate(block.Type, strings.Join(block.Labels, "."), first.Range, block.DefRange)
		}
		e.Parts[address] = &EncryptionPart{Type: block.Labels[0], Name: block.Labels[1], Body: block.Body, Range: block.DefRange}
	}
	if block := d.single(content, "remote_state_data_sources"); block != nil {
		sources := d.content(block.Body, schema("", "default", "remote_state_data_source name"))
		e.RemoteDefault = d.encryptionTarget(d.single(sources, "default"), "method")
		for _, source := range sources.Blocks.OfType("remote_state_data_source") {
			if first := e.Remote[source.Labels[0]]; first != nil {
				d.duplicate(source.Type, source.Labels[0], first.Range, source.DefRange)
			}
			e.Remote[source.Labels[0]] = d.encryptionTarget(source, "method")
		}
	}
	return e
}

func (d *decoder) encryptionTarget(block *hcl.Block, arguments string) *EncryptionTarget {
	if block == nil {
		return nil
	}
	content := d.content(block.Body, schema(arguments, "fallback"))
	return &EncryptionTarget{
		Method: expression(content, "method"), Enforced: d.flag(content.Attributes["enforced"], false),
		Fallback: d.encryptionTarget(d.single(content, "fallback"), "method"), Range: block.DefRange,
	}
}

// with lays another block over e, which it changes. Blocks of one name are merged argument by argument.
func (e *Encryption) with(over *Encryption) *Encryption {
	if e == nil {
		return over
	}
	for address, part := range over.Parts {
		if base := e.Parts[address]; base != nil {
			base.Body = mergedBody{base.Body, part.Body}
		} else {
			e.Parts[address] = part
		}
	}
	for name, target := range over.Remote {
		e.Remote[name] = e.Remote[name].with(target)
	}
	e.State, e.Plan, e.RemoteDefault = e.State.with(over.State), e.Plan.with(over.Plan), e.RemoteDefault.with(over.RemoteDefault)
	return e
}

// with never turns enforced off: that is what the argument is for.
func (t *EncryptionTarget) with(over *EncryptionTarget) *EncryptionTarget {
	if t == nil || over == nil {
		return cmp.Or(t, over)
	}
	return &EncryptionTarget{
		Method: cmp.Or(over.Method, t.Method), Enforced: t.Enforced || over.Enforced,
		Fallback: cmp.Or(over.Fallback, t.Fallback), Range: t.Range,
	}
}
