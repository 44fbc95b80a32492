package changes

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"

	"github.com/tfhost/tfhost/addrs"
)

// Action is what a rule does to an attribute.
type Action string

// The actions. From Removed on, a configuration follows them.
const (
	// Default stores Value where the attribute is null.
	Default Action = "default"
	// Empty makes an empty value null, or the reverse, to agree with the configuration.
	// Its Attribute is a block's name, or empty for the resource's own arguments.
	Empty Action = "empty"
	// Unhash puts back a value of which only the SHA-1 was stored, if another object has it.
	Unhash Action = "unhash"
	// TrimSuffix takes the string Value off the end of the stored one.
	TrimSuffix Action = "trim_suffix"
	// RaiseVersion takes an object to the schema version in Value from the one before, when the other rules do that step's work.
	RaiseVersion Action = "raise_version"
	// Removed drops the attribute. References can use To, if that is set.
	Removed Action = "removed"
	// Renamed moves the attribute's value to To.
	Renamed Action = "renamed"
	// ReadOnly says that the attribute still exists, but can no longer be set.
	ReadOnly Action = "read_only"
	// Replaced says that a bool has given way to To, which is Value where the bool was true.
	Replaced Action = "replaced"
	// Rewritten says that With takes the argument's place, with the argument's value for the word VALUE in it.
	Rewritten Action = "rewritten"
	// Repointed says that an argument which took another object's id has given way to To, which takes that object's attribute With.
	Repointed Action = "repointed"
	// Retyped says that a data source has given way to the type To.
	Retyped Action = "retyped"
	// Redefined says that the attribute has another value today, and To, if that is set, has the old one.
	Redefined Action = "redefined"
	// BoolWord says that an argument of that name, at any depth, is a string that takes only "true" and "false".
	BoolWord Action = "bool_word"
	// NullIfEmpty says that an empty or false value no longer counts as not set.
	NullIfEmpty Action = "null_if_empty"
	// Advice has in its Reason what to write for an attribute that is gone or, with no Attribute, for a type.
	Advice Action = "advice"
)

// Placeholder stands for the old argument's value in the With of a Rewritten rule.
const Placeholder = "VALUE"

// ProviderBlock stands for the provider's own block among a rule's types.
const ProviderBlock = "provider"

// Rule is one change that a provider made to one attribute.
type Rule struct {
	// Provider is "NAMESPACE/TYPE", on either public registry, or else "HOST/NAMESPACE/TYPE".
	Provider string `json:"provider"`
	// Versions is a constraint on the version that is upgraded to.
	Versions string `json:"versions"`
	// Types are resource types, with "data." before those of data sources.
	Types  []string `json:"types"`
	Action Action   `json:"action"`
	// Attribute has the names of the blocks around it first, with dots between.
	Attribute string `json:"attribute"`
	// When, if set, has the strings that other arguments of the same block must be.
	When map[string]string `json:"when"`
	// From is the attribute that a Repointed argument took, if that need not have been the id.
	From   string          `json:"from"`
	To     string          `json:"to"`
	With   string          `json:"with"`
	Value  json.RawMessage `json:"value"`
	Reason string          `json:"reason"`
}

type catalog struct {
	Format int               `json:"format"`
	Moved  map[string]string `json:"moved_providers"`
	// Maintained are further providers of the hashicorp namespace that can still be had.
	Maintained []string `json:"maintained_providers"`
	Rules      []Rule   `json:"rules"`
}

//go:embed changes.json
var catalogJSON []byte

var loadCatalog = sync.OnceValue(func() (c catalog) {
	if err := json.Unmarshal(catalogJSON, &c); err != nil {
		panic("changes.json: " + err.Error())
	}
	return c
})

// MovedProvider gives the source of a provider that an old name stands for, if it is not in the hashicorp namespace.
func MovedProvider(registry, name string) (addrs.Provider, bool) {
	namespace, providerType, found := strings.Cut(loadCatalog().Moved[name], "/")
	return addrs.Provider{Hostname: registry, Namespace: namespace, Type: providerType}, found
}

// IsMaintained reports whether a provider is known to be on the public registries.
func IsMaintained(provider addrs.Provider) bool {
	c, source := loadCatalog(), provider.Namespace+"/"+provider.Type
	return c.Moved[provider.Type] == source || provider.Namespace == "hashicorp" && slices.Contains(c.Maintained, provider.Type) ||
		slices.ContainsFunc(c.Rules, func(rule Rule) bool { return rule.Provider == source })
}

// Catalog has a user's rules, which go before those that tfhost comes with. The zero value has only the latter.
type Catalog struct{ own []Rule }

// Rules gives the rules for one type, in the order in which they apply.
// A provider version that is empty or not valid counts as the newest.
func (c Catalog) Rules(provider addrs.Provider, providerVersion string, mode addrs.ResourceMode, typeName string) []Rule {
	source := provider.String()
	if provider.Hostname == addrs.TerraformRegistry || provider.Hostname == addrs.OpenTofuRegistry {
		source = provider.Namespace + "/" + provider.Type
	}
	if mode != addrs.Managed {
		typeName = mode.String() + "." + typeName
	}
	current, err := version.NewVersion(providerVersion)
	if err != nil {
		current = version.Must(version.NewVersion("999999"))
	}
	var rules []Rule
	for _, list := range [][]Rule{c.own, loadCatalog().Rules} {
		for _, rule := range list {
			if rule.Provider == source && slices.Contains(rule.Types, typeName) &&
				version.MustConstraints(version.NewConstraint(rule.Versions)).Check(current.Core()) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}
