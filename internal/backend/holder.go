package backend

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tfhost/tfhost/statefile"
)

// explainLock says who has a lock, what the store shows of that run, and how to go on.
func explainLock(ctx context.Context, options Options, holder statefile.LockInfo, cause error) string {
	const wait = "Try again when that run has ended, or wait for it with -lock-timeout."
	if options.Store.LockLapses {
		return wait + " The lock ends with the process that has it."
	}
	if holder.ID == "" {
		return wait + " If it has died and left its lock behind, \"tfhost force-unlock ID\" releases that."
	}
	// Scripts find the ID by these labels, which are Terraform's.
	text, created := "Lock Info:\n", ""
	if !holder.Created.IsZero() {
		created = holder.Created.UTC().Format(time.DateTime + " MST")
	}
	fields := [][2]string{
		{"ID", holder.ID}, {"Path", holder.Path}, {"Operation", holder.Operation}, {"Who", holder.Who}, {"Version", holder.Version},
		{"Created", created},
	}
	if aliased, ok := errors.AsType[*AliasedLockError](cause); ok {
		fields = append(fields, [2]string{"UUID", aliased.UUID})
	}
	for _, field := range fields {
		text += strings.TrimRight(fmt.Sprintf("  %-10s %s", field[0]+":", printable(field[1])), " ") + "\n"
	}
	return fmt.Sprintf("%s\n%s\n\n%s If it has died, this command releases its lock, and the next run goes on from its journal:\n\n"+
		"  tfhost force-unlock -force %s", text, describeJournal(ctx, options), wait, shellWord(holder.ID))
}

// describeJournal looks at the store alone, as the holder may be on any machine.
func describeJournal(ctx context.Context, options Options) string {
	options.ReadOnly, options.JournalPath = true, ""
	s, diags := Open(ctx, options)
	switch {
	case len(diags) > 0:
		return "Its journal cannot be read."
	case s.mark.Run == "":
		return "The store has no journal of that run."
	}
	text := fmt.Sprintf("With its journal the state has %d object(s)", s.state.Len())
	if s.replayed > 0 {
		text += fmt.Sprintf(", and %d result(s) are in the journal alone", s.replayed)
	}
	if len(s.interrupted) == 0 {
		return text + ". No operation is under way."
	}
	text += ". These operations have no result:\n"
	for _, op := range s.interrupted.Sorted() {
		text += "\n  " + op.String()
	}
	return text
}

// printable keeps another's text from steering the terminal.
func printable(text string) string {
	if strings.IndexFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) >= 0 {
		return strconv.Quote(text)
	}
	return text
}

// shellWord keeps another's text one word of a command that the user will paste.
func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"
	if strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(printable(text), "'", `'\''`) + "'"
}
