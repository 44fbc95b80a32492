package configup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// followRules rewrites a block's type and arguments as the rules for its provider say.
func (t *Tree) followRules(b block) {
	f, typeName := b.file, b.Labels[0].Text
	if rule, retyped := t.retyping(b); retyped {
		f.Replace(b.Labels[0].Span, syntax.QuoteJSON(rule.To))
		f.did("%s is now %s: %s", typeName, rule.To, rule.Reason)
	}
	for _, item := range b.Body.Items {
		rule, applies := t.applicableRule(b, item)
		if !applies || t.stillTakes(b, item.Name()) {
			continue
		}
		outcome := "is now " + rule.To
		switch rule.Action {
		case changes.Renamed:
			f.setKey(item, rule.To)
		case changes.Replaced:
			f.replaceArgument(item, rule)
		case changes.Repointed:
			f.setKey(item, rule.To)
			for _, id := range t.idsIn(b, item, rule.With) {
				f.Replace(id, rule.With)
			}
		case changes.Rewritten:
			before, after, _ := strings.Cut(rule.With, changes.Placeholder)
			if _, startsLine := f.Indentation(item.Start); !startsLine {
				before, after = "\n"+before, after+"\n"
			}
			f.Replace(syntax.Span{Start: item.Start, End: item.Value.Start}, before)
			f.Insert(item.Value.End, after)
			outcome = "is rewritten"
		default:
			f.Remove(item)
			outcome = "is no longer set"
		}
		f.did("%s.%s %s: %s", typeName, item.Name(), outcome, rule.Reason)
	}
}

// applicableRule gives the rule for an argument, if it can be followed as the argument is written.
func (t *Tree) applicableRule(b block, item *syntax.Item) (changes.Rule, bool) {
	rule, found := t.findRule(b, item.Name(), changes.Rewritten, changes.Repointed)
	switch {
	case !found:
		return t.ruleFor(b, item.Name())
	case b.file.JSON || !item.Assigned:
		return rule, false
	}
	return rule, rule.Action == changes.Rewritten || t.idsIn(b, item, rule.With) != nil
}

// idsIn finds each "id" that an argument takes from a resource which has the other attribute too.
// It gives none if the argument's value may come from anywhere else.
func (t *Tree) idsIn(b block, item *syntax.Item, other string) (ids []syntax.Span) {
	for _, r := range (expression{Expression: item.Value.Expr}).references() {
		resource, isResource := target(b, r)
		switch {
		case slices.Contains([]string{"count.index", "each.key"}, r.subject):
		case !isResource || r.attribute == nil || r.attribute.Name != "id" || t.schemaOf(resource) == nil || t.lacks(resource, other):
			return nil
		default:
			end := r.attribute.SrcRange.End.Byte
			ids = append(ids, syntax.Span{Start: end - len("id"), End: end})
		}
	}
	return ids
}

// replaceArgument writes a bool as the argument that took its place, which has the rule's value where the bool was true.
func (f *file) replaceArgument(item *syntax.Item, rule changes.Rule) {
	set, err := strconv.ParseBool(item.Value.Text)
	if err == nil && !set {
		f.Remove(item)
		return
	}
	f.setKey(item, rule.To)
	switch {
	case err == nil:
		f.Replace(item.Value.Span, string(rule.Value))
	case f.JSON:
		text := f.Inside(item.Value)
		text.Insert(0, `${"`)
		text.Insert(len(text.Text), `" ? `+string(rule.Value)+" : null}")
	default:
		if _, isName := item.Value.Expr.(*hclsyntax.ScopeTraversalExpr); !isName {
			f.Insert(item.Value.Start, "(")
			f.Insert(item.Value.End, ")")
		}
		f.Insert(item.Value.End, " ? "+string(rule.Value)+" : null")
	}
}
