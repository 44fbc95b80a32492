package cli

import (
	"flag"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/tfhost/tfhost/internal/diag"
)

const (
	helpWidth  = 80
	helpIndent = 26
)

// help is the text of -help.
func (c command) help() string {
	var b strings.Builder
	usage := "[options] " + c.args
	if c.setup == nil {
		usage = "COMMAND [options]"
	}
	b.WriteString(strings.TrimSpace("Usage: tfhost [global options] "+strings.TrimSpace(c.name+" "+usage)) + "\n")
	if c.summary != "" {
		b.WriteString("\n" + wordwrap.WrapString(strings.TrimSpace(c.summary+".\n\n"+c.about), helpWidth) + "\n")
	}
	if below := c.subcommands(); len(below) > 0 {
		b.WriteString("\nCommands:\n")
		for _, sub := range below {
			writeEntry(&b, sub.word(), sub.summary)
		}
	}
	if c.setup != nil {
		b.WriteString("\nOptions:\n")
		for _, option := range c.documentedFlags() {
			name, text := describeFlag(option)
			writeEntry(&b, name, text)
		}
	}
	if c.name == "" {
		b.WriteString("\nGlobal options, which go before the command:\n")
		writeEntry(&b, "-chdir=DIR", "Work in another directory.")
		writeEntry(&b, "-help", "Show this help, or a command's.")
		writeEntry(&b, "-version", "The same as the version command.")
	}
	return b.String()
}

func (c command) documentedFlags() []*flag.Flag {
	if c.setup == nil {
		return nil
	}
	f := newFlags(c.name)
	c.setup(f)
	var documented []*flag.Flag
	f.VisitAll(func(option *flag.Flag) {
		if option.Usage != "" {
			documented = append(documented, option)
		}
	})
	return documented
}

// describeFlag shows a switch that is on by default as it is used: turned off.
func describeFlag(option *flag.Flag) (name, text string) {
	value, text := flag.UnquoteUsage(option)
	switch {
	case value != "":
		return "-" + option.Name + "=" + value, text
	case option.DefValue == "true":
		return "-" + option.Name + "=false", text
	}
	return "-" + option.Name, text
}

func writeEntry(b *strings.Builder, name, text string) {
	indent := "\n" + strings.Repeat(" ", helpIndent)
	gap := indent
	if pad := helpIndent - 2 - len(name); pad > 1 {
		gap = strings.Repeat(" ", pad)
	}
	b.WriteString("  " + name + gap + strings.ReplaceAll(wordwrap.WrapString(text, helpWidth-helpIndent), "\n", indent) + "\n")
}

func (c command) suggestCommand(word string) string {
	var words []string
	for _, sub := range c.subcommands() {
		words = append(words, sub.word())
	}
	return diag.DidYouMean(word, words)
}

func (c command) suggestFlag(name string) string {
	var names []string
	for _, option := range c.documentedFlags() {
		names = append(names, "-"+option.Name)
	}
	return diag.DidYouMean(name, names)
}
