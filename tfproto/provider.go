package tfproto

import (
	"context"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
)

// Provider is one running provider, whichever protocol it speaks. Calls may be concurrent.
//
// Values carry no marks in either direction, and every value returned conforms to the
// schema's type. A diagnostic about one attribute has an [AttributePath] as its Extra.
//
// Calls that the protocol has gained are on interfaces of their own: [ActionProvider] and [ListProvider].
type Provider interface {
	// Schema makes no call: the schema is known from the start.
	Schema(ctx context.Context) (*ProviderSchema, hcl.Diagnostics)
	ValidateProviderConfig(ctx context.Context, config cty.Value) hcl.Diagnostics
	ValidateResourceConfig(ctx context.Context, mode addrs.ResourceMode, typeName string, config cty.Value) hcl.Diagnostics
	// CallFunction gives a function.ArgError if the provider blames one argument.
	CallFunction(ctx context.Context, name string, args []cty.Value) (cty.Value, error)

	// Configure is called at most once, and before any of the calls below.
	Configure(ctx context.Context, config cty.Value) hcl.Diagnostics

	// UpgradeState and UpgradeIdentity give a stored value in the shape of the current schema.
	UpgradeState(ctx context.Context, typeName string, stored StoredValue) (cty.Value, hcl.Diagnostics)
	UpgradeIdentity(ctx context.Context, typeName string, stored StoredValue) (cty.Value, hcl.Diagnostics)
	// Read gives an object with a null value if the real one is gone.
	Read(ctx context.Context, request ReadRequest) (Object, hcl.Diagnostics)
	Plan(ctx context.Context, request PlanRequest) (PlanResponse, hcl.Diagnostics)
	// Apply may give an object together with errors. Its value is null if there was no answer.
	Apply(ctx context.Context, request ApplyRequest) (ApplyResponse, hcl.Diagnostics)
	Import(ctx context.Context, request ImportRequest) ([]ImportedObject, hcl.Diagnostics)
	Move(ctx context.Context, request MoveRequest) (Object, hcl.Diagnostics)
	// GenerateConfig gives the configuration that the provider suggests for an object, or null if it cannot suggest one.
	GenerateConfig(ctx context.Context, typeName string, object cty.Value) (cty.Value, hcl.Diagnostics)
	ReadData(ctx context.Context, typeName string, config, meta cty.Value) (cty.Value, hcl.Diagnostics)

	OpenEphemeral(ctx context.Context, typeName string, config cty.Value) (cty.Value, Lease, hcl.Diagnostics)
	RenewEphemeral(ctx context.Context, typeName string, lease Lease) (Lease, hcl.Diagnostics)
	CloseEphemeral(ctx context.Context, typeName string, lease Lease) hcl.Diagnostics

	// Stop asks the provider to end the calls under way soon. They still return what they did.
	Stop(ctx context.Context) error
	// Close ends the connection, and the provider too unless it came from Attach.
	Close() error
}

// AttributePath is the Extra of a diagnostic about one attribute.
type AttributePath struct{ Path cty.Path }

// Object is a managed object as a provider sees it.
type Object struct {
	Value cty.Value
	// Identity is cty.NilVal or null if the object has none.
	Identity cty.Value
	// Private is the provider's own, and goes back to it with the next call.
	Private []byte
}

// StoredValue is an object's attributes or identity as a state has them. Either JSON or Flat is set.
type StoredValue struct {
	Version uint64
	JSON    []byte
	Flat    map[string]string
}

// ReadRequest asks for an object as it is now. Here and in the other requests, Meta is
// the module's provider_meta, or cty.NilVal if it has none.
type ReadRequest struct {
	TypeName string
	Prior    Object
	Meta     cty.Value
}

// PlanRequest asks what an object would become. Prior is null for a create; Proposed and Config for a delete.
type PlanRequest struct {
	TypeName         string
	Prior            Object
	Proposed, Config cty.Value
	Meta             cty.Value
}

// PlanResponse is a provider's plan for one object.
type PlanResponse struct {
	Planned         Object
	RequiresReplace []cty.Path
	// LegacyTypeSystem excuses answers that break the protocol's rules in ways that the old SDK cannot avoid.
	LegacyTypeSystem bool
}

// ApplyRequest asks for a planned change to be made.
type ApplyRequest struct {
	TypeName      string
	Prior, Config cty.Value
	Planned       Object
	Meta          cty.Value
}

// ApplyResponse is what a change left.
type ApplyResponse struct {
	New              Object
	LegacyTypeSystem bool
	// InDoubt is set, with an error, if the request went out and no readable answer came back.
	// The change may or may not have been made.
	InDoubt bool
}

// ImportRequest names an existing object by its ID or else by its identity.
type ImportRequest struct {
	TypeName string
	ID       string
	Identity cty.Value
}

// ImportedObject is enough of an object for Read to find the rest.
type ImportedObject struct {
	TypeName string
	Object
}

// MoveRequest asks for an object of another type, or another provider, to be taken over.
type MoveRequest struct {
	SourceProvider addrs.Provider
	SourceType     string
	Source         StoredValue
	SourceIdentity StoredValue
	SourcePrivate  []byte
	TargetType     string
}

// Lease is a provider's hold on an open ephemeral resource.
type Lease struct {
	Private []byte
	// RenewAt is zero if the resource needs no renewal.
	RenewAt time.Time
}
