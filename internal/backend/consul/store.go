package consul

import (
	"bytes"
	"context"
	"crypto/md5"
	"fmt"
	"slices"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

type store struct {
	*service
	// key has the state, or the list of its chunks. All else that belongs to the state lies under folder.
	key, folder string

	// held is nil without the lock.
	held  *session
	known backend.Known
	// head is the key's entry, as last read or written.
	head entry
}

func (s *store) Location() string {
	location := "consul://" + s.agent.name + "/" + s.key
	if len(s.agent.scope) > 0 {
		location += "?" + s.agent.scope.Encode()
	}
	return location
}

func (s *store) Read(ctx context.Context) ([]byte, error) {
	data, head, err := s.fetch(ctx)
	if err == nil {
		s.known.Is(data)
		s.head = head
	}
	return data, err
}

// fetch begins again if a write has taken the chunks away under it.
func (s *store) fetch(ctx context.Context) ([]byte, entry, error) {
	var failed entry
	var failure error
	for {
		head, err := s.agent.get(ctx, s.key)
		if err != nil {
			return nil, entry{}, err
		}
		if failure != nil && head.ModifyIndex == failed.ModifyIndex {
			return nil, entry{}, failure
		}
		data, err := s.unpack(ctx, head.Value)
		if err == nil {
			return data, head, nil
		}
		failed, failure = head, err
	}
}

// unzip goes by the bytes, as the setting may have changed since they were written.
func unzip(payload []byte) ([]byte, error) {
	if !bytes.HasPrefix(payload, []byte{0x1f}) {
		return payload, nil
	}
	data, _, err := backend.Gunzip(payload)
	if err != nil {
		return nil, fmt.Errorf("it cannot be decompressed: %w", err)
	}
	return data, nil
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", md5.Sum(data)) }

func (s *store) Write(ctx context.Context, data []byte) error {
	payload := data
	if s.gzip {
		payload = backend.Gzip(data)
	}
	s.known.Trying(data)
	err := s.guarded(ctx, func() error {
		if len(payload) <= chunkSize {
			if err := s.setHead(ctx, payload); !tooLarge(err) {
				return err
			}
		}
		value, err := s.putChunks(ctx, digestOf(data), payload)
		if err != nil {
			return err
		}
		return s.setHead(ctx, value)
	})
	if err == nil {
		s.known.Wrote()
	}
	return err
}

// setHead replaces the state, and in the same transaction deletes the chunks that it does not use.
func (s *store) setHead(ctx context.Context, value []byte) error {
	operations := s.lockCheck()
	if next := parseChunkList(value); next.Digest != "" || parseChunkList(s.head.Value).Digest != "" {
		sweep, err := s.sweepChunks(ctx, next.Digest)
		if err != nil {
			return err
		}
		operations = append(operations, sweep...)
	}
	results, err := s.agent.transact(ctx, append(operations, operation{Verb: "cas", Key: s.key, Index: s.head.ModifyIndex, Value: value})...)
	if err != nil {
		return err
	}
	written := slices.IndexFunc(results, func(result entry) bool { return result.Key == s.key })
	if written < 0 {
		return errNotConsul
	}
	s.head = entry{Key: s.key, Value: value, ModifyIndex: results[written].ModifyIndex}
	return nil
}

// guarded tries a transaction that depends on the lock and on the state's index. Both can move without another run:
// a session lapses in an outage, and a write whose answer is lost still takes effect.
func (s *store) guarded(ctx context.Context, try func() error) error {
	for {
		held, index := s.held, s.head.ModifyIndex
		failure := try()
		if !rolledBack(failure) {
			return failure
		}
		if err := s.keepLock(ctx); err != nil {
			return err
		}
		current, head, err := s.fetch(ctx)
		if err != nil {
			return err
		}
		if !s.known.Has(current) {
			return statefile.ErrChanged
		}
		s.head = head
		if s.held == held && head.ModifyIndex == index {
			return failure
		}
	}
}
