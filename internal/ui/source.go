package ui

import (
	"github.com/aymanbagabas/go-udiff"

	"github.com/tfhost/tfhost/internal/style"
)

// Source writes text that must reach a file or a program unchanged. Only a terminal gets it cleaned.
func (p *Printer) Source(text []byte) {
	if p.Width() > 0 {
		text = []byte(style.Clean(string(text)))
	}
	_, _ = p.Write(text)
}

// FileDiff writes a change to a file as a unified diff.
func (p *Printer) FileDiff(path string, before, after []byte) {
	p.Source([]byte(udiff.Unified("old/"+path, "new/"+path, string(before), string(after))))
}
