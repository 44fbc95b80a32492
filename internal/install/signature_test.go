package install

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/tfhost/tfhost/internal/testkit/registrytest"
)

var sampleSums = []byte(strings.Repeat("ab", 32) + "  a.zip\r\nnot a sum\n")

func TestAnyOfTheRegistrysKeysMaySign(t *testing.T) {
	key := registrytest.NewKey(t)
	keys := []signingKey{{"not a key"}, {registrytest.Armor(t, registrytest.NewKey(t))}, {registrytest.Armor(t, key)}}
	detached := registrytest.Sign(t, key, sampleSums)
	signed, err := verifySignature(sampleSums, detached, keys)
	if err != nil || signed.keyID != key.PrimaryKey.KeyIdString() || len(signed.sums) != 1 {
		t.Errorf("got %+v, %v", signed, err)
	}
	if _, err := verifySignature(sampleSums, detached, keys[:2]); err == nil {
		t.Error("a signature passed without its key")
	}
	if err := key.RevokeKey(packet.KeyCompromised, "", nil); err != nil {
		t.Fatal(err)
	}
	if _, err := verifySignature(sampleSums, detached, []signingKey{{registrytest.Armor(t, key)}}); err == nil {
		t.Error("a revoked key passed")
	}
}

func TestAnExpiredKeyStillTellsAForgery(t *testing.T) {
	past := &packet.Config{
		Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: 60,
		Time: func() time.Time { return time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC) },
	}
	key, err := openpgp.NewEntity("Old registry", "", "", past)
	if err != nil {
		t.Fatal(err)
	}
	var detached bytes.Buffer
	if err := openpgp.DetachSign(&detached, key, bytes.NewReader(sampleSums), past); err != nil {
		t.Fatal(err)
	}
	keys := []signingKey{{registrytest.Armor(t, key)}}
	if signed, err := verifySignature(sampleSums, detached.Bytes(), keys); err != nil || len(signed.sums) != 1 {
		t.Errorf("got %+v, %v", signed, err)
	}
	if _, err := verifySignature(sampleSums[1:], detached.Bytes(), keys); err == nil {
		t.Error("a changed list passed")
	}
}
