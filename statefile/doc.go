// Package statefile is the model of a state. It reads formats 1 to 4, as any release of
// Terraform or OpenTofu wrote them, and writes format 4.
//
// Reading guesses nothing. A provider that an old file knows only by name stays a legacy
// provider ("-/NAME"), flatmap attributes stay flat, and names stay as they were written.
// Numbers keep every digit.
package statefile
