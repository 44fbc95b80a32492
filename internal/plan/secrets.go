package plan

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/marks"
)

// Hidden stands in for a secret.
const Hidden = "(sensitive value)"

// Secrets are the sensitive id, or parts of an identity, by which an import block names an object. A provider copies them into
// attributes and errors, where they have no mark. Marking those attributes would make a change that Terraform does not plan, so
// secrets are found by their text wherever the object is shown.
type Secrets []string

// SecretsOf gives the sensitive strings of an id or an identity. Each is followed by its fields, as in "user:password".
func SecretsOf(value cty.Value) Secrets {
	var secrets Secrets
	plain, paths := marks.Split(value)
	for path, part := range cty.DeepValues(plain) {
		if isText(part) && slices.ContainsFunc(paths, path.HasPrefix) {
			secrets = append(secrets, part.AsString())
			fields := strings.FieldsFunc(part.AsString(), func(r rune) bool { return strings.ContainsRune(",:;/|@= ", r) })
			// A shorter field would be found in any text.
			secrets = append(secrets, slices.DeleteFunc(fields, func(field string) bool { return len(field) < 4 })...)
		}
	}
	return secrets
}

// MarkedIn gives the sensitive strings of some values, but for those so short that any text might hold them.
func MarkedIn(values ...cty.Value) (secrets Secrets) {
	const shortest = 4
	for _, value := range values {
		if value == cty.NilVal || !value.ContainsMarked() {
			continue
		}
		plain, paths := marks.Split(value)
		for path, part := range cty.DeepValues(plain) {
			if isText(part) && len(part.AsString()) >= shortest && slices.ContainsFunc(paths, path.HasPrefix) {
				secrets = append(secrets, part.AsString())
			}
		}
	}
	return secrets
}

func isText(value cty.Value) bool {
	return value.Type() == cty.String && value.IsKnown() && !value.IsNull() && value.AsString() != ""
}

// In reports whether a text holds a secret.
func (s Secrets) In(text string) bool {
	return slices.ContainsFunc(s, func(secret string) bool { return strings.Contains(text, secret) })
}

// Scrub takes the secrets out of a text, which may have put them in quotes.
func (s Secrets) Scrub(text string) string {
	var pairs []string
	for _, secret := range s {
		quoted := strconv.Quote(secret)
		pairs = append(pairs, secret, Hidden, quoted[1:len(quoted)-1], Hidden)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Mark marks as sensitive each string that holds a secret, and each map with such a key.
func (s Secrets) Mark(value cty.Value) cty.Value { return s.Finder().Mark(value) }

// Finder looks for any number of secrets in one pass over a text. The zero value finds none.
type Finder struct{ remover *strings.Replacer }

// Finder also finds the secrets as JSON and YAML escape them.
func (s Secrets) Finder() Finder {
	if len(s) == 0 {
		return Finder{}
	}
	var pairs []string
	for _, secret := range s {
		inJSON, _ := json.Marshal(secret) // Any string can be encoded.
		quoted := strconv.Quote(secret)
		pairs = append(pairs, secret, "", quoted[1:len(quoted)-1], "", string(inJSON[1:len(inJSON)-1]), "")
	}
	return Finder{strings.NewReplacer(pairs...)}
}

// Mark is as that of Secrets.
func (f Finder) Mark(value cty.Value) cty.Value {
	if f.remover == nil || value == cty.NilVal {
		return value
	}
	// The callback has no errors to give.
	marked, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		plain, _ := part.Unmark()
		if f.revealedBy(plain) {
			return part.Mark(marks.Sensitive), nil
		}
		return part, nil
	})
	return marked
}

func (f Finder) revealedBy(value cty.Value) bool {
	holds := func(text cty.Value) bool { return f.remover.Replace(text.AsString()) != text.AsString() }
	if value.Type().IsMapType() && value.IsKnown() && !value.IsNull() {
		for key := range value.Elements() {
			if holds(key) {
				return true
			}
		}
	}
	return isText(value) && holds(value)
}

// ImportID is the id of the change's import as it may be shown.
func (c *Change) ImportID() string {
	if c.Import.ID != "" && len(c.Secrets) > 0 {
		return Hidden
	}
	return c.Import.ID
}
