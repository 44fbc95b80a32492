// Package settings reads which backend a directory uses and with what arguments, and opens it.
package settings

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/azurerm"
	"github.com/tfhost/tfhost/internal/backend/consul"
	"github.com/tfhost/tfhost/internal/backend/gcs"
	"github.com/tfhost/tfhost/internal/backend/httpstate"
	"github.com/tfhost/tfhost/internal/backend/kubernetes"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/backend/pg"
	"github.com/tfhost/tfhost/internal/backend/s3"
	"github.com/tfhost/tfhost/internal/backend/tfe"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/environ"
)

type kind struct {
	arguments func() cty.Type
	open      func(context.Context, backend.Values) (backend.Backend, error)
}

func kindOf(name string) (kind, error) {
	switch name {
	case "local":
		return kind{local.Arguments, local.Open}, nil
	case "s3":
		return kind{s3.Arguments, s3.Open}, nil
	case "azurerm":
		return kind{azurerm.Arguments, azurerm.Open}, nil
	case "gcs":
		return kind{gcs.Arguments, gcs.Open}, nil
	case "pg":
		return kind{pg.Arguments, pg.Open}, nil
	case "http":
		return kind{httpstate.Arguments, httpstate.Open}, nil
	case "consul":
		return kind{consul.Arguments, consul.Open}, nil
	case "kubernetes":
		return kind{kubernetes.Arguments, kubernetes.Open}, nil
	case "remote":
		return kind{tfe.RemoteArguments, tfe.OpenRemote}, nil
	case config.Cloud:
		return kind{tfe.CloudArguments, tfe.OpenCloud}, nil
	}
	return kind{}, fmt.Errorf("tfhost does not support the backend %q: it has local, s3, azurerm, gcs, pg, http, consul, "+
		"kubernetes and remote. Save the state with \"terraform state pull > FILE\", and use that file with the local backend "+
		"or store it in another with \"tfhost state push FILE\"", name)
}

// Settings are a supported type of backend and its arguments.
type Settings struct {
	Type string
	// values has every argument of the type, null where it is not set.
	values  cty.Value
	dialect config.Dialect
	// early evaluates the files of Override. It is set in settings that come straight from a block.
	early *config.Early
}

// Default is the backend of a configuration that names none.
func Default() Settings {
	s, _ := New("local", nil)
	return s
}

// New checks arguments against a type of backend. Null ones count as absent.
func New(backendType string, arguments map[string]cty.Value) (Settings, error) {
	k, err := kindOf(backendType)
	if err != nil {
		return Settings{}, err
	}
	types := k.arguments().AttributeTypes()
	values := make(map[string]cty.Value, len(types))
	for name, ty := range types {
		values[name] = cty.NullVal(ty.WithoutOptionalAttributesDeep())
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := arguments[name]
		if name == nestedBlock(backendType) {
			value = withoutList(value)
		}
		if !value.IsNull() {
			values[name], err = convertArgument(backendType, types, name, value)
			if err != nil {
				return Settings{}, err
			}
		}
	}
	return Settings{Type: backendType, values: cty.ObjectVal(values)}, nil
}

func convertArgument(backendType string, types map[string]cty.Type, name string, value cty.Value) (cty.Value, error) {
	ty, ok := types[name]
	if !ok {
		err := fmt.Errorf("the %s backend has no argument %q", backendType, name)
		if hint := diag.DidYouMean(name, slices.Collect(maps.Keys(types))); hint != "" {
			err = fmt.Errorf("%w.%s", err, hint)
		}
		return cty.NilVal, err
	}
	value, _ = value.UnmarkDeep()
	converted, err := convert.Convert(value, ty)
	if err != nil {
		return cty.NilVal, fmt.Errorf("the argument %q of the %s backend is not valid: %w", name, backendType, err)
	}
	if !converted.IsWhollyKnown() {
		return cty.NilVal, fmt.Errorf("the argument %q of the %s backend is not known yet", name, backendType)
	}
	return converted, nil
}

// argumentsType differs from the type of the values where an argument may be of any type.
func (s Settings) argumentsType() cty.Type {
	k, _ := kindOf(s.Type)
	return k.arguments()
}

// Equal reports whether two settings are the same in all arguments.
func (s Settings) Equal(o Settings) bool { return s.Type == o.Type && s.values.RawEquals(o.values) }

// within reports whether o has every argument that s sets, with the same value.
func (s Settings) within(o Settings) bool {
	if s.Type != o.Type {
		return false
	}
	for name, value := range s.values.AsValueMap() {
		if !value.IsNull() && !value.RawEquals(o.values.GetAttr(name)) {
			return false
		}
	}
	return true
}

// hash is the number by which Terraform tells that a backend block has changed.
func (s Settings) hash() uint64 {
	values, _ := s.spelled(s.recorded())
	return uint64(uint32(cty.TupleVal([]cty.Value{cty.StringVal(s.Type), values}).Hash()))
}

// Open gives the backend. Relative paths start from dir.
func (s Settings) Open(ctx context.Context, dir string, env environ.Env) (backend.Backend, error) {
	k, err := kindOf(s.Type)
	if err != nil {
		return nil, err
	}
	return k.open(ctx, backend.Values{Object: s.values, Env: env, Dir: dir, OpenTofu: s.dialect == config.OpenTofu})
}
