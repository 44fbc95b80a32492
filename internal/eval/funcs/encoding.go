package funcs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"net/url"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/text/encoding/ianaindex"
)

func encodingFunctions() table {
	return table{
		"base64encode": stringToString("Encodes a string's UTF-8 bytes as Base64.", "str", infallible(func(s string) string {
			return toBase64([]byte(s))
		})),
		"base64decode": stringToString("Decodes Base64 that holds UTF-8 text.", "str", base64Decode),
		"base64gzip":   stringToString("Compresses a string with gzip, and encodes that as Base64.", "str", base64Gzip),
		"urlencode":    stringToString("Escapes a string for the query of a URL.", "str", infallible(url.QueryEscape)),
		"textencodebase64": define("Encodes a string in a character set, and that as Base64.",
			parameters{text("string"), text("encoding")}, cty.String, textEncode),
		"textdecodebase64": define("Decodes Base64 that holds text in a character set.",
			parameters{text("source"), text("encoding")}, cty.String, textDecode),
	}
}

func toBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func base64Decode(encoded string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the decoded bytes are not UTF-8 text")
	}
	return string(data), err
}

func base64Gzip(s string) (string, error) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := io.WriteString(w, s)
	// Flushing adds an empty block, without which the bytes would differ from Terraform's.
	err = errors.Join(err, w.Flush(), w.Close())
	return toBase64(compressed.Bytes()), err
}

func unknownCharset(name cty.Value) error {
	return function.NewArgErrorf(1, "%q is not the IANA name of a supported character set", name.AsString())
}

func textEncode(args []cty.Value) (cty.Value, error) {
	charset, _ := ianaindex.IANA.Encoding(args[1].AsString())
	if charset == nil {
		return cty.NilVal, unknownCharset(args[1])
	}
	data, err := charset.NewEncoder().Bytes([]byte(args[0].AsString()))
	if err != nil {
		return cty.NilVal, function.NewArgErrorf(0, "the string has characters that %s lacks", args[1].AsString())
	}
	return cty.StringVal(toBase64(data)), nil
}

func textDecode(args []cty.Value) (cty.Value, error) {
	charset, _ := ianaindex.IANA.Encoding(args[1].AsString())
	if charset == nil {
		return cty.NilVal, unknownCharset(args[1])
	}
	data, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil {
		return cty.NilVal, function.NewArgError(0, err)
	}
	decoded, err := charset.NewDecoder().Bytes(data)
	if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
		return cty.NilVal, function.NewArgErrorf(0, "the decoded bytes are not %s text", args[1].AsString())
	}
	return cty.StringVal(string(decoded)), nil
}
