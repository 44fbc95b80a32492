package funcs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"

	"github.com/apparentlymart/go-cidr/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// openTofuFunctions are those that Terraform lacks. Each has one meaning, so both dialects have them.
func openTofuFunctions() table {
	return table{
		"base64gunzip": stringToString("Decodes Base64, and decompresses that with gzip.", "str", base64Gunzip),
		"urldecode":    stringToString("Undoes the escapes of a URL's query.", "str", url.QueryUnescape),
		"cidrcontains": define("Tells whether a network holds an address, or the whole of another network.",
			parameters{text("containing_prefix"), text("contained_ip_or_prefix")}, cty.Bool, inNetwork(cidrContains)),
	}
}

func base64Gunzip(encoded string) (string, error) {
	compressed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", err
	}
	var data []byte
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(reader, maxBytes+1))
	}
	switch {
	case err != nil:
		return "", errors.New("the decoded bytes are not whole gzip data")
	case len(data) > maxBytes:
		return "", fmt.Errorf("the result would be larger than the limit of %d MiB", maxBytes>>20)
	default:
		return string(data), nil
	}
}

func cidrContains(network *net.IPNet, args []cty.Value) (cty.Value, error) {
	contained := withoutLeadingZeros(args[1].AsString())
	first := net.ParseIP(contained)
	last := first
	if _, inner, err := net.ParseCIDR(contained); err == nil {
		first, last = cidr.AddressRange(inner)
	}
	switch {
	case first == nil:
		return cty.NilVal, function.NewArgErrorf(1, "%q is neither an IP address nor a network in CIDR notation", args[1].AsString())
	case (first.To4() == nil) != (network.IP.To4() == nil):
		return cty.NilVal, function.NewArgErrorf(1, "one of the two is IPv4 and the other IPv6, so they cannot be compared")
	default:
		return cty.BoolVal(network.Contains(first) && network.Contains(last)), nil
	}
}
