package storetest

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/tfhost/tfhost/internal/backend/journal"
)

// LargeState gives a new state of about that many bytes. Like an encrypted one, it compresses only to three quarters.
func LargeState(length int) []byte {
	return fmt.Appendf(nil, `{"version": 4, "serial": 1, "note": "%s"}`, base64.StdEncoding.EncodeToString(noise(length*3/4)))
}

func noise(length int) []byte {
	data := make([]byte, length)
	_, _ = rand.Read(data) // It never fails.
	return data
}

// testLargePiece has a piece that is more than Consul or Kubernetes keep in one place, as a whole journal can be.
func (p Place) testLargePiece(t *testing.T) {
	ctx, writer, reader := t.Context(), p.Store(t), p.Store(t)
	if writer.Log == nil {
		return
	}
	Expect(t, writer, nil)
	large := journal.Piece{Name: "large.unapplied", Data: noise(1500 << 10)}
	Check(t, writer.Log.Append(ctx, large))
	pieces, err := reader.Log.Read(ctx)
	Check(t, err)
	if len(pieces) != 1 || pieces[0].Name != large.Name || !bytes.Equal(pieces[0].Data, large.Data) {
		t.Fatalf("the piece is read back as %d other(s)", len(pieces))
	}
	Check(t, reader.Log.Remove(ctx, []string{large.Name}))
	expectPieces(t, p.Store(t))
}
