package registrytest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// Platform is the one that the tests run on, and OtherPlatform one that they never do.
const (
	Platform      = runtime.GOOS + "_" + runtime.GOARCH
	OtherPlatform = "solaris_amd64"
)

// NewKey makes a signing key.
func NewKey(t testing.TB) *openpgp.Entity {
	key, err := openpgp.NewEntity("Test registry", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	check(t, err)
	return key
}

// Sign gives a detached signature.
func Sign(t testing.TB, key *openpgp.Entity, data []byte) []byte {
	var signature bytes.Buffer
	check(t, openpgp.DetachSign(&signature, key, bytes.NewReader(data), nil))
	return signature.Bytes()
}

// Armor gives a key's public part as a registry lists it.
func Armor(t testing.TB, key *openpgp.Entity) string {
	var text strings.Builder
	writer, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	check(t, err)
	check(t, key.Serialize(writer))
	check(t, writer.Close())
	return text.String()
}

// Published has the paths at which a provider's files are served. Archive and Answer are those for Platform.
type Published struct {
	Archive, Answer, Sums, Signature string
}

// PublishProvider adds a version of "NAMESPACE/TYPE" with the given executable, for both platforms.
func (s *Server) PublishProvider(name, version, executable string) Published {
	file := "terraform-provider-" + path.Base(name) + "_v" + version
	return s.PublishArchives(name, version, map[string][]byte{
		Platform:      Zip(s.t, map[string]string{file: executable, "docs/LICENSE": "licence"}),
		OtherPlatform: Zip(s.t, map[string]string{file: "for another platform"}),
	})
}

// PublishArchives adds a version of "NAMESPACE/TYPE" to the registry, signed, and to the mirror.
func (s *Server) PublishArchives(name, version string, archives map[string][]byte) Published {
	prefix := fmt.Sprintf("/files/%s/terraform-provider-%s_%s_", name, path.Base(name), version)
	answers := "/providers/" + name + "/" + version + "/download/"
	published := Published{
		Archive: prefix + Platform + ".zip", Answer: answers + runtime.GOOS + "/" + runtime.GOARCH,
		Sums: prefix + "SHA256SUMS", Signature: prefix + "SHA256SUMS.sig",
	}
	sums := fmt.Appendf(nil, "%x  %smanifest.json\n", sha256.Sum256([]byte(prefix)), path.Base(prefix))
	mirrored := object{}
	for _, platform := range slices.Sorted(maps.Keys(archives)) {
		file, sum := prefix+platform+".zip", fmt.Sprintf("%x", sha256.Sum256(archives[platform]))
		system, arch, _ := strings.Cut(platform, "_")
		sums = fmt.Appendf(sums, "%s  %s\n", sum, path.Base(file))
		mirrored[platform] = object{"url": "../../../.." + file, "hashes": []string{"zh:" + sum}}
		s.Put(file, archives[platform])
		s.putJSON(answers+system+"/"+arch, object{
			"protocols": []string{"5.0"}, "os": system, "arch": arch, "filename": path.Base(file), "shasum": sum,
			"download_url": file, "shasums_url": s.URL + published.Sums, "shasums_signature_url": published.Signature,
			"signing_keys": object{"gpg_public_keys": []object{{"key_id": s.key.PrimaryKey.KeyIdString(), "ascii_armor": Armor(s.t, s.key)}}},
		})
	}
	s.Put(published.Sums, sums)
	s.Put(published.Signature, Sign(s.t, s.key, sums))

	listed, indexed := []object{}, object{}
	for _, v := range s.addVersion(name, version) {
		listed, indexed[v] = append(listed, object{"version": v, "protocols": []string{"5.0"}}), object{}
	}
	s.putJSON("/providers/"+name+"/versions", object{"versions": listed})
	for _, host := range []string{s.Host, MirroredHost} {
		s.putJSON("/mirror/"+host+"/"+name+"/index.json", object{"versions": indexed})
		s.putJSON("/mirror/"+host+"/"+name+"/"+version+".json", object{"archives": mirrored})
	}
	return published
}

// MirroredHost is a second hostname under which the mirror has every provider. Terraform cannot ask
// a mirror for a hostname with a port.
const MirroredHost = "127.0.0.1"
