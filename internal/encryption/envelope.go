package encryption

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/textfile"
)

const envelopeVersion = "v0"

// envelope is an encrypted file, in OpenTofu's format. It does not say which method made it.
type envelope struct {
	head
	// Meta has each key provider's metadata, by its address or its alias.
	Meta    map[string][]byte `json:"meta"`
	Data    []byte            `json:"encrypted_data"`
	Version string            `json:"encryption_version"`
}

// head is what an encrypted state shows in the clear, for servers that go by it. Other files have none.
type head struct {
	Serial  *uint64 `json:"serial,omitempty"`
	Lineage *string `json:"lineage,omitempty"`
}

// headOf gives none for what is not a JSON object.
func headOf(plain []byte) head {
	var serial uint64
	var lineage string
	s, found := jsonscan.New(asText(plain)), 0
	for key := range s.Members() {
		switch key {
		case "serial":
			serial, found = s.Uint(), found+1
		case "lineage":
			lineage, found = s.Text(), found+1
		default:
			s.Raw()
		}
		if found == 2 {
			break
		}
	}
	if s.Err() != nil {
		return head{}
	}
	return head{&serial, &lineage}
}

// fits reports whether plain can be what the envelope holds. Not every method notices a wrong key by itself.
func (h head) fits(plain []byte) bool {
	if h.Serial == nil || h.Lineage == nil {
		return len(plain) > 0
	}
	inner := headOf(plain)
	return inner.Serial != nil && *inner.Serial == *h.Serial && *inner.Lineage == *h.Lineage
}

// IsEncrypted reports whether a file is an envelope, even one that is cut short. It reads only the start of a plain state.
func IsEncrypted(data []byte) bool {
	s := jsonscan.New(asText(data))
	for key := range s.Members() {
		switch key {
		case "version":
			return false
		case "encrypted_data", "encryption_version":
			return true
		}
		s.Raw()
	}
	return false
}

func decodeEnvelope(data []byte) (e envelope, err error) {
	switch err := json.Unmarshal(asText(data), &e); {
	case err != nil:
		return e, errors.New("it is encrypted, and has been cut short or damaged. Restore it from a backup")
	case e.Version != envelopeVersion:
		return e, fmt.Errorf("it is encrypted in the format %q, and this release reads %q", e.Version, envelopeVersion)
	}
	return e, nil
}

func asText(data []byte) []byte {
	if bytes.HasPrefix(data, []byte("{")) { // Decoding copies, which a clean file is spared.
		return data
	}
	text, _ := textfile.Decode(data) // What is no text is no JSON object either.
	return text
}
