package addrs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	tfaddr "github.com/hashicorp/terraform-registry-address"
	svchost "github.com/hashicorp/terraform-svchost"
	"golang.org/x/net/idna"
)

// The registry hosts that an address without a hostname stands for.
const (
	TerraformRegistry = "registry.terraform.io"
	OpenTofuRegistry  = "registry.opentofu.org"
)

const (
	defaultNamespace = "hashicorp"
	legacyNamespace  = "-"
	builtinHost      = "terraform.io"
	builtinNamespace = "builtin"
	builtinType      = "terraform"
)

// Provider is the fully qualified name of a provider, in lower case.
type Provider struct {
	Hostname  string
	Namespace string
	Type      string
}

// BuiltinProvider is the provider of terraform_data and terraform_remote_state.
func BuiltinProvider() Provider {
	return Provider{Hostname: builtinHost, Namespace: builtinNamespace, Type: builtinType}
}

// ImpliedProvider is the provider that a local name stands for when nothing declares it.
func ImpliedProvider(registry, name string) Provider {
	if name == builtinType {
		return BuiltinProvider()
	}
	return Provider{Hostname: registry, Namespace: defaultNamespace, Type: strings.ToLower(name)}
}

// NewLegacyProvider is a provider of which only the name is known, as in states
// older than Terraform 0.13. The name "terraform" is the built-in provider.
func NewLegacyProvider(name string) Provider {
	if name == builtinType {
		return BuiltinProvider()
	}
	return Provider{Hostname: TerraformRegistry, Namespace: legacyNamespace, Type: strings.ToLower(name)}
}

// ParseProvider reads "[HOSTNAME/][NAMESPACE/]TYPE", with Terraform's registry as the default host.
func ParseProvider(source string) (Provider, error) {
	return ParseProviderIn(TerraformRegistry, source)
}

// ParseProviderIn is ParseProvider with another default host.
func ParseProviderIn(registry, source string) (Provider, error) {
	parts := strings.Split(source, "/")
	if len(parts) >= 2 && len(parts) <= 3 && parts[len(parts)-2] == legacyNamespace {
		return parseLegacySource(registry, source, parts)
	}
	if len(parts) == 3 && panicsWhenShown(parts[0]) {
		return Provider{}, fmt.Errorf("invalid provider address %q: its hostname has characters that no hostname can hold", source)
	}
	parsed, err := tfaddr.ParseProviderSource(source)
	if err == nil && strings.ContainsFunc(source, func(r rune) bool { return r >= utf8.RuneSelf || r == '-' }) {
		// Names are normalized as in DNS, which can give one that is not valid itself.
		again, againErr := tfaddr.ParseProviderSource(parsed.Hostname.ForDisplay() + "/" + defaultNamespace + "/" + parsed.Type)
		namespace, namespaceErr := tfaddr.ParseProviderPart(parsed.Namespace)
		if againErr != nil || again.Type != parsed.Type || again.Hostname != parsed.Hostname ||
			len(parts) > 1 && (namespaceErr != nil || namespace != parsed.Namespace) {
			err = errors.New("it has characters that no address can hold")
		}
	}
	if err != nil {
		if parserErr, ok := errors.AsType[*tfaddr.ParserError](err); ok {
			return Provider{}, fmt.Errorf("invalid provider address %q: %s", source, parserErr.Detail)
		}
		return Provider{}, fmt.Errorf("invalid provider address %q: %w", source, err)
	}
	switch {
	case len(parts) == 1 && parsed.Type == builtinType:
		return BuiltinProvider(), nil
	case len(parts) == 1:
		// Not ImpliedProvider: in a few scripts the normal form is the upper case.
		return Provider{Hostname: registry, Namespace: defaultNamespace, Type: parsed.Type}, nil
	case len(parts) == 2:
		return Provider{Hostname: registry, Namespace: parsed.Namespace, Type: parsed.Type}, nil
	}
	return Provider{Hostname: parsed.Hostname.ForDisplay(), Namespace: parsed.Namespace, Type: parsed.Type}, nil
}

// panicsWhenShown finds the hostnames that svchost accepts and then cannot turn back into text.
func panicsWhenShown(hostname string) bool {
	host, err := svchost.ForComparison(hostname)
	if err != nil {
		return false
	}
	name, _, _ := strings.Cut(host.String(), ":")
	_, err = idna.Lookup.ToUnicode(name)
	return err != nil
}

// parseLegacySource accepts names that today's rules forbid, such as those with an underscore.
func parseLegacySource(registry, source string, parts []string) (Provider, error) {
	if len(parts) == 3 {
		registry = strings.ToLower(parts[0])
	}
	if registry != TerraformRegistry && registry != OpenTofuRegistry {
		return Provider{}, fmt.Errorf("invalid provider address %q: the namespace \"-\" exists only on the default registry", source)
	}
	name := parts[len(parts)-1]
	if !isName(name) {
		return Provider{}, fmt.Errorf("invalid provider address %q: %q is not a provider name", source, name)
	}
	return Provider{Hostname: registry, Namespace: legacyNamespace, Type: strings.ToLower(name)}, nil
}

// String gives "HOSTNAME/NAMESPACE/TYPE".
func (p Provider) String() string { return p.Hostname + "/" + p.Namespace + "/" + p.Type }

// ForDisplay is String without the host of Terraform's registry.
func (p Provider) ForDisplay() string {
	if p.Hostname == TerraformRegistry {
		return p.Namespace + "/" + p.Type
	}
	return p.String()
}

// LegacyString is the bare name by which Terraform 0.12 and older knew the provider.
func (p Provider) LegacyString() string { return p.Type }

// IsZero reports whether p names no provider.
func (p Provider) IsZero() bool { return p == Provider{} }

// IsLegacy reports whether the provider's namespace is not known.
func (p Provider) IsLegacy() bool { return p.Namespace == legacyNamespace }

// IsBuiltin reports whether the provider is part of the host and needs no installing.
func (p Provider) IsBuiltin() bool {
	return p.Hostname == builtinHost && p.Namespace == builtinNamespace
}

// Compare orders providers by host, namespace and type.
func (p Provider) Compare(o Provider) int {
	return cmp.Or(cmp.Compare(p.Hostname, o.Hostname), cmp.Compare(p.Namespace, o.Namespace), cmp.Compare(p.Type, o.Type))
}
