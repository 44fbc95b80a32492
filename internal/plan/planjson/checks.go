package planjson

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

type check struct {
	Address   checkAddress          `json:"address"`
	Status    statefile.CheckStatus `json:"status"`
	Instances []checkInstance       `json:"instances,omitzero"`
}

type checkInstance struct {
	Address  checkAddress          `json:"address"`
	Status   statefile.CheckStatus `json:"status"`
	Problems []problem             `json:"problems,omitzero"`
}

type problem struct {
	Message string `json:"message"`
}

type checkAddress struct {
	InstanceKey jsontext.Value `json:"instance_key,omitzero"`
	Kind        string         `json:"kind,omitzero"`
	Mode        string         `json:"mode,omitzero"`
	Module      string         `json:"module,omitzero"`
	Name        string         `json:"name,omitzero"`
	ToDisplay   string         `json:"to_display"`
	Type        string         `json:"type,omitzero"`
}

func newChecks(results []statefile.CheckResult) []check {
	var checks []check
	for _, result := range results {
		item := check{Address: parseCheckAddress(result.Kind, result.Address), Status: result.Status}
		for _, object := range result.Objects {
			item.Instances = append(item.Instances, newCheckInstance(result.Kind, object))
		}
		slices.SortFunc(item.Instances, func(a, b checkInstance) int { return cmp.Compare(a.Address.ToDisplay, b.Address.ToDisplay) })
		checks = append(checks, item)
	}
	slices.SortFunc(checks, func(a, b check) int { return cmp.Compare(a.Address.ToDisplay, b.Address.ToDisplay) })
	return checks
}

func newCheckInstance(kind statefile.CheckKind, object statefile.CheckObject) checkInstance {
	full := parseCheckAddress(kind, object.Address)
	item := checkInstance{
		Address: checkAddress{InstanceKey: full.InstanceKey, Module: full.Module, ToDisplay: full.ToDisplay},
		Status:  object.Status,
	}
	for _, message := range slices.Sorted(slices.Values(object.Failures)) {
		item.Problems = append(item.Problems, problem{message})
	}
	return item
}

func parseCheckAddress(kind statefile.CheckKind, text string) checkAddress {
	address := checkAddress{Kind: string(kind), ToDisplay: text}
	if kind == statefile.CheckResource {
		if addr, err := addrs.ParseAbsResourceInstance(text); err == nil {
			address.Module, address.InstanceKey = addr.Module.String(), optional(addr.Key.Value())
			address.Mode, address.Type, address.Name = addr.Resource.Mode.String(), addr.Resource.Type, addr.Resource.Name
		}
		return address
	}
	address.Name = text[strings.LastIndexByte(text, '.')+1:]
	address.Module = strings.TrimSuffix(strings.TrimSuffix(text, string(kind)+"."+address.Name), ".")
	if kind == statefile.CheckOutput {
		address.Kind = "output_value"
	}
	return address
}
