// Package jsonscan reads and writes JSON in place. A state is mostly attributes that the host
// only carries, so what counts is checking and skipping them without a copy or an allocation.
package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// Error is a fault at one place in the input. It never quotes a value.
type Error struct {
	Line int
	// Err is io.ErrUnexpectedEOF if the input ends too soon.
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Scanner reads values in order. After the first fault every read gives a zero value and
// every loop ends. A null reads as the zero value of any type.
//
// Strings and raw values share memory with the input, which must never change.
type Scanner struct {
	data []byte
	pos  int
	err  error
}

// New gives a scanner at the start of data.
func New(data []byte) *Scanner { return &Scanner{data: data} }

// Err gives the first fault.
func (s *Scanner) Err() error { return s.err }

// Finish gives the first fault, or one for anything left after the last value read.
func (s *Scanner) Finish() error {
	s.Peek()
	if s.pos < len(s.data) {
		s.Fail(errors.New("more text follows the end of the JSON value"))
	}
	return s.err
}

// Fail notes err, if it is not nil, as a fault at the current place.
func (s *Scanner) Fail(err error) {
	if err != nil && s.err == nil {
		s.err = &Error{Line: 1 + bytes.Count(s.data[:s.pos], []byte{'\n'}), Err: err}
		s.pos = len(s.data)
	}
}

func (s *Scanner) expected(what string) {
	if s.pos >= len(s.data) {
		s.Fail(io.ErrUnexpectedEOF)
	} else {
		s.Fail(fmt.Errorf("expected %s", what))
	}
}

// Peek gives the first byte of the next token, or 0 at the end.
func (s *Scanner) Peek() byte {
	s.pos = skipSpace(s.data, s.pos)
	if s.pos < len(s.data) {
		return s.data[s.pos]
	}
	return 0
}

func (s *Scanner) accept(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.pos++
	return true
}

// Null reads a null if one is next.
func (s *Scanner) Null() bool {
	if s.Peek() != 'n' {
		return false
	}
	s.skipWord("null")
	return true
}

// open enters an object or an array, and reports whether it has members.
func (s *Scanner) open(opening, closing byte, what string) bool {
	if s.Null() {
		return false
	}
	if !s.accept(opening) {
		s.expected(what)
		return false
	}
	return !s.accept(closing)
}

// next reports whether another member follows.
func (s *Scanner) next(closing byte) bool {
	if s.accept(',') {
		return true
	}
	if !s.accept(closing) {
		s.expected(fmt.Sprintf(`"," or "%c"`, closing))
	}
	return false
}

// Members yields the keys of an object. The loop's body must read each value.
func (s *Scanner) Members() iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := s.open('{', '}', "an object"); more; more = s.next('}') {
			key := s.quoted()
			if !s.accept(':') {
				s.expected(`":"`)
			}
			if s.err != nil || !yield(key) {
				return
			}
		}
	}
}

// Fields is Members for a record: it refuses a key that comes twice.
func (s *Scanner) Fields() iter.Seq[string] {
	return func(yield func(string) bool) {
		const maxFields = 32
		seen := make([]string, 0, maxFields)
		for key := range s.Members() {
			if slices.Contains(seen, key) {
				s.Repeated(key)
				return
			}
			if len(seen) < maxFields {
				seen = append(seen, key)
			}
			if !yield(key) {
				return
			}
		}
	}
}

// Repeated notes as a fault that an object has a key twice.
func (s *Scanner) Repeated(key string) { s.Fail(fmt.Errorf("the key %q comes twice", key)) }

// Elements yields the indexes of an array. The loop's body must read each value.
func (s *Scanner) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		index := 0
		for more := s.open('[', ']', "an array"); more && yield(index); more = s.next(']') {
			index++
		}
	}
}

// Text reads a string.
func (s *Scanner) Text() string {
	if s.Null() {
		return ""
	}
	return s.quoted()
}

// Texts reads an array of strings.
func (s *Scanner) Texts() []string {
	var texts []string
	for range s.Elements() {
		texts = append(texts, s.Text())
	}
	return texts
}

// TextMap reads an object of strings. It takes the keys of a similar one, and overwrites them with its own:
// such maps get their size at once, and share their keys, which so stay in the processor's cache.
func (s *Scanner) TextMap(like []string) (texts map[string]string, keys []string) {
	texts, keys = make(map[string]string, len(like)), like[:0]
	for key := range s.Members() {
		if len(keys) < len(like) && like[len(keys)] == key {
			key = like[len(keys)]
		}
		keys = append(keys, key)
		texts[key] = s.Text()
		if len(texts) < len(keys) {
			s.Repeated(key)
		}
	}
	return texts, keys
}

func (s *Scanner) quoted() string {
	s.Peek()
	start := s.pos
	escaped := s.skipString()
	if s.err != nil {
		return ""
	}
	text := s.data[start+1 : s.pos-1]
	if escaped {
		// The syntax is checked. A lone surrogate becomes U+FFFD, as it does for Terraform.
		text, _ = jsontext.AppendUnquote(nil, s.data[start:s.pos])
	}
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// Bool reads true or false.
func (s *Scanner) Bool() bool {
	switch s.Peek() {
	case 't':
		s.skipWord("true")
		return true
	case 'f':
		s.skipWord("false")
	case 'n':
		s.skipWord("null")
	default:
		s.expected("true or false")
	}
	return false
}

// Uint reads a whole number that is not negative.
func (s *Scanner) Uint() uint64 {
	if s.Null() {
		return 0
	}
	n, err := strconv.ParseUint(string(s.Raw()), 10, 64)
	if err != nil {
		s.Fail(errors.New("expected a whole number that is not negative"))
	}
	return n
}

// Raw checks the next value and gives its text.
func (s *Scanner) Raw() []byte {
	s.Peek()
	start := s.pos
	s.skipValue(0)
	if s.err != nil {
		return nil
	}
	return s.data[start:s.pos:s.pos]
}

// RawObject is Raw for an object. It gives nil for a null.
func (s *Scanner) RawObject() []byte {
	if s.Null() {
		return nil
	}
	if s.Peek() != '{' {
		s.expected("an object")
	}
	return s.Raw()
}

// Check reports what is wrong with data as one JSON value.
func Check(data []byte) error {
	s := Scanner{data: data}
	s.skipValue(0)
	return s.Finish()
}
