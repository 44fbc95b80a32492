package encryption

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/encryption/keys"
)

// keyProviderRoot begins the address of a key provider.
const keyProviderRoot = "key_provider"

// part is a key_provider or method block whose arguments lack only the keys that they refer to. It is never changed.
type part struct {
	*config.EncryptionPart
	Surroundings
	address   string
	schema    keys.Schema
	arguments map[string]argument
	// uses are the key providers that the arguments refer to.
	uses []*keyProvider
}

type argument struct {
	expr  hcl.Expression
	scope *hcl.EvalContext
}

type keyProvider struct {
	part
	kind keys.Kind
	// metaName is what its metadata is stored under.
	metaName string
}

type method struct {
	part
	kind methodKind
}

// keyGetter gives the key of a provider, which may be none, either to write or to read.
type keyGetter func(*keyProvider) ([]byte, error)

// withKeys gives the arguments, once it has got the keys that they need.
func (p *part) withKeys(get keyGetter) (backend.Values, error) {
	secrets := make([][]byte, len(p.uses))
	for i, provider := range p.uses {
		var err error
		secrets[i], err = get(provider)
		if err != nil {
			return backend.Values{}, err
		}
	}
	values, diags := p.evaluate(secrets)
	if diags.HasErrors() {
		return values, diags
	}
	return values, nil
}

// evaluate is given a key for each of p.uses.
func (p *part) evaluate(secrets [][]byte) (_ backend.Values, diags hcl.Diagnostics) {
	providers := map[string]cty.Value{keyProviderRoot: p.providerValues(secrets)}
	values := map[string]cty.Value{}
	for name, ty := range p.schema.Arguments.AttributeTypes() {
		values[name] = cty.NullVal(ty.WithoutOptionalAttributesDeep())
	}
	for _, name := range slices.Sorted(maps.Keys(p.arguments)) {
		scope := p.arguments[name].scope.NewChild()
		scope.Variables = providers
		value, more := p.valueOf(name, scope)
		values[name], diags = value, append(diags, more...)
	}
	return backend.Values{Object: cty.ObjectVal(values), Env: p.Env, Dir: p.Dir, OpenTofu: true}, diags
}

func (p *part) providerValues(secrets [][]byte) cty.Value {
	byType := map[string]map[string]cty.Value{}
	for i, provider := range p.uses {
		if byType[provider.Type] == nil {
			byType[provider.Type] = map[string]cty.Value{}
		}
		byType[provider.Type][provider.Name] = keys.Value(secrets[i])
	}
	types := map[string]cty.Value{}
	for name, providers := range byType {
		types[name] = cty.ObjectVal(providers)
	}
	return cty.ObjectVal(types)
}

func (p *part) valueOf(name string, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	expr := p.arguments[name].expr
	value, diags := expr.Value(scope)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	value, _ = value.UnmarkDeep()
	if !value.IsWhollyKnown() {
		return value, diag.ErrorAt(expr.Range(), "Unknown encryption argument",
			"The %s of %s is needed before the state is read. %s", name, p.address, config.OnlyEarlyValues)
	}
	value, err := convert.Convert(value, p.schema.Arguments.AttributeType(name))
	switch {
	case err != nil:
		return cty.DynamicVal, diag.ErrorAt(expr.Range(), invalidSummary, "The %s of %s is not valid: %s.", name, p.address, err)
	case slices.Contains(p.schema.Required, name) && (value.IsNull() || value.RawEquals(cty.StringVal(""))):
		return cty.DynamicVal, diag.ErrorAt(expr.Range(), invalidSummary, "The %s of %s cannot be null or empty.", name, p.address)
	}
	return value, nil
}

// open gives the provider with its arguments, and what the ring knows it by.
func (p *keyProvider) open(get keyGetter) (keys.Source, keys.Identity, error) {
	values, err := p.withKeys(get)
	if err != nil {
		return nil, keys.Identity{}, err
	}
	encoded, err := ctyjson.Marshal(values.Object, values.Object.Type())
	if err != nil {
		return nil, keys.Identity{}, p.blame(err)
	}
	source, err := p.kind.Open(values)
	return source, sha256.Sum256(fmt.Appendf(nil, "%s %q %s", p.address, p.Dir, encoded)), p.blame(err)
}

// writingKeys gets keys to write with, and notes their metadata in meta.
func writingKeys(ctx context.Context, meta map[string][]byte) keyGetter {
	return func(p *keyProvider) ([]byte, error) {
		source, id, err := p.open(writingKeys(ctx, meta))
		if err != nil {
			return nil, err
		}
		key, err := p.Keys.New(ctx, id, source)
		meta[p.metaName] = key.Meta
		return key.Secret, p.blame(err)
	}
}

// readingKeys gets the keys that the metadata leads to. It notes in lacking the providers that have none there.
func readingKeys(ctx context.Context, meta map[string][]byte, lacking *[]string) keyGetter {
	return func(p *keyProvider) ([]byte, error) {
		if len(meta[p.metaName]) == 0 {
			*lacking = append(*lacking, p.metaName)
			if !p.kind.NeedsNoMeta {
				return nil, nil
			}
		}
		source, id, err := p.open(readingKeys(ctx, meta, lacking))
		if err != nil {
			return nil, err
		}
		secret, err := p.Keys.Recall(ctx, id, source, meta[p.metaName])
		return secret, p.blame(err)
	}
}

func (p *part) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", p.address, err)
}
