package jsonscan

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
)

// Limits of the input. Past them, decoding a value takes time or memory out of all proportion.
const (
	MaxDepth          = 1000
	maxNumberLength   = 20_000
	maxExponentDigits = 4
)

// A byte repeated through a word, to test eight at once.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

func skipSpace(data []byte, pos int) int {
	for pos < len(data) && data[pos] <= ' ' {
		if c := data[pos]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			break
		}
		for pos++; pos+8 <= len(data); pos += 8 {
			if other := binary.LittleEndian.Uint64(data[pos:]) ^ ' '*eachByte; other != 0 {
				pos += bits.TrailingZeros64(other) / 8
				break
			}
		}
	}
	return pos
}

// skipPlain gives the place of the next quote, backslash or control character.
func skipPlain(data []byte, pos int) int {
	for ; pos+8 <= len(data); pos += 8 {
		word := binary.LittleEndian.Uint64(data[pos:])
		quotes, slashes := word^'"'*eachByte, word^'\\'*eachByte
		if hits := ((quotes - eachByte) | (slashes - eachByte) | (word - ' '*eachByte)) &^ word & highBits; hits != 0 {
			return pos + bits.TrailingZeros64(hits)/8
		}
	}
	for pos < len(data) && data[pos] >= ' ' && data[pos] != '"' && data[pos] != '\\' {
		pos++
	}
	return pos
}

func (s *Scanner) skipValue(depth int) {
	switch c := s.Peek(); c {
	case '"':
		s.skipString()
	case '{', '[':
		if depth == MaxDepth {
			s.Fail(fmt.Errorf("values are nested more than %d deep, which is the limit", MaxDepth))
		} else if c == '{' {
			s.skipObject(depth + 1)
		} else {
			s.skipArray(depth + 1)
		}
	case 't':
		s.skipWord("true")
	case 'f':
		s.skipWord("false")
	case 'n':
		s.skipWord("null")
	default:
		s.skipNumber()
	}
}

func (s *Scanner) skipObject(depth int) {
	s.pos++
	for more := !s.accept('}'); more; more = s.next('}') {
		s.Peek()
		s.skipString()
		if !s.accept(':') {
			s.expected(`":"`)
		}
		s.skipValue(depth)
	}
}

func (s *Scanner) skipArray(depth int) {
	s.pos++
	for more := !s.accept(']'); more; more = s.next(']') {
		s.skipValue(depth)
	}
}

func (s *Scanner) skipString() (escaped bool) {
	if s.pos == len(s.data) || s.data[s.pos] != '"' {
		s.expected("a string")
		return false
	}
	for s.pos++; s.err == nil; escaped = true {
		s.pos = skipPlain(s.data, s.pos)
		if s.pos == len(s.data) || s.data[s.pos] < ' ' {
			s.expected("the end of the string")
			break
		}
		s.pos++
		if s.data[s.pos-1] == '"' {
			break
		}
		s.skipEscape()
	}
	return escaped
}

func (s *Scanner) skipEscape() {
	if s.acceptAny(`"\/bfnrt`) {
		return
	}
	const hex = "0123456789abcdefABCDEF"
	for _, allowed := range [...]string{"u", hex, hex, hex, hex} {
		if !s.acceptAny(allowed) {
			s.expected("a valid escape after the backslash")
		}
	}
}

func (s *Scanner) skipWord(word string) {
	for i := range len(word) {
		if s.pos == len(s.data) || s.data[s.pos] != word[i] {
			s.expected("a JSON value")
			return
		}
		s.pos++
	}
}

func (s *Scanner) skipNumber() {
	start, exponentDigits := s.pos, 0
	s.acceptAny("-")
	if !s.acceptAny("0") {
		s.skipDigits("a JSON value")
	}
	if s.acceptAny(".") {
		s.skipDigits("a digit")
	}
	if s.acceptAny("eE") {
		s.acceptAny("+-")
		exponentDigits = s.skipDigits("a digit")
	}
	if exponentDigits > maxExponentDigits || s.pos-start > maxNumberLength {
		s.Fail(fmt.Errorf("a number is past the limit of %d characters, or of %d digits in the exponent", maxNumberLength, maxExponentDigits))
	}
}

func (s *Scanner) skipDigits(what string) int {
	start := s.pos
	for s.pos < len(s.data) && s.data[s.pos]-'0' <= 9 {
		s.pos++
	}
	if s.pos == start {
		s.expected(what)
	}
	return s.pos - start
}

// acceptAny reads one of the bytes, with no space before it.
func (s *Scanner) acceptAny(set string) bool {
	if s.pos == len(s.data) || strings.IndexByte(set, s.data[s.pos]) < 0 {
		return false
	}
	s.pos++
	return true
}
