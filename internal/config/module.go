package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
)

// Module is the files of one directory, with the override files merged in.
type Module struct {
	// Dir is the value of path.module: relative to the root module, with forward slashes.
	Dir string
	// Registry is the host of providers whose source names none.
	Registry string

	Variables map[string]*Variable
	Locals    map[string]*Local
	Outputs   map[string]*Output
	// Resources has the resource, data and ephemeral blocks, those inside check blocks too.
	Resources map[addrs.Resource]*Resource
	Calls     map[string]*ModuleCall
	Checks    map[string]*Check
	Moved     []*Moved
	Removed   []*Removed
	Imports   []*Import

	RequiredProviders map[string]*RequiredProvider
	Providers         map[addrs.LocalProviderConfig]*Provider
	ProviderMetas     map[addrs.Provider]*ProviderMeta
	Backend           *Backend
}

// ProviderFor gives the provider that a local name stands for in this module.
func (m *Module) ProviderFor(localName string) addrs.Provider {
	if required := m.RequiredProviders[localName]; required != nil {
		return required.Provider
	}
	return addrs.ImpliedProvider(m.Registry, localName)
}

// Variable is a variable block.
type Variable struct {
	Name        string
	Description string
	// Type is the constraint, with its optional attributes. It is dynamic if none is declared.
	Type     cty.Type
	Defaults *typeexpr.Defaults
	// ParsesAsHCL says that -var and TF_VAR_ give an expression, not a literal string.
	ParsesAsHCL bool
	// Default is already of the type. It is cty.NilVal for a required variable.
	Default                               cty.Value
	Nullable, Sensitive, Ephemeral, Const bool
	Deprecated                            string
	Validations                           []*Condition
	Range                                 hcl.Range
}

// Local is one local value.
type Local struct {
	Name  string
	Expr  hcl.Expression
	Range hcl.Range
}

// Output is an output block.
type Output struct {
	Name        string
	Description string
	Expr        hcl.Expression
	// Type is dynamic if none is declared.
	Type                 cty.Type
	Defaults             *typeexpr.Defaults
	Sensitive, Ephemeral bool
	Deprecated           string
	DependsOn            []hcl.Traversal
	Preconditions        []*Condition
	Range                hcl.Range
}

// Condition is a validation, precondition, postcondition or assert block.
type Condition struct {
	Condition, Message hcl.Expression
	Range              hcl.Range
}

// Check is a check block.
type Check struct {
	Name string
	// Data is the block's own data source, or nil.
	Data    *Resource
	Asserts []*Condition
	Range   hcl.Range
}

// Repetition is a block's count or for_each. At most one is set.
type Repetition struct {
	Count, ForEach hcl.Expression
}

// KeyKind is the kind of key that the block's instances have.
func (r Repetition) KeyKind() addrs.KeyKind {
	switch {
	case r.Count != nil:
		return addrs.KindInt
	case r.ForEach != nil:
		return addrs.KindString
	default:
		return addrs.KindNone
	}
}

// Resource is a resource, data or ephemeral block.
type Resource struct {
	Addr addrs.Resource
	// Body has only what the provider's schema describes.
	Body hcl.Body
	Repetition
	DependsOn []hcl.Traversal

	// ProviderRef is the provider argument, or what the type implies.
	ProviderRef addrs.LocalProviderConfig
	Provider    addrs.Provider

	Preconditions, Postconditions []*Condition
	// Check names the check block that holds a data block, if one does.
	Check string

	CreateBeforeDestroy, PreventDestroy bool
	// IgnoreChanges are relative traversals.
	IgnoreChanges    []hcl.Traversal
	IgnoreAllChanges bool
	// ReplaceTriggeredBy are native expressions, also when read from JSON.
	ReplaceTriggeredBy []hcl.Expression
	Connection         hcl.Body
	Provisioners       []*Provisioner

	Range, TypeRange hcl.Range
}

// Provisioner is a provisioner block.
type Provisioner struct {
	Type string
	Body hcl.Body
	// Connection is the provisioner's own connection block, or nil.
	Connection                   hcl.Body
	OnDestroy, ContinueOnFailure bool
	Range                        hcl.Range
}

// ModuleCall is a module block.
type ModuleCall struct {
	Name            string
	Source, Version string
	// Arguments are the values for the called module's variables. The loader has checked their names.
	Arguments hcl.Attributes
	Repetition
	DependsOn []hcl.Traversal
	Providers []PassedProvider
	Range     hcl.Range
}

// PassedProvider is one entry of a module block's providers map.
type PassedProvider struct {
	InChild, InParent addrs.LocalProviderConfig
	Range             hcl.Range
}

// RequiredProvider is one entry of required_providers.
type RequiredProvider struct {
	Name     string
	Provider addrs.Provider
	// Version is the constraint as written, or empty.
	Version string
	Aliases []string
	Range   hcl.Range
}

// Provider is a provider block.
type Provider struct {
	Addr addrs.LocalProviderConfig
	// Body has only what the provider's schema describes.
	Body hcl.Body
	// Empty says that the block has nothing but an alias or a version.
	Empty   bool
	Version string
	Range   hcl.Range
}

// ProviderMeta is a provider_meta block.
type ProviderMeta struct {
	Body  hcl.Body
	Range hcl.Range
}

// Backend is a backend block.
type Backend struct {
	Type  string
	Body  hcl.Body
	Range hcl.Range
}

// Moved is a moved block. Its addresses are relative to its module, and both resources or both modules.
type Moved struct {
	From, To addrs.Target
	Range    hcl.Range
}

// Removed is a removed block. From is relative to its module and has no keys.
type Removed struct {
	From         addrs.Target
	Destroy      bool
	Connection   hcl.Body
	Provisioners []*Provisioner
	Range        hcl.Range
}

// Import is an import block of the root module. One of ID and Identity is set.
type Import struct {
	// To is the block that receives the object.
	To addrs.ConfigResource
	// ToKeys has the key expression, or nil, for each module call of To and then for the resource.
	ToKeys                []hcl.Expression
	ID, Identity, ForEach hcl.Expression
	// ProviderRef and Provider are the provider argument, or what the type implies.
	ProviderRef    addrs.LocalProviderConfig
	Provider       addrs.Provider
	Range, ToRange hcl.Range
}
