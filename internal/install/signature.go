package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"

	"github.com/tfhost/tfhost/internal/install/checksum"
)

type signingKey struct {
	Armor string `json:"ascii_armor"`
}

// signature is a list of checksums that a key of the registry's has signed.
type signature struct {
	// keyID is empty for the list of a provider that OpenTofu's registry has no key for, and for an OCI mirror's.
	keyID string
	// sums are the SHA-256 sums of a release's files, for all platforms, by file name.
	sums map[string]string
}

func verifySignature(list, detached []byte, keys []signingKey) (*signature, error) {
	failure := errors.New("the registry gives no key")
	for _, key := range keys {
		ring, err := openpgp.ReadArmoredKeyRing(strings.NewReader(key.Armor))
		if err != nil {
			failure = fmt.Errorf("a key cannot be read: %w", err)
			continue
		}
		signer, err := openpgp.CheckDetachedSignature(ring, bytes.NewReader(list), bytes.NewReader(detached), nil)
		// Old releases are never signed again, so a key or a signature that has outlived its date still counts.
		expired := errors.Is(err, pgperrors.ErrKeyExpired) || errors.Is(err, pgperrors.ErrSignatureExpired)
		if signer != nil && (err == nil || expired) {
			return &signature{keyID: signer.PrimaryKey.KeyIdString(), sums: parseSums(list)}, nil
		}
		failure = err
	}
	return nil, fmt.Errorf("the signature on its list of checksums is not valid: %w", failure)
}

// parseSums reads the output of sha256sum.
func parseSums(list []byte) map[string]string {
	sums := map[string]string{}
	for line := range strings.Lines(string(list)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			if sum, err := hex.DecodeString(fields[0]); err == nil && len(sum) == sha256.Size {
				sums[strings.TrimPrefix(fields[1], "*")] = hex.EncodeToString(sum)
			}
		}
	}
	return sums
}

// hashes gives what the signature lets a lock file record. A nil signature vouches for nothing.
func (s *signature) hashes() []string {
	if s == nil {
		return nil
	}
	var hashes []string
	for _, sum := range s.sums {
		hashes = append(hashes, checksum.ArchiveScheme+sum)
	}
	return hashes
}
