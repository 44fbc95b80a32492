package cli

import (
	"errors"
	"flag"
	"io"
	"strings"

	"github.com/tfhost/tfhost"
)

// flags are one command's. Its methods declare the groups that commands share, and the
// invocation obeys those by itself. In a usage text, a `WORD` in backquotes names the value;
// a flag with no usage text is left out of the help.
type flags struct {
	*flag.FlagSet
	// options open the workspace.
	options tfhost.Options

	noColor, stream, input bool
	concise, showSensitive bool
	vars                   []tfhost.Variable
	diagnosticFlags

	lock bool
	// profile is the file for a trace of the run.
	profile string
}

func newFlags(name string) *flags {
	f := &flags{FlagSet: flag.NewFlagSet(name, flag.ContinueOnError), input: true, lock: true}
	f.diagnosticFlags = diagnosticFlags{consolidateWarnings: true, deprecations: allDeprecations}
	f.SetOutput(io.Discard)
	f.BoolVar(&f.noColor, "no-color", false, "Print no colours and no progress bar.")
	return f
}

// list declares a flag that may be given many times.
func (f *flags) list(name, usage string) *[]string {
	var values []string
	appendTo(f, &values, func(text string) (string, error) { return text, nil }, name, usage)
	return &values
}

// appendTo declares a flag that may be given many times, and whose values must parse.
func appendTo[T any](f *flags, values *[]T, parse func(string) (T, error), name, usage string) {
	f.Func(name, usage, func(text string) error {
		value, err := parse(text)
		*values = append(*values, value)
		return err
	})
}

// given reports whether the command line had the flag.
func (f *flags) given(name string) (found bool) {
	f.Visit(func(set *flag.Flag) { found = found || set.Name == name })
	return found
}

// ignored accepts a switch of Terraform's that has nothing to act on here.
func (f *flags) ignored(name string) { f.Bool(name, false, "") }

// ignoredValue is ignored for a flag that takes a value.
func (f *flags) ignoredValue(name string) { f.String(name, "", "") }

// variables declares -var and -var-file, for invocation.inputs.
func (f *flags) variables() {
	f.Func("var", "Set a variable of the root module, as `NAME=VALUE`. May be repeated.", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("it must be a name, an equals sign and a value")
		}
		f.vars = append(f.vars, tfhost.VarText(name, value))
		return nil
	})
	f.Func("var-file", "Set variables from a `FILE`, after the automatic .tfvars files. May be repeated.", func(path string) error {
		f.vars = append(f.vars, tfhost.VarFile(path))
		return nil
	})
}

// prompts declares -input, for invocation.interactive.
func (f *flags) prompts() {
	f.BoolVar(&f.input, "input", true, "Ask no questions: fail where an answer is needed.")
}

// locking declares -lock and -lock-timeout.
func (f *flags) locking() {
	f.BoolVar(&f.lock, "lock", true, "Do not lock the state. This is unsafe if others may use it meanwhile.")
	f.DurationVar(&f.options.State.LockTimeout, "lock-timeout", 0, "Wait up to this `DURATION`, such as 30s, for the state's lock.")
}

// statePath declares -state.
func (f *flags) statePath() {
	f.StringVar(&f.options.State.Path, "state", "", "Read the state from this `FILE`. For the local backend only.")
}

// statePaths declares -state, -state-out and -backup.
func (f *flags) statePaths() {
	f.statePath()
	f.StringVar(&f.options.State.OutPath, "state-out", "", "Write the state to this `FILE`. For the local backend only.")
	f.StringVar(&f.options.State.BackupPath, "backup", "", "Keep the previous state in this `FILE`, or in none with \"-\".")
}

// secrets declares -show-sensitive.
func (f *flags) secrets() {
	f.BoolVar(&f.showSensitive, "show-sensitive", false, "Show sensitive values in the text, as any others.")
}

// jsonStream declares a -json that makes all output a stream of messages, and forbids prompts.
func (f *flags) jsonStream() {
	f.BoolVar(&f.stream, "json", false, "Print a stream of JSON messages, one a line. Implies -input=false.")
}

// jsonDocument declares a -json that asks for one document.
func (f *flags) jsonDocument() *bool { return f.Bool("json", false, "Print the result as JSON.") }
