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

// The actions. Those that a configuration must follow are Removed, Renamed and ReadOnly.
const (
	// Default stores Value where the attribute is null.
	Default Action = "default"
	// Empty makes an empty value null, or the reverse, to agree with the configuration.
	// Its Attribute is a block's name, or empty for the resource's own arguments.
	Empty Action = "empty"
	// Unhash puts back a value of which only the SHA-1 was stored, if another object has it.
	Unhash Action = "unhash"
	// RaiseVersion takes an object to the schema version in Value from the one before, when the other rules do that step's work.
	RaiseVersion Action = "raise_version"
	// Removed drops the attribute. References can use To, if that is set.
	Removed Action = "removed"
	// Renamed moves the attribute's value to To.
	Renamed Action = "renamed"
	// ReadOnly says that the attribute still exists, but can no longer be set.
	ReadOnly Action = "read_only"
)

// Rule is one change that a provider made to one attribute.
type Rule struct {
	// Provider is "NAMESPACE/TYPE", on either public registry.
	Provider string `json:"provider"`
	// Versions is a constraint on the version that is upgraded to.
	Versions string `json:"versions"`
	// Types are resource types, with "data." before those of data sources.
	Types     []string        `json:"types"`
	Action    Action          `json:"action"`
	Attribute string          `json:"attribute"`
	To        string          `json:"to"`
	Value     json.RawMessage `json:"value"`
	Reason    string          `json:"reason"`
}

type catalog struct {
	Format int               `json:"format"`
	Moved  map[string]string `json:"moved_providers"`
	Rules  []Rule            `json:"rules"`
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

// Rules gives the rules for one type, in the order in which they apply.
// A provider version that is empty or not valid counts as the newest.
func Rules(provider addrs.Provider, providerVersion string, mode addrs.ResourceMode, typeName string) []Rule {
	if provider.Hostname != addrs.TerraformRegistry && provider.Hostname != addrs.OpenTofuRegistry {
		return nil
	}
	if mode != addrs.Managed {
		typeName = mode.String() + "." + typeName
	}
	current, err := version.NewVersion(providerVersion)
	if err != nil {
		current = version.Must(version.NewVersion("999999"))
	}
	var rules []Rule
	for _, rule := range loadCatalog().Rules {
		if rule.Provider == provider.Namespace+"/"+provider.Type && slices.Contains(rule.Types, typeName) &&
			version.MustConstraints(version.NewConstraint(rule.Versions)).Check(current.Core()) {
			rules = append(rules, rule)
		}
	}
	return rules
}
