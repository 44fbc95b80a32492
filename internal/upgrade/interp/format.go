package interp

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hil/ast"
)

var verbPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%[-+# 0-9.]*(?:\[(\d+)\])?[-+# 0-9.]*(.)`)
})

// format checks each verb against its argument. 0.11 used Go's Sprintf, which converts nothing.
func (t *Translator) format(c call) Value {
	for i, arg := range c.args {
		c.args[i] = t.AsText(arg)
	}
	if pattern := c.args[0].Constant; pattern != nil && !pattern.IsFile && !t.fitVerbs(pattern.Text, c.args[1:]) {
		t.Note("In 0.11 the verbs of `%s` did not fit the arguments, and the result held a mark such as %%!d(string=1). Today it does not.",
			c.code())
	}
	v := c.text()
	if c.node.Func == "formatlist" {
		return c.collection(ListOf, v.Type)
	}
	if pattern := c.args[0]; pattern.literal {
		v.filled = verbPattern().ReplaceAllString(pattern.Constant.Text, "") != ""
		if strings.HasPrefix(pattern.Constant.Text, "%0") && !v.filled {
			v.Quirks |= Octal
		}
	}
	return v
}

// fitVerbs converts arguments for their verbs, and reports whether the result is the old one.
func (t *Translator) fitVerbs(pattern string, args []Value) bool {
	next, used := 0, 0
	for _, match := range verbPattern().FindAllStringSubmatch(pattern, -1) {
		verb := match[2]
		if verb == "%" {
			continue
		}
		if position, err := strconv.Atoi(match[1]); err == nil {
			next = position - 1
		}
		if next < 0 || next >= len(args) || !strings.Contains(verbsFor(args[next].oldType()), verb) {
			return false
		}
		switch arg := args[next]; {
		case verb == "v" && arg.old == ast.TypeFloat:
			t.written(arg)
		case verb == "v":
			// Today %v gives a large number an exponent.
			args[next] = t.asString(arg)
		case arg.old == ast.TypeFloat:
			t.checkRounding(arg)
		}
		next++
		used = max(used, next)
	}
	return used == len(args)
}

// verbsFor lists the verbs that format a type as they did.
func verbsFor(old ast.Type) string {
	switch old {
	case ast.TypeInt:
		return "vdboxX"
	case ast.TypeFloat:
		return "veEfgG"
	case ast.TypeBool:
		return "vt"
	}
	return "vsq"
}
