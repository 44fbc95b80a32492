package stateup

import (
	"crypto/sha1"
	"encoding/hex"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/statefile"
)

// members is a JSON object whose values are left as text, so that a repair touches nothing else.
type members = map[string][]byte

// objectRepair is the repair of one object.
type objectRepair struct {
	*resourceUpgrade
	name       string
	attributes members
	version    uint64
	// wasFlat says that the object comes from Terraform 0.11, which had no null.
	wasFlat bool
	edited  bool
}

// repair applies the type's rules and marks what is sensitive. It gives the same object if there is nothing to do.
func (r *resourceUpgrade) repair(name string, object *statefile.Object, wasFlat bool) *statefile.Object {
	o := &objectRepair{
		resourceUpgrade: r, name: name, attributes: jsonscan.Object(object.Attributes), version: object.SchemaVersion, wasFlat: wasFlat,
	}
	if !wasFlat && !r.upgrader.old && !o.predatesSchema(object) {
		return object
	}
	for _, rule := range r.rules {
		o.apply(rule)
	}
	next := *object
	if o.edited {
		next.Attributes, next.SchemaVersion = jsonscan.JoinObject(o.attributes), o.version
	}
	if marked := o.markSensitive(&next); !marked && !o.edited {
		return object
	}
	return &next
}

// predatesSchema reports whether an older version of the provider wrote the object.
func (o *objectRepair) predatesSchema(object *statefile.Object) bool {
	if o.mode == addrs.Data {
		return false
	}
	for name := range o.schema.Type.AttributeTypes() {
		if o.attributes[name] == nil {
			return true
		}
	}
	return object.SchemaVersion < o.schema.Version || len(o.attributes) > len(o.schema.Type.AttributeTypes())
}

func isNull(value []byte) bool { return value == nil || string(value) == "null" }

func (o *objectRepair) apply(rule changes.Rule) {
	value, inSchema := o.attributes[rule.Attribute], o.schema.Type.HasAttribute(rule.Attribute)
	switch {
	case rule.Action == changes.Default && inSchema && isNull(value):
		o.attributes[rule.Attribute] = rule.Value
		o.record(Repaired, "%s is set to %s: %s", rule.Attribute, rule.Value, rule.Reason)
	case rule.Action == changes.Removed && !inSchema && value != nil:
		delete(o.attributes, rule.Attribute)
		o.record(Dropped, "the attribute %q: %s", rule.Attribute, o.dropReason(rule.Attribute))
	case rule.Action == changes.Renamed && !inSchema && value != nil && isNull(o.attributes[rule.To]):
		o.attributes[rule.To] = value
		delete(o.attributes, rule.Attribute)
		o.record(Repaired, "%s is now %s: %s", rule.Attribute, rule.To, rule.Reason)
	case rule.Action == changes.Unhash && len(value) == len(`""`)+2*sha1.Size:
		if original, found := o.originals()[jsonscan.New(value).Text()]; found {
			o.attributes[rule.Attribute] = jsonscan.AppendText(nil, original)
			o.record(Repaired, "%s is set to the value in this state that has its hash: %s", rule.Attribute, rule.Reason)
		}
	case rule.Action == changes.TrimSuffix && len(value) > 0 && value[0] == '"' && rule.Value[0] == '"':
		if trimmed, found := strings.CutSuffix(jsonscan.New(value).Text(), jsonscan.New(rule.Value).Text()); found {
			o.attributes[rule.Attribute] = jsonscan.AppendText(nil, trimmed)
			o.record(Repaired, "%s no longer ends in %s: %s", rule.Attribute, rule.Value, rule.Reason)
		}
	case rule.Action == changes.RaiseVersion && o.version+1 == jsonscan.New(rule.Value).Uint():
		o.version++
		o.record(Repaired, "the schema version is set to %d: %s", o.version, rule.Reason)
	case rule.Action == changes.Empty:
		o.matchEmpty(rule)
	}
}

func (o *objectRepair) record(kind Kind, format string, args ...any) {
	o.edited = true
	o.Add(kind, o.name, format, args...)
}

// pemByHash indexes the keys and certificates of a state as the tls provider hashed them.
func pemByHash(state *statefile.State) map[string]string {
	originals := map[string]string{}
	add := func(text string) {
		if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "-----BEGIN ") {
			sum := sha1.Sum([]byte(trimmed))
			if hash := hex.EncodeToString(sum[:]); originals[hash] == "" {
				originals[hash] = text
			}
		}
	}
	for entry := range state.Entries() {
		for _, text := range entry.Object.Flat {
			add(text)
		}
		for _, value := range jsonscan.Object(entry.Object.Attributes) {
			if len(value) > 0 && value[0] == '"' {
				add(jsonscan.New(value).Text())
			}
		}
	}
	return originals
}
