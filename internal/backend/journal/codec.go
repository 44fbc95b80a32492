package journal

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
)

// Codec reads and writes journals, whose lines it may encrypt one by one. The zero value knows only plain ones.
type Codec struct {
	// Seal, if it is set, gives a line's JSON array as a JSON object. Open, if it is set, is given every line, sealed or not.
	Seal, Open func([]byte) ([]byte, error)
}

func (c Codec) header() []byte {
	if c.Seal != nil {
		return []byte(sealedHeader)
	}
	return []byte(logHeader)
}

// encodeGroup gives the line of entries that are stored together.
func (c Codec) encodeGroup(entries [][]byte) ([]byte, error) {
	content, err := c.seal(fmt.Appendf(nil, "[%s]", bytes.Join(entries, []byte(","))))
	return checkedLine(content), err
}

func checkedLine(content []byte) []byte {
	return fmt.Appendf(nil, "%08x %s\n", crc32.ChecksumIEEE(content), content)
}

func isSealed(content []byte) bool { return bytes.HasPrefix(content, []byte("{")) }

func (c Codec) seal(content []byte) ([]byte, error) {
	if c.Seal == nil || isSealed(content) {
		return content, nil
	}
	return c.Seal(content)
}

func (c Codec) open(content []byte) ([]byte, error) {
	switch {
	case c.Open != nil:
		return c.Open(content)
	case isSealed(content):
		return nil, errors.New("it is encrypted, and neither an encryption block nor TF_ENCRYPTION has a method for it")
	}
	return content, nil
}

// Conceal gives a copy of a journal file that has no line in the clear, if the codec encrypts.
func (c Codec) Conceal(file []byte) ([]byte, error) {
	if c.Seal == nil {
		return file, nil
	}
	return rewrite(file, sealedHeader, c.seal)
}

// Reveal gives a copy of a journal file that has every line in the clear.
func (c Codec) Reveal(file []byte) ([]byte, error) { return rewrite(file, logHeader, c.open) }

// IsJournal reports whether data is meant as a journal file or a piece.
func IsJournal(data []byte) bool { return bytes.HasPrefix(data, []byte(logPrefix)) }

// rewrite leaves out a torn line.
func rewrite(file []byte, header string, convert func([]byte) ([]byte, error)) ([]byte, error) {
	out := []byte(header)
	for line := range bytes.Lines(file) {
		if content, ok := checkedContent(line); ok {
			content, err := convert(content)
			if err != nil {
				return nil, err
			}
			out = append(out, checkedLine(content)...)
		}
	}
	return out, nil
}
