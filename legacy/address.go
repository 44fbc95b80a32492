package legacy

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tfhost/tfhost/addrs"
)

// ParsePath reads a module's path. An empty one, as format 1 allows, is the root module.
func ParsePath(path []string) (addrs.Module, error) {
	if len(path) == 0 {
		return addrs.Module{}, nil
	}
	if path[0] != "root" {
		return addrs.Module{}, fmt.Errorf(`the module path %q does not start with "root"`, path)
	}
	if len(path) == 1 {
		return addrs.Module{}, nil
	}
	module, err := addrs.ParseModule("module." + strings.Join(path[1:], ".module."))
	if err != nil || len(module.Calls()) != len(path)-1 {
		return addrs.Module{}, fmt.Errorf("the module path %q has a name that no address can hold", path)
	}
	return module, nil
}

// ParseKey reads "[data.]TYPE.NAME[.INDEX]". A resource with a count of 1 has no index.
func ParseKey(key string) (addrs.Resource, addrs.InstanceKey, error) {
	parts := strings.Split(key, ".")
	mode := "resource."
	if parts[0] == "data" && len(parts) > 2 {
		mode, parts = "data.", parts[1:]
	}
	var instance addrs.InstanceKey
	if len(parts) == 3 {
		if index, err := strconv.ParseUint(parts[2], 10, 31); err == nil {
			instance, parts = addrs.IntKey(int(index)), parts[:2]
		}
	}
	block, err := addrs.ParseConfigResource(mode + strings.Join(parts, "."))
	if err != nil {
		return addrs.Resource{}, instance, fmt.Errorf("the resource key %q is not of the form [data.]TYPE.NAME[.INDEX]", key)
	}
	return block.Resource, instance, nil
}

// FormatKey is the reverse of ParseKey. It fails on a key of for_each, which old formats cannot hold.
func FormatKey(resource addrs.Resource, instance addrs.InstanceKey) (string, error) {
	key := resource.Type + "." + resource.Name
	if resource.Mode == addrs.Data {
		key = "data." + key
	}
	if instance.Kind() == addrs.KindString {
		return "", fmt.Errorf("formats 1 to 3 cannot hold the for_each key %s", instance)
	}
	if index, counted := instance.AsInt(); counted {
		key += "." + strconv.Itoa(index)
	}
	return key, nil
}

// ParseProvider reads the provider of a resource as any release has spelled it:
//
//	""                                   the prefix of the resource's type, in its own module
//	"aws.west"                           in the resource's own module
//	"module.a.provider.aws.west"         Terraform 0.11 and 0.12
//	`provider["HOST/NAMESPACE/aws"].west`  Terraform 0.13 and later
//
// The first three have no namespace, and give a legacy provider.
func ParseProvider(text string, resource addrs.ConfigResource) (addrs.AbsProviderConfig, error) {
	if strings.Contains(text, "[") {
		return addrs.ParseAbsProviderConfig(text)
	}
	if strings.HasPrefix(text, "provider.") || strings.HasPrefix(text, "module.") {
		return addrs.ParseLegacyAbsProviderConfig(text)
	}
	if text == "" {
		text = resource.Resource.ImpliedProvider()
	}
	config, err := addrs.ParseLegacyAbsProviderConfig("provider." + text)
	config.Module = resource.Module
	return config, err
}
