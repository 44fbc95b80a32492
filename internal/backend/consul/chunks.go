package consul

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// chunkSize is the most that Consul takes for one value, unless it is set up otherwise.
const chunkSize = 512 << 10

// chunkList stands in the state's key for a state that is too large for it.
type chunkList struct {
	// Digest is of the state before it was compressed.
	Digest string   `json:"current-hash"`
	Keys   []string `json:"chunks"`
}

// parseChunkList gives the zero value for a value that is the state itself.
func parseChunkList(value []byte) (list chunkList) {
	if bytes.Contains(value, []byte(`"current-hash"`)) {
		_ = json.Unmarshal(value, &list)
	}
	return list
}

func (s *store) chunkPrefix() string { return s.folder + "tfstate." }

// unpack gives the state for the value of its key.
func (s *store) unpack(ctx context.Context, value []byte) ([]byte, error) {
	list := parseChunkList(value)
	if list.Digest == "" {
		return unzip(value)
	}
	var payload []byte
	for _, key := range list.Keys {
		chunk, err := s.agent.get(ctx, key)
		if err != nil {
			return nil, err
		}
		if chunk.ModifyIndex == 0 {
			return nil, fmt.Errorf("its chunk %q is missing", key)
		}
		payload = append(payload, chunk.Value...)
	}
	data, err := unzip(payload)
	if err == nil && digestOf(data) != list.Digest {
		return nil, errors.New("its chunks do not match their digest")
	}
	return data, err
}

// putChunks stores them where no reader looks yet, and gives the value that makes them the state.
func (s *store) putChunks(ctx context.Context, digest string, payload []byte) ([]byte, error) {
	if parseChunkList(s.head.Value).Digest == digest {
		// These keys are in use, perhaps with the same state compressed in another way.
		return s.head.Value, nil
	}
	list := chunkList{Digest: digest}
	for chunk := range slices.Chunk(payload, chunkSize) {
		key := fmt.Sprintf("%s%s/%d", s.chunkPrefix(), digest, len(list.Keys))
		if err := s.agent.put(ctx, key, chunk); err != nil {
			return nil, err
		}
		list.Keys = append(list.Keys, key)
	}
	return json.Marshal(list)
}

// sweepChunks gives the operations that delete the chunks of every state but one, those that a crash has left too.
func (s *store) sweepChunks(ctx context.Context, keep string) ([]operation, error) {
	folders, err := s.agent.children(ctx, s.chunkPrefix())
	ofChunks := regexp.MustCompile(`^[0-9a-f]{32}/$`)
	var sweep []operation
	for _, folder := range folders {
		// The rest of the transaction needs room too.
		if name := strings.TrimPrefix(folder, s.chunkPrefix()); ofChunks.MatchString(name) && name != keep+"/" && len(sweep) < mostOperations/2 {
			sweep = append(sweep, operation{Verb: "delete-tree", Key: folder})
		}
	}
	return sweep, err
}
