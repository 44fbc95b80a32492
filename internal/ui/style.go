package ui

import "github.com/tfhost/tfhost/internal/style"

// Style is the look of some text on a terminal.
type Style = style.Style

// Palette is true if styles are shown.
type Palette = style.Palette

// The styles.
const (
	Plain      = style.Plain
	Bold       = style.Bold
	Underline  = style.Underline
	Red        = style.Red
	Green      = style.Green
	Yellow     = style.Yellow
	Cyan       = style.Cyan
	Gray       = style.Gray
	BoldRed    = style.BoldRed
	BoldGreen  = style.BoldGreen
	BoldYellow = style.BoldYellow
)

// Clean makes control characters harmless.
func Clean(text string) string { return style.Clean(text) }
