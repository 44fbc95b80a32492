package syntax

import (
	"strings"

	"github.com/hashicorp/hcl/hcl/scanner"
	"github.com/hashicorp/hcl/hcl/token"
)

// endHeredocsEarly blanks what stands before the marker on each heredoc's last line. In 0.11 any line that ends
// with the marker closes a heredoc; HCL 1's last release asks for a line of its own. Every offset stays as it is.
func endHeredocsEarly(text string) []byte {
	masked := []byte(text)
	for from := 0; strings.Contains(text[from:], "<<"); {
		start, found := nextHeredoc(masked[from:])
		if !found {
			break
		}
		opening, body, _ := strings.Cut(text[from+start:], "\n")
		marker := HeredocMarker(opening)
		before, _, closed := strings.Cut(body, marker+"\n")
		if marker == "" || !closed {
			break
		}
		from += start + len(opening) + 1
		for i := strings.LastIndexByte(before, '\n') + 1; i < len(before); i++ {
			masked[from+i] = ' '
		}
		from += len(before) + len(marker)
	}
	return masked
}

func nextHeredoc(text []byte) (offset int, found bool) {
	s := scanner.New(text)
	s.Error = func(token.Pos, string) {} // The parser reports them.
	for next := s.Scan(); next.Type != token.EOF; next = s.Scan() {
		if next.Type == token.HEREDOC {
			return next.Pos.Offset, true
		}
	}
	return 0, false
}

// HeredocMarker gives the word that closes the heredoc with which a text begins.
func HeredocMarker(heredoc string) string {
	opening, _, _ := strings.Cut(heredoc, "\n")
	return strings.TrimPrefix(strings.TrimPrefix(opening, "<<"), "-")
}
