package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/term"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/ui"
)

const (
	consoleFile = "<console-input>"
	consoleHelp = `Type an expression, such as var.name or upper("a"), to see its value in the root module.
type(EXPRESSION) shows its type. Leave with exit, Ctrl-C or Ctrl-D.`
)

func consoleCommand() command {
	return command{
		name: "console", data: true,
		summary: "Evaluate expressions against the configuration and the state",
		about:   consoleHelp + "\n\nIf standard input is not a terminal, only the last value is printed.",
		setup: func(f *flags) action {
			f.variables()
			f.compactWarnings()
			f.statePath()
			planned := f.Bool("plan", false, "Plan first, and use the planned values in place of the state's.")
			return func(ctx context.Context, in *invocation, _ []string) int {
				inspector, diags := in.workspace.Inspect(ctx, tfhost.InspectOptions{Variables: f.vars, Planned: *planned})
				if in.failed(diags) {
					return exitError
				}
				c := console{in, inspector}
				run := c.runPiped
				if term.IsTerminal(int(in.stdin.Fd())) && in.out.Width() > 0 {
					run = c.runOnTerminal
				}
				return max(run(ctx), in.report(inspector.Close(ctx)))
			}
		},
	}
}

type console struct {
	in        *invocation
	inspector *tfhost.Inspector
}

func (c console) runPiped(ctx context.Context) int {
	input, err := c.in.readAll(ctx)
	if err == nil {
		input, err = textfile.Decode(input)
	}
	if err != nil {
		return c.in.fail("Cannot read standard input", err)
	}
	lines, last := bytes.NewBuffer(append(bytes.TrimSpace(input), '\n')), ""
	for {
		text, err := readExpression(func(bool) (string, error) { return lines.ReadString('\n') })
		switch {
		case err != nil:
			c.in.out.Println(last)
			return exitOK
		case text == "exit":
			return exitOK
		}
		var ok bool
		last, ok = c.answer(text)
		if !ok {
			return exitError
		}
	}
}

func (c console) runOnTerminal(ctx context.Context) int {
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.in.stdin, c.in.out}, "")
	for {
		text, err := readExpression(func(continued bool) (string, error) { return c.editLine(ctx, editor, continued) })
		switch {
		case errors.Is(err, io.EOF):
			c.in.out.Println("")
			return exitOK
		case err != nil || text == "exit":
			return c.in.fail("Cannot read standard input", err)
		}
		if result, _ := c.answer(text); result != "" {
			c.in.out.Println(result)
		}
	}
}

// editLine reads a line with editing and history. The terminal is raw only meanwhile.
func (c console) editLine(ctx context.Context, editor *term.Terminal, continued bool) (string, error) {
	fd := int(c.in.stdin.Fd())
	_ = c.in.out.Flush() // The editor meets the same failure.
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _, _ = c.in.out.Flush(), term.Restore(fd, cooked) }()
	editor.SetPrompt("> ")
	if continued {
		editor.SetPrompt("  ")
	}
	if err := editor.SetSize(c.in.out.Width(), 0); err != nil {
		return "", err
	}
	return untilCancelled(ctx, editor.ReadLine)
}

// readExpression joins lines for as long as a bracket or a heredoc is open.
func readExpression(readLine func(continued bool) (string, error)) (string, error) {
	text := ""
	for {
		line, err := readLine(text != "")
		if err != nil && text == "" {
			return "", err
		}
		text += strings.TrimRight(line, "\r\n") + "\n"
		if err != nil || !unfinished(text) {
			return strings.TrimSpace(text), nil
		}
	}
}

func unfinished(text string) bool {
	tokens, _ := hclsyntax.LexExpression([]byte(text), consoleFile, hcl.InitialPos)
	open := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenOHeredoc:
			open++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenCHeredoc:
			open--
		}
	}
	return open > 0
}

// answer gives the text to print for an entry, having shown its diagnostics.
func (c console) answer(text string) (result string, ok bool) {
	switch text {
	case "":
		return "", true
	case "help":
		return consoleHelp, true
	}
	source := []byte(text + "\n")
	result, diags := c.evaluate(source)
	c.in.out.DiagnosticsAside(diags, ui.Sources{consoleFile: {Bytes: source}})
	return result, !diags.HasErrors()
}

func (c console) evaluate(source []byte) (string, hcl.Diagnostics) {
	if diags := config.CheckExpression(consoleFile, source); diags.HasErrors() {
		return "", diags
	}
	expr, diags := hclsyntax.ParseExpression(source, consoleFile, hcl.InitialPos)
	if diags.HasErrors() {
		return "", diags
	}
	call, isCall := expr.(*hclsyntax.FunctionCallExpr)
	wantsType := isCall && call.Name == "type" && len(call.Args) == 1 && !call.ExpandFinal
	if wantsType {
		expr = call.Args[0]
	}
	value, diags := c.inspector.Evaluate(expr)
	switch {
	case diags.HasErrors():
		return "", diags
	case wantsType:
		return ui.FormatType(value.Type()), diags
	}
	return ui.FormatValue(value), diags
}
