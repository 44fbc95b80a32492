package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/tfhost/tfhost/internal/environ"
)

// commandLine is the arguments, less the global options.
type commandLine struct {
	dir     string
	help    bool
	command command
	args    []string
}

func parseCommandLine(args []string, env environ.Env) (commandLine, error) {
	line := commandLine{dir: "."}
	var words []string
	version := false
	for i, arg := range args {
		if arg == "--" {
			words = append(words, args[i:]...)
			break
		}
		switch name, value, _ := strings.Cut(arg, "="); {
		case arg == "-h" || arg == "-help" || arg == "--help":
			line.help = true
		case len(words) > 0:
			words = append(words, arg)
		case arg == "help":
			line.help = true
		case arg == "-v" || arg == "-version" || arg == "--version":
			version = true
		case arg == "-install-autocomplete" || arg == "-uninstall-autocomplete":
			return line, errors.New(`tfhost leaves a shell's start-up files to you: "tfhost completion SHELL" prints the line for them`)
		case name == "-chdir" && value == "":
			return line, errors.New("-chdir needs an equals sign and a directory, as in -chdir=example")
		case name == "-chdir":
			line.dir = value
		default:
			words = append(words, arg)
		}
	}
	if version {
		words = slices.Insert(words, 0, "version")
	}
	line.command, line.args = findCommand(words)
	if line.command.setup == nil {
		return line, nil
	}
	extra, err := argsFromEnv(line.command, env)
	line.args = append(extra, line.args...)
	return line, err
}

// argsFromEnv gives the arguments that go before the typed ones, which therefore win.
func argsFromEnv(c command, env environ.Env) ([]string, error) {
	var args []string
	for _, name := range []string{"TF_CLI_ARGS_" + strings.NewReplacer(" ", "_", "-", "_").Replace(c.name), "TF_CLI_ARGS"} {
		words, err := shellwords.Parse(env.Get(name))
		if err != nil {
			return nil, fmt.Errorf("%s cannot be split into arguments: %w", name, err)
		}
		args = append(args, words...)
	}
	return args, nil
}

// parse reads a command's flags, and gives the arguments that follow them.
func (f *flags) parse(c command, args []string) ([]string, error) {
	if c.rawArgs {
		return args, nil
	}
	// As in Terraform, these may also follow the arguments.
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		f.noColor = f.noColor || arg == "-no-color"
		f.compact = f.compact || arg == "-compact-warnings"
		return arg == "-no-color" || arg == "-compact-warnings"
	})
	if err := f.Parse(args); err != nil {
		if name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: "); ok {
			return nil, fmt.Errorf("%q has no option %s.%s", c.title(), name, c.suggestFlag(name))
		}
		if strings.Contains(err.Error(), " for flag -var: ") {
			// The flag package quotes the value, which may be a secret.
			return nil, errors.New("-var takes a name, an equals sign and a value, as in -var=size=3")
		}
		return nil, err
	}
	args = f.Args()
	switch {
	case len(args) < c.minArgs:
		return nil, fmt.Errorf("%q needs %s", c.title(), c.args)
	case c.maxArgs == anyNumber || len(args) <= c.maxArgs:
		return args, nil
	case strings.HasPrefix(args[len(args)-1], "-"):
		return nil, fmt.Errorf("%q takes its options before its arguments", c.title())
	case c.maxArgs == 0:
		return nil, fmt.Errorf("%q takes no arguments; to work in another directory, put -chdir=DIR before the command", c.title())
	}
	return nil, fmt.Errorf("%q takes only %s", c.title(), c.args)
}
