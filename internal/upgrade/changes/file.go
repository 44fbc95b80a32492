package changes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/addrs"
)

const fileFormat = 1

// Add takes the rules of a user's file, which has the format of changes.json.
func (c *Catalog) Add(text []byte) error {
	var file struct {
		Format int    `json:"format"`
		Rules  []Rule `json:"rules"`
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	} else if err != nil {
		return err
	}
	if file.Format != fileFormat {
		return fmt.Errorf(`it must say "format": %d, which is all that this release reads`, fileFormat)
	}
	for i, rule := range file.Rules {
		if err := rule.check(); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	c.own = append(c.own, file.Rules...)
	return nil
}

func (r Rule) check() error {
	needed, known := map[Action][]string{
		Default: {"attribute", "value"}, Empty: nil, Unhash: {"attribute"}, RaiseVersion: {"value"}, TrimSuffix: {"attribute", "value"},
		Removed: {"attribute"}, Renamed: {"attribute", "to"}, ReadOnly: {"attribute"}, Replaced: {"attribute", "to", "value"},
		Rewritten: {"attribute", "with"}, Repointed: {"attribute", "to", "with"}, Retyped: {"to"}, Redefined: {"attribute"},
		BoolWord: {"attribute"}, NullIfEmpty: {"attribute"}, Advice: nil,
	}[r.Action]
	if !known {
		return fmt.Errorf("there is no action %q", r.Action)
	}
	given := map[string]bool{
		"attribute": r.Attribute != "", "to": r.To != "", "with": r.With != "", "value": r.Value != nil,
		"types": len(r.Types) > 0, "reason": r.Reason != "",
	}
	for _, key := range append(needed, "types", "reason") {
		if !given[key] {
			return fmt.Errorf("the action %s needs %q", r.Action, key)
		}
	}
	provider, err := addrs.ParseProvider(r.Provider)
	if err != nil || !strings.Contains(r.Provider, "/") || provider.ForDisplay() != r.Provider {
		return fmt.Errorf(`"provider" must be a source in lower case, such as "hashicorp/aws", and is %q`, r.Provider)
	}
	if _, err := version.NewConstraint(r.Versions); err != nil {
		return fmt.Errorf(`"versions" must be a constraint, such as ">= 2.0.0", and is %q`, r.Versions)
	}
	return r.checkResult()
}

func (r Rule) checkResult() error {
	_, diags := hclsyntax.ParseConfig([]byte(r.With+"\n"), "", hcl.InitialPos)
	switch {
	case r.To != "" && !hclsyntax.ValidIdentifier(r.To):
		return fmt.Errorf(`"to" must be a name, and is %q`, r.To)
	case r.When != nil && !slices.Contains([]Action{Removed, Renamed, Replaced, Rewritten, Repointed}, r.Action):
		return fmt.Errorf(`the action %s takes no "when"`, r.Action)
	case r.Action == Rewritten && (diags.HasErrors() || strings.Count(r.With, Placeholder) != 1):
		return errors.New(`"with" must be arguments or blocks that have the word ` + Placeholder + " once")
	case r.Action == Retyped && slices.ContainsFunc(r.Types, func(name string) bool { return !strings.HasPrefix(name, "data.") }):
		return errors.New("only a data source can be retyped, since a state would lose an object of the old type")
	}
	return nil
}
