package config_test

import (
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/config"
)

func TestMisleadingCharactersAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"locals {\n\u00a0a = 1\n}\n":         "U+00A0 NO-BREAK SPACE. Put a plain space",
		"locals {\n a\u200b = 1\n}\n":        "U+200B ZERO WIDTH SPACE. It cannot be seen",
		"locals {\n a = \u201cb\u201d\n}\n":  "U+201C LEFT DOUBLE QUOTATION MARK. Put a straight quote",
		"locals {\n a = \u2018b\u2019\n}\n":  "U+2018 LEFT SINGLE QUOTATION MARK",
		"locals {\n a = 2 \u2013 1\n}\n":     "U+2013 EN DASH. Put a plain hyphen",
		"locals {\n a \uff1d 1\n}\n":         "U+FF1D FULLWIDTH EQUALS SIGN",
		"locals {}\n\ufefflocals {}\n":       "U+FEFF ZERO WIDTH NO-BREAK SPACE",
		"locals {}\n\x1a":                    "control character U+001A",
		"locals {\r a = 1\r}\r":              "carriage return (CR, U+000D)",
		"# All is one comment.\rlocals {}\r": "does not end at a carriage return",
		"{\u00a0\"locals\": {}}":             "U+00A0 NO-BREAK SPACE",
	} {
		name := "main.tf"
		if strings.HasPrefix(text, "{") {
			name += ".json"
		}
		_, diags := config.Load(t.Context(), inMemory(t, files{name: text}))
		if len(diags) == 0 || !strings.Contains(diags[0].Detail, want) {
			t.Errorf("%+q: want %q first, got %v", text, want, diags)
		}
	}
}

func TestAnyCharacterIsWelcomeInStringsAndComments(t *testing.T) {
	text := "# \u00a0\u200b\r\r\n/* a\rb */\r\nlocals {\r\n  a = \"\u201c\u00a0\"\r\n}\r\n"
	if _, diags := config.Load(t.Context(), inMemory(t, files{"main.tf": text})); len(diags) > 0 {
		t.Error(diags)
	}
}
