package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"

	"github.com/tfhost/tfhost/internal/backend/disk"
)

// A journal file is a header line, then one line for each group of entries that was synced
// together: a CRC-32 in hex, a space and a JSON array. So only the last line can be torn.
// In format 2 a line may have its array encrypted, as a JSON object.
// Zeros follow, written ahead so that a sync has no new length or block to record.
const (
	logPrefix = "tfhost journal "
	logHeader = logPrefix + "1\n"
	// sealedHeader is as long as logHeader.
	sealedHeader = logPrefix + "2\n"
	logAhead     = 256 << 10
	sumWidth     = len("00000000 ")
)

// checkedContent gives the JSON of a whole line whose checksum is right.
func checkedContent(line []byte) ([]byte, bool) {
	line, whole := bytes.CutSuffix(line, []byte("\n"))
	if !whole || len(line) <= sumWidth {
		return nil, false
	}
	content := line[sumWidth:]
	return content, string(line[:sumWidth]) == fmt.Sprintf("%08x ", crc32.ChecksumIEEE(content))
}

// decodeLog gives the entries of a journal file, and the offset at which the next group belongs.
func (c Codec) decodeLog(data []byte) (entries []Entry, end int, err error) {
	ok := bytes.HasPrefix(data, []byte(logHeader)) || bytes.HasPrefix(data, []byte(sealedHeader))
	if !ok && IsJournal(data) {
		return nil, 0, errors.New("it is in a format that this release does not read")
	} else if !ok {
		return nil, 0, errors.New("it does not begin as a journal does")
	}
	end = len(logHeader)
	number, torn := 1, 0
	for line := range bytes.Lines(data[end:]) {
		number++
		content, ok := checkedContent(line)
		switch {
		case !ok && torn == 0:
			torn = number
		case ok && torn != 0:
			return nil, 0, fmt.Errorf("line %d is damaged", torn)
		case ok:
			var group []Entry
			array, err := c.open(content)
			if err == nil {
				err = json.Unmarshal(array, &group)
			}
			if err != nil {
				return nil, 0, fmt.Errorf("line %d: %w", number, err)
			}
			entries, end = append(entries, group...), end+len(line)
		}
	}
	return entries, end, nil
}

// File appends entries to a journal file. Those that arrive during one sync share the next.
type File struct {
	file  disk.File
	codec Codec
	// end and size belong to the goroutine that is syncing.
	end, size int64

	mu      sync.Mutex
	done    sync.Cond
	queue   [][]byte
	syncing bool
	// count is the number of entries so far, and synced the number on disk.
	count, synced int
	err           error
}

// ReplaceFile puts a new journal file in the place of any old one, and gives its length.
func (c Codec) ReplaceFile(fsys disk.FS, path string, entries []Entry) (int, error) {
	encoded, err := Encode(entries)
	if err != nil {
		return 0, err
	}
	line, err := c.encodeGroup(encoded)
	if err != nil {
		return 0, err
	}
	if err := disk.MakeDir(fsys, filepath.Dir(path)); err != nil {
		return 0, err
	}
	data := append(c.header(), line...)
	return len(data), disk.Replace(fsys, path, data)
}

// OpenFile continues a journal file that has count entries before the offset end.
func (c Codec) OpenFile(fsys disk.FS, path string, end, count int) (*File, error) {
	file, err := fsys.OpenFile(path, os.O_WRONLY)
	if err != nil {
		return nil, err
	}
	l := &File{file: file, codec: c, end: int64(end), size: int64(end), count: count, synced: count}
	l.done.L = &l.mu
	return l, nil
}

// Add queues an encoded entry, and gives the number of entries with it.
func (l *File) Add(encoded []byte) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = append(l.queue, encoded)
	l.count++
	return l.count
}

// Length is the number of entries so far.
func (l *File) Length() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count
}

// Wait returns once the first count entries are on disk. After a failure nothing is written until retry.
func (l *File) Wait(count int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.synced < count {
		if l.err != nil {
			return l.err
		}
		if l.syncing {
			l.done.Wait()
			continue
		}
		group, reached := l.queue, l.count
		l.queue, l.syncing = nil, true
		l.mu.Unlock()
		err := l.write(group)
		l.mu.Lock()
		l.syncing, l.err = false, err
		if err == nil {
			l.synced = reached
		} else {
			l.queue = append(group, l.queue...)
		}
		l.done.Broadcast()
	}
	return nil
}

// Retry lets the next wait write again all that is not known to be on disk, over what a failure left.
func (l *File) Retry() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = nil
}

// Append adds an entry and waits for it.
func (l *File) Append(e Entry) error {
	encoded, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return l.Wait(l.Add(encoded))
}

// Broken reports whether the last write failed.
func (l *File) Broken() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err != nil
}

// Close drops what nobody has waited for.
func (l *File) Close() { _ = l.file.Close() }

func (l *File) write(group [][]byte) error {
	line, err := l.codec.encodeGroup(group)
	if err != nil {
		return err
	}
	if _, err := l.file.WriteAt(line, l.end); err != nil {
		return err
	}
	end := l.end + int64(len(line))
	if end > l.size {
		// On a nearly full disk the line matters, and the zeros do not.
		written, _ := l.file.WriteAt(make([]byte, logAhead), end)
		l.size = end + int64(written)
	}
	if err := l.file.Sync(); err != nil {
		return err
	}
	l.end = end
	return nil
}
