// Package textfile turns the bytes of a text file, as editors and shells save them, into UTF-8.
package textfile

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a byte order mark and converts UTF-16 that has one. All other bytes stay as they are.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}
