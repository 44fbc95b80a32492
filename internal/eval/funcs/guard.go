package funcs

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/marks"
)

// The limits on what one call may build, far above real use.
const (
	maxElements = 1_000_000
	maxBytes    = 128 << 20
	maxNesting  = 500
)

// guarded adds to a function what the libraries lack: a bound on its result, and errors that quote no secret.
func guarded(name string, fn function.Function) function.Function {
	limit, quotes := limitFor(name), quotesArguments(name)
	if limit == nil && !quotes {
		return fn
	}
	return around(fn, func(args []cty.Value) (cty.Value, error) {
		if limit != nil {
			if err := limit(args); err != nil {
				return cty.NilVal, err
			}
		}
		result, err := fn.Call(args)
		if crash, ok := errors.AsType[function.PanicError](err); ok {
			err = fmt.Errorf("the arguments are out of range: %v", crash.Value)
		}
		if err != nil && quotes && slices.ContainsFunc(args, isSecret) {
			err = withoutDetails(err)
		} else if failed, ok := errors.AsType[renderError](err); ok && slices.ContainsFunc(args, holdsSecret) {
			err = fmt.Errorf("%s: %s; %w", failed.Diagnostics[0].Subject, failed.Diagnostics[0].Summary, withoutDetails(err))
		}
		return result, err
	})
}

// Discreet keeps the errors of a function from elsewhere, which may quote anything, from showing a secret.
func Discreet(fn function.Function) function.Function {
	return around(fn, func(args []cty.Value) (cty.Value, error) {
		result, err := fn.Call(args)
		if err != nil && slices.ContainsFunc(args, holdsSecret) {
			err = withoutDetails(err)
		}
		return result, err
	})
}

// quotesArguments reports whether the function's errors may repeat part of what it was given.
func quotesArguments(name string) bool {
	switch name {
	case "csvdecode", "jsondecode", "yamldecode", "formatdate", "timeadd", "timecmp", "parseint", "regex", "regexall", "replace",
		"tobool", "tonumber", "uuidv5", "textencodebase64", "textdecodebase64", "templatefile", "templatestring", "log", "pow",
		"urldecode":
		return true
	}
	return strings.HasPrefix(name, "file") || strings.HasPrefix(name, "cidr")
}

func isSecret(value cty.Value) bool {
	return value.HasMark(marks.Sensitive) || value.HasMark(marks.Ephemeral)
}

func holdsSecret(value cty.Value) bool {
	return marks.Sensitive.In(value) || marks.Ephemeral.In(value)
}

func withoutDetails(err error) error {
	hidden := errors.New("the cause is not shown, because it could reveal a sensitive value")
	if argErr, ok := errors.AsType[function.ArgError](err); ok {
		return function.NewArgError(argErr.Index, hidden)
	}
	return hidden
}

// limitFor gives the check that a function's arguments must pass before it is called, or nil.
func limitFor(name string) func([]cty.Value) error {
	switch name {
	case "setproduct":
		return limitProduct
	case "concat":
		return limitConcat
	case "format", "formatlist":
		return limitFormat
	case "indent":
		return limitIndent
	case "join":
		return limitJoin
	case "split":
		return limitSplit
	case "jsondecode", "yamldecode":
		return limitNesting
	}
	return nil
}

func checkElements(n float64) error {
	if n > maxElements {
		return fmt.Errorf("the result would have more than the limit of %d elements", maxElements)
	}
	return nil
}

func checkBytes(n float64) error {
	if n > maxBytes {
		return fmt.Errorf("the result would be larger than the limit of %d MiB", maxBytes>>20)
	}
	return nil
}

// lengthOf gives the number of elements of a known collection, and 1 for anything else.
func lengthOf(value cty.Value) float64 {
	if value, ok := plain(value); ok && value.CanIterateElements() {
		return float64(value.LengthInt())
	}
	return 1
}

func limitProduct(args []cty.Value) error {
	product := 1.0
	for _, arg := range args {
		product *= lengthOf(arg)
	}
	// Each combination holds one value for each argument.
	return checkElements(max(product, product*float64(len(args))/4))
}

func limitConcat(args []cty.Value) error {
	sum := 0.0
	for _, arg := range args {
		sum += lengthOf(arg)
	}
	return checkElements(sum)
}

// textSize gives the length of a string, or of all strings in a list.
func textSize(value cty.Value) float64 {
	value, ok := plain(value)
	if !ok || !value.CanIterateElements() {
		return float64(len(plainText(value)))
	}
	size := 0.0
	for _, element := range value.Elements() {
		size += float64(len(plainText(element)))
	}
	return size
}

// limitFormat takes every verb to be as long as its width, its precision and the longest argument together.
func limitFormat(args []cty.Value) error {
	format := plainText(args[0])
	size, longest, rows := float64(len(format)), 0.0, 1.0
	for _, arg := range args[1:] {
		longest, rows = max(longest, float64(len(plainText(arg)))), max(rows, lengthOf(arg))
	}
	for i, verb := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		// Only an argument that is used again makes the result longer than the arguments are.
		if i >= len(args)-1 || rows > 1 {
			size += longest
		}
		modifiers := verb[:len(verb)-len(strings.TrimLeft(verb, "0123456789.+-# "))]
		for digits := range strings.FieldsFuncSeq(modifiers, func(r rune) bool { return !unicode.IsDigit(r) }) {
			n, _ := strconv.ParseFloat(digits, 64)
			size += n
		}
	}
	return checkBytes(size * rows)
}

func limitIndent(args []cty.Value) error {
	spaces, ok := plain(args[0])
	if !ok {
		return nil
	}
	width, _ := spaces.AsBigFloat().Float64()
	return checkBytes(width * float64(1+strings.Count(plainText(args[1]), "\n")))
}

func limitJoin(args []cty.Value) error {
	size := 0.0
	for _, list := range args[1:] {
		size += textSize(list) + lengthOf(list)*textSize(args[0])
	}
	return checkBytes(size)
}

func limitSplit(args []cty.Value) error {
	return checkElements(float64(strings.Count(plainText(args[1]), plainText(args[0]))))
}

// limitNesting refuses a document whose brackets are nested so deeply that decoding it would take minutes.
func limitNesting(args []cty.Value) error {
	depth, quoted := 0, false
	for document, i := plainText(args[0]), 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '"' || c == '\n':
			quoted = !quoted && c == '"'
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
			if depth > maxNesting {
				return fmt.Errorf("the document is nested deeper than the limit of %d levels", maxNesting)
			}
		case c == ']' || c == '}':
			depth = max(0, depth-1)
		}
	}
	return nil
}
