package funcs

import (
	"math/big"
	"net"
	"strings"

	"github.com/apparentlymart/go-cidr/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

func networkFunctions() table {
	prefix := text("prefix")
	return table{
		"cidrhost": define("Gives the address of a numbered host in a network.",
			parameters{prefix, number("hostnum")}, cty.String, inNetwork(cidrHost)),
		"cidrnetmask": define("Gives the mask of an IPv4 network, as an address.", parameters{prefix}, cty.String, inNetwork(cidrNetmask)),
		"cidrsubnet": define("Gives a numbered subnet of a network.",
			parameters{prefix, number("newbits"), number("netnum")}, cty.String, inNetwork(cidrSubnet)),
		"cidrsubnets": defineVariadic("Gives consecutive subnets of a network, each with its own size.",
			parameters{prefix}, new(number("newbits")), cty.List(cty.String), inNetwork(cidrSubnets)),
	}
}

// inNetwork parses the first argument for a function.
func inNetwork(call func(network *net.IPNet, args []cty.Value) (cty.Value, error)) callFunc {
	return func(args []cty.Value) (cty.Value, error) {
		_, network, err := net.ParseCIDR(withoutLeadingZeros(args[0].AsString()))
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(0, "%q is not a network in CIDR notation, such as 10.0.0.0/16", args[0].AsString())
		}
		return call(network, args)
	}
}

// withoutLeadingZeros rewrites 010.0.0.0, which the language reads as decimal and Go refuses.
func withoutLeadingZeros(prefix string) string {
	var out strings.Builder
	start := true
	for i := range len(prefix) {
		if start && prefix[i] == '0' && i+1 < len(prefix) && !strings.ContainsRune(".:/", rune(prefix[i+1])) {
			continue
		}
		out.WriteByte(prefix[i])
		start = prefix[i] == '.' || prefix[i] == ':'
	}
	return out.String()
}

// whole gives an argument as an integer that is small enough to have a part in an address.
func whole(args []cty.Value, i int) (*big.Int, error) {
	n := args[i].AsBigFloat()
	if !n.IsInt() || n.MantExp(nil) > 129 {
		return nil, function.NewArgErrorf(i, "a whole number of at most 128 bits is required")
	}
	result, _ := n.Int(nil)
	return result, nil
}

func cidrHost(network *net.IPNet, args []cty.Value) (cty.Value, error) {
	host, err := whole(args, 1)
	if err != nil {
		return cty.NilVal, err
	}
	address, err := cidr.HostBig(network, host)
	return cty.StringVal(address.String()), err
}

func cidrNetmask(network *net.IPNet, _ []cty.Value) (cty.Value, error) {
	if network.IP.To4() == nil {
		return cty.NilVal, function.NewArgErrorf(0, "an IPv6 network has no netmask")
	}
	return cty.StringVal(net.IP(network.Mask).String()), nil
}

func cidrSubnet(network *net.IPNet, args []cty.Value) (cty.Value, error) {
	var bits int16
	if err := gocty.FromCtyValue(args[1], &bits); err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	position, err := whole(args, 2)
	if err != nil {
		return cty.NilVal, err
	}
	subnet, err := cidr.SubnetBig(network, int(bits), position)
	if err != nil {
		return cty.NilVal, err
	}
	return cty.StringVal(subnet.String()), nil
}

func cidrSubnets(network *net.IPNet, args []cty.Value) (cty.Value, error) {
	if len(args) == 1 {
		return cty.ListValEmpty(cty.String), nil
	}
	ones, size := network.Mask.Size()
	var subnets []cty.Value
	var last *net.IPNet
	for i := 1; i < len(args); i++ {
		var bits int
		if gocty.FromCtyValue(args[i], &bits) != nil || bits < 1 || bits > min(32, size-ones) {
			return cty.NilVal, function.NewArgErrorf(i, "a whole number from 1 to %d is required", min(32, size-ones))
		}
		if last == nil {
			last, _ = cidr.PreviousSubnet(network, ones+bits)
		}
		var wrapped bool
		last, wrapped = cidr.NextSubnet(last, ones+bits)
		if wrapped || !network.Contains(last.IP) {
			return cty.NilVal, function.NewArgErrorf(i, "%s has no room left for a subnet with a prefix of %d bits", network, ones+bits)
		}
		subnets = append(subnets, cty.StringVal(last.String()))
	}
	return cty.ListVal(subnets), nil
}
