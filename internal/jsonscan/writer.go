package jsonscan

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"
)

// indentation is a line break and the deepest indent, so that deep nesting cannot swell a file.
const indentation = "\n                                                                                "

// Writer lays JSON out as Terraform does, so that a state in version control changes only where its content does.
type Writer struct {
	out          []byte
	step, indent int
	// filled says that the open object or array has a member; keyed, that a key waits for its value.
	filled, keyed bool
	keys, values  []string
	err           error
}

// NewWriter gives a writer that indents by step spaces, and has room for size bytes.
func NewWriter(step, size int) *Writer { return &Writer{out: make([]byte, 0, size), step: step} }

// Finish gives the text with a final newline, or the first fault in a raw value.
func (w *Writer) Finish() ([]byte, error) {
	if w.err != nil {
		return nil, w.err
	}
	return append(w.out, '\n'), nil
}

// Err gives the first fault in a raw value.
func (w *Writer) Err() error { return w.err }

func lineBreak(indent int) string { return indentation[:min(1+indent, len(indentation))] }

func (w *Writer) separate() {
	if w.keyed {
		w.keyed = false
	} else if w.indent > 0 {
		if w.filled {
			w.out = append(w.out, ',')
		}
		w.out = append(w.out, lineBreak(w.indent)...)
	}
	w.filled = true
}

// Open starts an object or an array.
func (w *Writer) Open(bracket byte) {
	w.separate()
	w.out = append(w.out, bracket)
	w.indent += w.step
	w.filled = false
}

// Close ends an object or an array.
func (w *Writer) Close(bracket byte) {
	w.indent -= w.step
	if w.filled {
		w.out = append(w.out, lineBreak(w.indent)...)
	}
	w.out = append(w.out, bracket)
	w.filled = true
}

// OpenInParts is Open for members that are written side by side. It gives a writer for each part,
// with room for its size. The first is w itself, and no part may stay empty.
func (w *Writer) OpenInParts(bracket byte, sizes []int) []*Writer {
	w.Open(bracket)
	parts, total := []*Writer{w}, len(w.out)
	for i, size := range sizes {
		total += size
		if i > 0 {
			parts = append(parts, &Writer{out: make([]byte, 0, size), step: w.step, indent: w.indent, filled: true})
		}
	}
	w.out = append(make([]byte, 0, total), w.out...) // slices.Grow would touch every page.
	return parts
}

// CloseParts joins the parts that OpenInParts gave, and ends the object or array.
func (w *Writer) CloseParts(bracket byte, parts []*Writer) {
	for _, part := range parts[1:] {
		w.out, w.err = append(w.out, part.out...), cmp.Or(w.err, part.err)
	}
	w.Close(bracket)
}

// Key starts a member of an object.
func (w *Writer) Key(key string) *Writer {
	w.Text(key)
	w.out = append(w.out, ": "...)
	w.keyed = true
	return w
}

// Text writes a string.
func (w *Writer) Text(text string) {
	w.separate()
	w.out = AppendText(w.out, text)
}

// Texts writes an array of strings.
func (w *Writer) Texts(texts []string) {
	w.Open('[')
	for _, text := range texts {
		w.Text(text)
	}
	w.Close(']')
}

// TextMap writes an object of strings, in the order of its keys.
func (w *Writer) TextMap(texts map[string]string) {
	if !w.lookUp(texts) {
		w.keys = slices.AppendSeq(w.keys[:0], maps.Keys(texts))
		slices.Sort(w.keys)
		w.lookUp(texts)
	}
	w.Open('{')
	for i, key := range w.keys {
		w.Key(key).Text(w.values[i])
	}
	w.Close('}')
}

// lookUp gets the values if the map has the same keys as the last one, which spares sorting them.
func (w *Writer) lookUp(texts map[string]string) bool {
	w.values = w.values[:0]
	for _, key := range w.keys {
		value, found := texts[key]
		if !found {
			return false
		}
		w.values = append(w.values, value)
	}
	return len(w.values) == len(texts)
}

// Uint writes a number.
func (w *Writer) Uint(n uint64) {
	w.separate()
	w.out = strconv.AppendUint(w.out, n, 10)
}

// Bool writes true or false.
func (w *Writer) Bool(b bool) { w.Literal(strconv.FormatBool(b)) }

// Literal writes a token as it is.
func (w *Writer) Literal(token string) {
	w.separate()
	w.out = append(w.out, token...)
}

// Raw checks a value and writes it. One that is already indented for this place is copied.
func (w *Writer) Raw(value []byte) {
	if w.err == nil {
		w.err = Check(value)
	}
	if w.err != nil {
		return
	}
	if w.laidOut(value) {
		w.separate()
		w.out = append(w.out, value...)
		return
	}
	for s := New(value); s.Peek() != 0; {
		switch c := s.Peek(); c {
		case '{', '[':
			w.Open(c)
		case '}', ']':
			w.Close(c)
		case ':':
			w.out = append(w.out, ": "...)
			w.keyed = true
		case ',':
		default:
			w.separate()
			w.out = append(w.out, s.Raw()...)
			continue
		}
		s.pos++
	}
}

func (w *Writer) laidOut(value []byte) bool {
	last := bytes.LastIndexByte(value, '\n')
	return last > 1 && last < len(value)-1 && value[1] == '\n' && string(value[last:len(value)-1]) == lineBreak(w.indent)
}

// AppendText appends a JSON string, with the escapes that Terraform writes.
func AppendText(out []byte, text string) []byte {
	out = append(out, '"')
	plain := 0
	for i := 0; i < len(text); {
		if c := text[i]; c > '>' && c < utf8.RuneSelf && c != '\\' || c >= '\'' && c < '<' || c == ' ' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r < ' ' || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&' ||
			r == '\u2028' || r == '\u2029' || r == utf8.RuneError && size == 1 {
			out = appendEscape(append(out, text[plain:i]...), r)
			plain = i + size
		}
		i += size
	}
	return append(append(out, text[plain:]...), '"')
}

func appendEscape(out []byte, r rune) []byte {
	if i := bytes.IndexRune([]byte("\"\\\b\f\n\r\t"), r); i >= 0 {
		return append(out, '\\', `"\bfnrt`[i])
	}
	const hex = "0123456789abcdef"
	return append(out, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
