package cliconfig

import (
	"errors"
	"fmt"
	"os"

	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/internal/textfile"
)

// read adds one file, which is in HCL 1 or JSON.
func (c *Config) read(name string) (err error) {
	c.reading = name
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	data, err = textfile.Decode(data)
	if err != nil {
		return err
	}
	defer func() {
		// HCL 1 panics on some literals, such as a string with a bad escape.
		if recover() != nil {
			err = errors.New("the file has a malformed string or number")
		}
	}()
	file, err := hcl1.ParseBytes(data)
	if err != nil {
		return err
	}
	items, _ := file.Node.(*ast.ObjectList)
	hadMethods := c.Methods != nil
	for _, item := range items.Items {
		if key(item) == "provider_installation" && hadMethods {
			return errors.New("another file already has a provider_installation block, and only one is allowed")
		}
		if err := c.decodeSetting(item); err != nil {
			return fmt.Errorf("in %s: %w", key(item), err)
		}
	}
	return nil
}

// decodeSetting passes over settings that do not concern installing, such as disable_checkpoint.
func (c *Config) decodeSetting(item *ast.ObjectItem) error {
	switch key(item) {
	case "plugin_cache_dir":
		var dir string
		err := hcl1.DecodeObject(&dir, item.Val)
		if c.PluginCacheDir == "" {
			c.PluginCacheDir = os.Expand(dir, c.env.Get)
		}
		return err
	case "plugin_cache_may_break_dependency_lock_file":
		return hcl1.DecodeObject(&c.TrustPluginCache, item.Val)
	case "credentials":
		return eachChild(item, c.decodeCredentials)
	case "credentials_helper":
		return eachChild(item, c.decodeHelper)
	case "oci_credentials":
		return eachChild(item, c.decodeOCICredentials)
	case "oci_default_credentials":
		return hcl1.DecodeObject(&c.ociDefaults, item.Val)
	case "host":
		return eachChild(item, c.decodeHost)
	case "provider_installation":
		if c.Methods == nil {
			c.Methods = []Method{}
		}
		return eachChild(item, c.decodeMethod)
	}
	return nil
}

func (c *Config) decodeHost(item *ast.ObjectItem) error {
	host, err := svchost.ForComparison(key(item))
	if err != nil {
		return fmt.Errorf("%q is not a hostname: %w", key(item), err)
	}
	services := map[string]string{}
	c.Services[host] = services
	return eachChild(item, func(setting *ast.ObjectItem) error {
		if key(setting) != "services" {
			return nil
		}
		return eachChild(setting, func(service *ast.ObjectItem) error {
			if location, ok := stringValue(service); ok {
				services[key(service)] = location
			} else if key(service) == LoginServiceName {
				return c.decodeLogin(host, service)
			}
			return nil
		})
	})
}

func key(item *ast.ObjectItem) string {
	name, _ := item.Keys[0].Token.Value().(string)
	return name
}

func stringValue(item *ast.ObjectItem) (string, bool) {
	literal, ok := item.Val.(*ast.LiteralType)
	if !ok || len(item.Keys) > 1 {
		return "", false
	}
	text, ok := literal.Token.Value().(string)
	return text, ok
}

// eachChild visits what is inside an item. HCL 1 gives a label, a nested block and a JSON key different shapes.
func eachChild(item *ast.ObjectItem, visit func(*ast.ObjectItem) error) error {
	if len(item.Keys) > 1 {
		return visit(&ast.ObjectItem{Keys: item.Keys[1:], Val: item.Val})
	}
	object, ok := item.Val.(*ast.ObjectType)
	if !ok {
		return fmt.Errorf("%s must be a block", key(item))
	}
	for _, child := range object.List.Items {
		if err := visit(child); err != nil {
			return err
		}
	}
	return nil
}
