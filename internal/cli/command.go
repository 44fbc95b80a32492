// Package cli turns a command line into calls of the library. Each command has a file,
// and a line in commands.go.
package cli

import (
	"context"
	"slices"
	"strings"
)

// Exit codes, as Terraform has them.
const (
	exitOK          = 0
	exitError       = 1
	exitChanges     = 2
	exitUnformatted = 3
	exitNoCommand   = 127
)

// anyNumber as maxArgs sets no limit.
const anyNumber = -1

// command is a command, or a group of them such as "state".
type command struct {
	// name is the words that call it, such as "state list".
	name string
	// args names its arguments for the usage line.
	args             string
	minArgs, maxArgs int
	// summary is a line for lists of commands, and about is more for the command's own help.
	summary, about string
	// hidden commands work, but are in no list.
	hidden bool
	// rawArgs hands the arguments over unparsed.
	rawArgs bool
	// data is set if standard output is for a program to read, so that warnings go to standard error.
	data bool
	// setup declares the flags and gives what runs once they are parsed. A mere group has none.
	setup func(f *flags) action
}

// action does a command's work and gives its exit code.
type action func(ctx context.Context, in *invocation, args []string) int

// findCommand gives the command that the most leading words name, and the rest.
// If they name none, it is the group of all commands, whose name is empty.
func findCommand(words []string) (command, []string) {
	var found command
	length := 0
	for _, c := range commands() {
		name := strings.Fields(c.name)
		if len(name) > length && len(name) <= len(words) && slices.Equal(name, words[:len(name)]) {
			found, length = c, len(name)
		}
	}
	return found, words[length:]
}

// subcommands are the visible commands directly below c, in order of name.
func (c command) subcommands() []command {
	below := slices.DeleteFunc(commands(), func(sub command) bool {
		return sub.hidden || sub.name != strings.TrimSpace(c.name+" "+sub.word())
	})
	slices.SortFunc(below, func(a, b command) int { return strings.Compare(a.name, b.name) })
	return below
}

// word is the last word of the name.
func (c command) word() string { return c.name[strings.LastIndexByte(c.name, ' ')+1:] }

// title is the command as it is typed.
func (c command) title() string { return strings.TrimSpace("tfhost " + c.name) }
