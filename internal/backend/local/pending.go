package local

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
)

// STATE.new holds the next state while the state file is overwritten. It is itself a valid
// state: its first line adds one key, which other tools ignore, to tell a torn state file by.
const (
	pendingSuffix  = ".new"
	pendingMarker  = `{"tfhost_pending":`
	pendingVersion = 1
	// blockSize is the least that a disk writes whole.
	blockSize = 512
)

var (
	errIncomplete = errors.New("it was not written to the end")
	errForeign    = errors.New("tfhost did not write it")
)

type pendingHeader struct {
	Version int    `json:"version"`
	Length  int    `json:"length"`
	Sum     uint32 `json:"sum"`
	// OldBlocks has a checksum of four bytes for each block of the state that is overwritten.
	OldLength int    `json:"old_length"`
	OldBlocks []byte `json:"old_blocks"`
}

type pending struct {
	pendingHeader
	state []byte
}

// encodePending gives the parts of the file that announces the change from old to next.
func encodePending(old, next []byte) ([][]byte, error) {
	if !bytes.HasPrefix(next, []byte("{")) {
		return nil, errors.New("a state must be a JSON object")
	}
	header := pendingHeader{Version: pendingVersion, Length: len(next), Sum: crc32.ChecksumIEEE(next), OldLength: len(old)}
	header.OldBlocks = make([]byte, 0, 4*(len(old)/blockSize+1))
	for at := 0; at < len(old); at += blockSize {
		header.OldBlocks = binary.BigEndian.AppendUint32(header.OldBlocks, blockSum(blockAt(old, at)))
	}
	encoded, err := json.Marshal(header)
	return [][]byte{fmt.Appendf(nil, "%s%s,\n", pendingMarker, encoded), next[1:]}, err
}

// decodePending takes over data.
func decodePending(data []byte) (*pending, error) {
	rest, ours := bytes.CutPrefix(data, []byte(pendingMarker))
	if !ours {
		// A power cut leaves zeros where a block was not written.
		if bytes.HasPrefix([]byte(pendingMarker), data) || bytes.HasPrefix(data, make([]byte, len(pendingMarker))) {
			return nil, errIncomplete
		}
		return nil, errForeign
	}
	var p pending
	line, _, whole := bytes.Cut(rest, []byte(",\n"))
	if !whole || json.Unmarshal(line, &p.pendingHeader) != nil {
		return nil, errIncomplete
	}
	if p.Version != pendingVersion {
		return nil, fmt.Errorf("it is in format %d, and this release reads format %d", p.Version, pendingVersion)
	}
	p.state = rest[len(line)+1:]
	p.state[0] = '{'
	if len(p.state) != p.Length || crc32.ChecksumIEEE(p.state) != p.Sum {
		return nil, errIncomplete
	}
	return &p, nil
}

// explains reports whether the state file is what the announced write could have left:
// the old state, the new one, or blocks of both. Anything else is another program's work.
func (p *pending) explains(file []byte) bool {
	if len(file) < min(p.OldLength, p.Length) || len(file) > max(p.OldLength, p.Length) {
		return false
	}
	padded := append(p.state[:p.Length:p.Length], padding(p.Length, len(file))...)
	strays := 0
	for at := 0; at < len(file); at += blockSize {
		block := blockAt(file, at)
		if !bytes.HasPrefix(padded[at:], block) && !p.wasThere(at, block) {
			strays++
		}
	}
	// A write that failed can have stopped inside a block.
	return strays == 0 || strays == 1 && !json.Valid(file)
}

// wasThere reports whether the block is the old state's, which reads as zeros past its end.
func (p *pending) wasThere(at int, block []byte) bool {
	if sums := at / blockSize * 4; sums+4 <= len(p.OldBlocks) {
		return blockSum(block) == binary.BigEndian.Uint32(p.OldBlocks[sums:])
	}
	return len(bytes.TrimLeft(block, "\x00")) == 0
}

// padding covers the rest of a longer old state, so that the file is valid before it is cut to length.
func padding(length, oldLength int) []byte {
	return bytes.Repeat([]byte{' '}, max(oldLength-length, 0))
}

func blockAt(data []byte, at int) []byte { return data[at:min(at+blockSize, len(data))] }

func blockSum(block []byte) uint32 {
	sum := crc32.ChecksumIEEE(block)
	if len(block) < blockSize {
		sum = crc32.Update(sum, crc32.IEEETable, make([]byte, blockSize-len(block)))
	}
	return sum
}
