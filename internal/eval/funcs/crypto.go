package funcs

import (
	"crypto/md5"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"io"
	"strings"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/crypto/ssh"
)

// digest is a hash with a way to print it. Each gives a function of a string and one of a file.
type digest struct {
	name, description string
	hash              func() hash.Hash
	print             func([]byte) string
}

func digests() []digest {
	return []digest{
		{"md5", "MD5 hash, in hexadecimal", md5.New, hex.EncodeToString},
		{"sha1", "SHA-1 hash, in hexadecimal", sha1.New, hex.EncodeToString},
		{"sha256", "SHA-256 hash, in hexadecimal", sha256.New, hex.EncodeToString},
		{"sha512", "SHA-512 hash, in hexadecimal", sha512.New, hex.EncodeToString},
		{"base64sha256", "SHA-256 hash, in Base64", sha256.New, toBase64},
		{"base64sha512", "SHA-512 hash, in Base64", sha512.New, toBase64},
	}
}

func (d digest) of(r io.Reader) (string, error) {
	h := d.hash()
	_, err := io.Copy(h, r)
	return d.print(h.Sum(nil)), err
}

func cryptoFunctions() table {
	all := table{
		"rsadecrypt": define("Decrypts Base64 ciphertext with an RSA private key.",
			parameters{text("ciphertext"), text("privatekey")}, cty.String, rsaDecrypt),
		"uuidv5": define("Gives the UUID of a name in a namespace.", parameters{text("namespace"), text("name")}, cty.String, uuidV5),
	}
	for _, d := range digests() {
		all[d.name] = stringToString("Gives a string's "+d.description+".", "str", func(s string) (string, error) {
			return d.of(strings.NewReader(s))
		})
	}
	return all
}

func rsaDecrypt(args []cty.Value) (cty.Value, error) {
	ciphertext, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil {
		return cty.NilVal, function.NewArgError(0, err)
	}
	parsed, _ := ssh.ParseRawPrivateKey([]byte(args[1].AsString()))
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok || key == nil {
		return cty.NilVal, function.NewArgErrorf(1, "an RSA private key in PEM form, without a passphrase, is required")
	}
	plaintext, err := rsa.DecryptPKCS1v15(nil, key, ciphertext) //nolint:staticcheck // The function is defined with this padding.
	return cty.StringVal(string(plaintext)), err
}

func uuidV5(args []cty.Value) (cty.Value, error) {
	named := map[string]uuid.UUID{"dns": uuid.NameSpaceDNS, "url": uuid.NameSpaceURL, "oid": uuid.NameSpaceOID, "x500": uuid.NameSpaceX500}
	namespace, ok := named[args[0].AsString()]
	if !ok {
		var err error
		namespace, err = uuid.Parse(args[0].AsString())
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(0, `it must be "dns", "url", "oid", "x500" or a UUID`)
		}
	}
	return cty.StringVal(uuid.NewSHA1(namespace, []byte(args[1].AsString())).String()), nil
}
