package settings

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
)

// In gives the settings as they are meant in a directory of the dialect.
func (s Settings) In(dialect config.Dialect) Settings {
	s.dialect = dialect
	return s
}

// UsedIn is In for the backends that read the dialect's CLI configuration. Their records need not tell whose they are.
func (s Settings) UsedIn(dialect func() config.Dialect) Settings {
	if s.Type == "remote" || s.Type == config.Cloud {
		return s.In(dialect())
	}
	return s
}

// lacking names the arguments of a backend that tfhost takes and the dialect's own program does not.
func lacking(backendType string, dialect config.Dialect) []string {
	switch {
	case dialect == config.OpenTofu && backendType == "s3":
		return []string{"endpoints.sso", "assume_role.source_identity"}
	case dialect == config.OpenTofu && backendType == "kubernetes":
		return []string{"proxy_url"}
	case dialect == config.OpenTofu && backendType == "azurerm":
		return []string{"lookup_blob_endpoint", "ado_pipeline_service_connection_id"}
	case dialect == config.OpenTofu:
		return nil
	case backendType == "s3":
		return []string{
			"state_tags", "lock_tags", "role_arn", "session_name", "external_id", "assume_role_duration_seconds",
			"assume_role_policy", "assume_role_policy_arns", "assume_role_tags", "assume_role_transitive_tag_keys",
		}
	case backendType == "azurerm":
		return []string{"timeout_seconds"}
	case backendType == "gcs":
		return []string{"universe_domain"}
	case backendType == "pg":
		return []string{"table_name", "index_name"}
	case backendType == "http":
		return []string{"headers"}
	}
	return nil
}

// recorded gives the arguments that the dialect's program would record. It cannot read a record that names others.
func (s Settings) recorded() cty.Value {
	return withoutUnset(s.values, "", lacking(s.Type, s.dialect))
}

func withoutUnset(object cty.Value, prefix string, names []string) cty.Value {
	if object.IsNull() || !object.Type().IsObjectType() {
		return object
	}
	kept := map[string]cty.Value{}
	for name, value := range object.AsValueMap() {
		if !value.IsNull() || !slices.Contains(names, prefix+name) {
			kept[name] = withoutUnset(value, prefix+name+".", names)
		}
	}
	return cty.ObjectVal(kept)
}

// dialectOf tells whose a record is: OpenTofu's names all of its own arguments, set or not.
func dialectOf(backendType string, recorded map[string]cty.Value) config.Dialect {
	if nestedBlock(backendType) != "" {
		return nestedDialect(backendType, recorded)
	}
	own := lacking(backendType, config.Terraform)
	isAbsent := func(name string) bool {
		_, ok := recorded[name]
		return !ok
	}
	if len(own) == 0 || slices.ContainsFunc(own, isAbsent) {
		return config.Terraform
	}
	return config.OpenTofu
}
