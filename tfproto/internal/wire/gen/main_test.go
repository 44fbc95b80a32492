package main

import (
	"bytes"
	"os"
	"testing"
)

func TestMessagesAreUpToDate(t *testing.T) {
	want, err := generate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile("../wire.pb.go"); !bytes.Equal(got, want) {
		t.Error("wire.pb.go is stale: run go generate ./tfproto/...")
	}
}
