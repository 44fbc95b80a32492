package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

func completionCommand() command {
	return command{
		name: "completion", args: "bash|zsh|fish", minArgs: 1, maxArgs: 1,
		summary: "Print the line that makes a shell complete commands and options",
		about:   "Add it to the shell's start-up file, as in: tfhost completion bash >> ~/.bashrc",
		setup: func(*flags) action {
			return func(_ context.Context, in *invocation, args []string) int {
				const bash = "complete -o default -C tfhost tfhost"
				switch args[0] {
				case "bash":
					in.out.Println(bash)
				case "zsh":
					in.out.Println("autoload -U +X bashcompinit && bashcompinit && " + bash)
				case "fish":
					in.out.Println("complete -c tfhost -a '(COMP_LINE=(commandline -cp) tfhost)'")
				default:
					return in.usageError(in.command, fmt.Errorf("there is no completion for the shell %q", args[0]))
				}
				return exitOK
			}
		},
	}
}

// completions gives the commands or options that can finish the last word before the cursor.
// A shell asks for them by setting COMP_LINE and COMP_POINT.
func completions(typed, point string) []string {
	if cursor, err := strconv.Atoi(point); err == nil && cursor >= 0 && cursor < len(typed) {
		typed = typed[:cursor]
	}
	space := strings.LastIndexByte(typed, ' ')
	before, partial := strings.Fields(typed[:space+1]), typed[space+1:]
	if len(before) == 0 {
		return nil
	}
	line, _ := parseCommandLine(before[1:], nil)
	var matches []string
	offer := func(word string) {
		if strings.HasPrefix(word, partial) {
			matches = append(matches, word)
		}
	}
	if strings.HasPrefix(partial, "-") {
		for _, option := range line.command.documentedFlags() {
			offer("-" + option.Name)
		}
		offer("-help")
	} else if len(line.args) == 0 {
		for _, sub := range line.command.subcommands() {
			offer(sub.word())
		}
	}
	return matches
}
