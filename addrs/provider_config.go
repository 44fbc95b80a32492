package addrs

import (
	"errors"
	"strings"
)

// LocalProviderConfig is a provider configuration as one module names it: "aws" or "aws.west".
type LocalProviderConfig struct {
	LocalName string
	Alias     string
}

func (c LocalProviderConfig) String() string { return c.LocalName + dotted(c.Alias) }

// AbsProviderConfig is one configuration of a provider, in the module that declares it.
type AbsProviderConfig struct {
	Module   Module
	Provider Provider
	Alias    string
	// Key names one instance of a provider block that has for_each. It is a string, or there is none.
	Key InstanceKey
}

// Block gives the address without its key.
func (c AbsProviderConfig) Block() AbsProviderConfig { return c.Instance(InstanceKey{}) }

// Instance gives the address of the same block with a key.
func (c AbsProviderConfig) Instance(key InstanceKey) AbsProviderConfig {
	c.Key = key
	return c
}

// SameName reports whether two addresses have one module and alias. A block stays the same when its provider gets another source.
func (c AbsProviderConfig) SameName(o AbsProviderConfig) bool {
	return c.Module == o.Module && c.Alias == o.Alias
}

// String gives the form in current states: module.a.provider["HOST/NS/TYPE"].alias, and then any ["key"].
func (c AbsProviderConfig) String() string {
	return join(c.Module.text, "provider["+quote(c.Provider.String())+"]") + dotted(c.Alias) + c.Key.String()
}

// LegacyString gives the form of Terraform 0.11 and 0.12: module.a.provider.aws.alias.
func (c AbsProviderConfig) LegacyString() string {
	return join(c.Module.text, "provider."+c.Provider.LegacyString()) + dotted(c.Alias)
}

// ParseAbsProviderConfig reads the form that String gives.
func ParseAbsProviderConfig(text string) (AbsProviderConfig, error) {
	return parseWhole(text, "provider configuration address", func(s *scanner) (AbsProviderConfig, error) {
		module, err := s.providerPrefix()
		if err != nil {
			return AbsProviderConfig{}, err
		}
		key, err := s.key()
		if err != nil {
			return AbsProviderConfig{}, err
		}
		source, ok := key.AsString()
		if !ok {
			return AbsProviderConfig{}, errors.New(`"provider" must be followed by a quoted provider address in brackets`)
		}
		provider, err := ParseProvider(source)
		if err != nil {
			return AbsProviderConfig{}, err
		}
		config := AbsProviderConfig{Module: module, Provider: provider, Alias: s.alias()}
		config.Key, err = s.key()
		if err == nil && config.Key.Kind() == KindInt {
			err = errors.New("the key of a provider's instance is a quoted string")
		}
		return config, err
	})
}

// ParseLegacyAbsProviderConfig reads the form that LegacyString gives. The alias stays as
// written, also where Terraform 0.11 allowed what is no identifier today ("eu.west", "1x").
func ParseLegacyAbsProviderConfig(text string) (AbsProviderConfig, error) {
	return parseWhole(text, "legacy provider configuration address", func(s *scanner) (AbsProviderConfig, error) {
		module, err := s.providerPrefix()
		if err != nil {
			return AbsProviderConfig{}, err
		}
		name, err := s.nextName("a provider name")
		if err != nil {
			return AbsProviderConfig{}, err
		}
		return AbsProviderConfig{Module: module, Provider: NewLegacyProvider(name), Alias: s.alias()}, nil
	})
}

func (s *scanner) providerPrefix() (Module, error) {
	instance, err := s.module()
	if err != nil {
		return Module{}, err
	}
	if instance.text != instance.static {
		return Module{}, errors.New("the module path of a provider configuration has no instance keys")
	}
	if word, err := s.nextName(`the word "provider"`); err != nil || word != "provider" {
		return Module{}, errors.New(`expected the word "provider"`)
	}
	return instance.Module(), nil
}

func (s *scanner) alias() string {
	var parts []string
	for {
		before := s.pos
		part, err := s.nextName("an alias")
		if err != nil {
			s.pos = before
			return strings.Join(parts, ".")
		}
		parts = append(parts, part)
	}
}

func dotted(alias string) string {
	if alias == "" {
		return ""
	}
	return "." + alias
}
