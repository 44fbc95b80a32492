package backend

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/net/http/httpproxy"

	"github.com/tfhost/tfhost/internal/environ"
)

// Values are a backend's arguments, with the surroundings that give their defaults.
// Where a method takes variables, the first that is set stands in for an argument that is not.
type Values struct {
	// Object is known, and of the backend's type. It may be null.
	Object cty.Value
	Env    environ.Env
	// Dir is what relative paths start from.
	Dir string
	// OpenTofu says that the directory is OpenTofu's, whose backends differ from Terraform's in a few defaults.
	OpenTofu bool
}

func (v Values) get(name string) cty.Value {
	if v.Object.IsNull() {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return v.Object.GetAttr(name)
}

// Has reports whether an argument is set.
func (v Values) Has(name string) bool { return !v.get(name).IsNull() }

// Nested gives the values of an argument that is an object.
func (v Values) Nested(name string) Values {
	v.Object = v.get(name)
	return v
}

// Text gives a string argument, or nothing.
func (v Values) Text(name string, variables ...string) string {
	if v.Has(name) && v.get(name).AsString() != "" {
		return v.get(name).AsString()
	}
	return v.Getenv(variables...)
}

// Getenv gives the first of the variables that is not empty.
func (v Values) Getenv(variables ...string) string {
	for _, variable := range variables {
		if text := v.Env.Get(variable); text != "" {
			return text
		}
	}
	return ""
}

// Flag gives a boolean argument, which is false by default.
func (v Values) Flag(name string, variables ...string) bool {
	if v.Has(name) {
		return v.get(name).True()
	}
	set, _ := strconv.ParseBool(v.Getenv(variables...))
	return set
}

// Count gives an argument that is a whole number and not negative.
func (v Values) Count(name string, fallback int, variables ...string) (int, error) {
	text := v.Getenv(variables...)
	if v.Has(name) {
		text = v.get(name).AsBigFloat().Text('g', 20)
	}
	if text == "" {
		return fallback, nil
	}
	count, err := strconv.ParseUint(text, 10, 24)
	if err != nil {
		return 0, fmt.Errorf("%s must be a whole number, zero or more, and is %q", name, text)
	}
	return int(count), nil
}

// Texts gives a set of strings.
func (v Values) Texts(name string) (texts []string) {
	if v.Has(name) {
		for _, element := range v.get(name).AsValueSlice() {
			if !element.IsNull() {
				texts = append(texts, element.AsString())
			}
		}
	}
	return texts
}

// TextMap gives a map of strings.
func (v Values) TextMap(name string) map[string]string {
	texts := map[string]string{}
	if v.Has(name) {
		for key, element := range v.get(name).AsValueMap() {
			if !element.IsNull() {
				texts[key] = element.AsString()
			}
		}
	}
	return texts
}

// Path resolves a path that an argument gave.
func (v Values) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(v.Dir, path)
}

// Proxies are the environment's.
func (v Values) Proxies() httpproxy.Config {
	return httpproxy.Config{
		HTTPProxy:  v.Getenv("HTTP_PROXY", "http_proxy"),
		HTTPSProxy: v.Getenv("HTTPS_PROXY", "https_proxy"),
		NoProxy:    v.Getenv("NO_PROXY", "no_proxy"),
	}
}

// ProxyFunc is for an http.Transport.
func ProxyFunc(proxies httpproxy.Config) func(*http.Request) (*url.URL, error) {
	choose := proxies.ProxyFunc()
	return func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
}

// Arguments gives the type of an object of optional arguments, from the names of those of each type.
func Arguments(groups ...ArgumentGroup) cty.Type {
	types := map[string]cty.Type{}
	var names []string
	for _, group := range groups {
		for _, name := range group.names {
			types[name], names = group.of, append(names, name)
		}
	}
	return cty.ObjectWithOptionalAttrs(types, names)
}

// ArgumentGroup is arguments of one type.
type ArgumentGroup struct {
	of    cty.Type
	names []string
}

// Of names arguments of a type.
func Of(ty cty.Type, names ...string) ArgumentGroup { return ArgumentGroup{ty, names} }
