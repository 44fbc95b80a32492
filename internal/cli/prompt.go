package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/style"
)

// interactive reports whether -input, -json and TF_INPUT allow questions.
func (in *invocation) interactive() bool {
	allowed, err := strconv.ParseBool(in.env.Get("TF_INPUT"))
	return (allowed || err != nil) && in.flags.input && !in.flags.stream
}

// confirm asks a question to which only "yes" agrees.
func (in *invocation) confirm(ctx context.Context, question, detail string) (bool, error) {
	answer, err := in.ask(ctx, question, strings.TrimSpace(detail+"\nOnly 'yes' will be accepted."), false)
	return answer == "yes", err
}

func (in *invocation) askVariable(ctx context.Context, q tfhost.VariableQuestion) (string, error) {
	return in.ask(ctx, "var."+q.Name, q.Description, q.Secret)
}

// ask reads one line in answer to a question. A terminal does not echo a secret.
func (in *invocation) ask(ctx context.Context, question, detail string, secret bool) (string, error) {
	if !in.interactive() {
		return "", errors.New("an answer is needed, but -input=false, -json or TF_INPUT forbids questions")
	}
	in.out.Styledf(style.Bold, "%s\n", question)
	if detail != "" {
		in.out.Printf("  %s\n\n", strings.ReplaceAll(strings.TrimSpace(detail), "\n", "\n  "))
	}
	in.out.Styledf(style.Bold, "  Enter a value: ")
	defer in.out.Println("")

	read := in.readLine
	if fd := int(in.stdin.Fd()); secret && term.IsTerminal(fd) {
		// An interrupt abandons the read, which then never turns the echo back on.
		if state, err := term.GetState(fd); err == nil {
			defer func() { _ = term.Restore(fd, state) }()
		}
		read = func() (string, error) {
			line, err := term.ReadPassword(fd)
			return string(line), err
		}
	}
	answer, err := untilCancelled(ctx, read)
	if errors.Is(err, io.EOF) {
		return "", errors.New("the input ended before an answer came")
	}
	return strings.TrimRight(answer, " \t\r\n"), err
}

// readLine gives the next line of standard input, and io.EOF after the last.
func (in *invocation) readLine() (string, error) {
	if in.answers == nil {
		in.answers = bufio.NewReader(in.stdin)
	}
	line, err := in.answers.ReadString('\n')
	if line != "" && errors.Is(err, io.EOF) {
		err = nil
	}
	return line, err
}

// readAll gives all of standard input.
func (in *invocation) readAll(ctx context.Context) ([]byte, error) {
	return untilCancelled(ctx, func() ([]byte, error) { return io.ReadAll(in.stdin) })
}

// untilCancelled waits for a read of standard input, which nothing can interrupt.
func untilCancelled[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, errors.New("interrupted")
	}
}
