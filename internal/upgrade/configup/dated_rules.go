package configup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
	"github.com/tfhost/tfhost/tfproto"
)

// section is the body of a resource or provider block, or of a block within one.
type section struct {
	block block
	body  *syntax.Node
	// prefix has the names of the blocks that lead to it, each with a dot.
	prefix string
	// schema is nil where there is none.
	schema *tfproto.Block
}

func (t *Tree) sectionOf(b block) section {
	s := section{block: b, body: b.Body}
	if schema := t.schemaOf(b); schema != nil {
		s.schema = schema.Block
	}
	return s
}

// within gives the sections in an item, if the provider still takes blocks of that name.
func (s section) within(item *syntax.Item) (inner []section) {
	if s.schema == nil || item.Assigned && !s.block.file.JSON {
		return nil
	}
	if nested := nestedSchema(s.schema, item.Name()); nested != nil {
		for _, b := range item.Blocks(0) {
			inner = append(inner, section{s.block, b.Body, s.prefix + item.Name() + ".", nested})
		}
	}
	return inner
}

func (s section) takes(name string) bool { return s.schema != nil && settable(s.schema, name) }

// followRules rewrites a block's type and arguments as the rules for its provider say.
func (t *Tree) followRules(b block) {
	if rule, retyped := t.retyping(b); retyped {
		b.file.Replace(b.Labels[0].Span, syntax.QuoteJSON(rule.To))
		b.file.did("%s is now %s: %s", b.Labels[0].Text, rule.To, rule.Reason)
	}
	t.followRulesIn(t.sectionOf(b))
}

func (t *Tree) followRulesIn(s section) {
	f := s.block.file
	for _, item := range s.body.Items {
		for _, inner := range s.within(item) {
			t.followRulesIn(inner)
		}
		rule, applies := t.applicableRule(s, item)
		if !applies {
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
			for _, id := range t.idsIn(s.block, item, rule) {
				f.Replace(id, rule.With)
			}
		case changes.Rewritten:
			before, after, _ := strings.Cut(rule.With, changes.Placeholder)
			if _, startsLine := f.Indentation(item.Start); !startsLine {
				before, after = "\n"+before, after+"\n"
			}
			if strings.HasPrefix(f.Source(item.Value.Span), "<<") {
				after = "\n" + after
			}
			f.Replace(syntax.Span{Start: item.Start, End: item.Value.Start}, before)
			f.Insert(item.Value.End, after)
			outcome = "is rewritten"
		default:
			f.Remove(item)
			outcome = "is no longer set"
		}
		f.did("%s.%s %s: %s", s.block.Labels[0].Text, rule.Attribute, outcome, rule.Reason)
	}
}

// applicableRule gives the rule for an argument that can no longer be set, if it can be followed as the argument is written.
func (t *Tree) applicableRule(s section, item *syntax.Item) (changes.Rule, bool) {
	if s.takes(item.Name()) {
		return changes.Rule{}, false
	}
	for _, rule := range t.rulesOf(s.block) {
		if rule.Attribute != s.prefix+item.Name() || !s.meets(rule.When) {
			continue
		}
		switch rule.Action {
		case changes.Removed, changes.Renamed, changes.ReadOnly, changes.Replaced:
			return rule, true
		case changes.Rewritten, changes.Repointed:
			isArgument := !s.block.file.JSON && item.Assigned
			return rule, isArgument && (rule.Action == changes.Rewritten || t.idsIn(s.block, item, rule) != nil)
		}
	}
	return changes.Rule{}, false
}

func (s section) meets(condition map[string]string) bool {
	for name, text := range condition {
		// The rules of one condition go together, and some of them cannot be followed in JSON.
		if item := s.body.Item(name); item == nil || s.block.file.JSON || item.Value.Kind != syntax.String || item.Value.Text != text {
			return false
		}
	}
	return true
}

// idsIn finds each "id", or the rule's From, that an argument takes from a resource which has the rule's other attribute too.
// It gives none if the argument's value may come from anywhere else.
func (t *Tree) idsIn(b block, item *syntax.Item, rule changes.Rule) (ids []syntax.Span) {
	for _, r := range (expression{Expression: item.Value.Expr}).references() {
		resource, isResource := target(b, r)
		switch {
		case slices.Contains([]string{"count.index", "each.key"}, r.subject):
		case !isResource || r.attribute == nil || t.schemaOf(resource) == nil || t.lacks(resource, rule.With):
			return nil
		case r.attribute.Name != "id" && r.attribute.Name != rule.From:
			return nil
		default:
			end := r.attribute.SrcRange.End.Byte
			ids = append(ids, syntax.Span{Start: end - len(r.attribute.Name), End: end})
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
