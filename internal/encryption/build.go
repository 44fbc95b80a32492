package encryption

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/encryption/keys"
)

const (
	aliasArgument = "encrypted_metadata_alias"
	// trialKeyLength is that of the keys with which arguments are checked, before any key is fetched.
	trialKeyLength = 32
)

// methodOf gives the method that a target names, or nil after an error.
func (b *builder) methodOf(target *config.EncryptionTarget) *method {
	if target.Method == nil {
		b.add(diag.ErrorAt(target.Range, "Missing encryption method", "This block needs a method, from the configuration or from %s.",
			config.EncryptionVariable))
		return nil
	}
	traversal, diags := hcl.AbsTraversalForExpr(target.Method)
	if diags.HasErrors() || len(traversal) != 3 || traversal.RootName() != "method" {
		b.add(diag.ErrorAt(target.Method.Range(), invalidSummary, "A method is named as method.TYPE.NAME, with no quotes and nothing more."))
		return nil
	}
	address, declared := b.declared(traversal)
	if m, made := b.methods[address]; made || declared == nil {
		return m
	}
	b.methods[address] = b.newMethod(address, declared)
	return b.methods[address]
}

func (b *builder) newMethod(address string, declared *config.EncryptionPart) *method {
	kind, ok := methodKinds()[declared.Type]
	if !ok {
		b.add(unknownType(declared, "method", methodKinds()))
		return nil
	}
	m := &method{kind: kind}
	values, ok := b.fill(&m.part, address, declared, declared.Body, kind.Schema)
	if ok && kind.encrypter != nil {
		_, err := kind.encrypter(values)
		ok = b.check(&m.part, err)
	}
	if !ok {
		return nil
	}
	b.checkMetaNames(m.uses, map[string]*keyProvider{})
	return m
}

// providerAt gives the key provider that a reference leads into, or nil after an error.
func (b *builder) providerAt(traversal hcl.Traversal) *keyProvider {
	address, declared := b.declared(traversal)
	if slices.Contains(b.chain, address) {
		b.add(diag.ErrorAt(traversal.SourceRange(), "Circular reference between key providers",
			"%s needs %s.", strings.Join(b.chain, " needs "), address))
		return nil
	}
	if p, made := b.providers[address]; made || declared == nil {
		return p
	}
	b.chain = append(b.chain, address)
	b.providers[address] = b.newProvider(address, declared)
	b.chain = b.chain[:len(b.chain)-1]
	return b.providers[address]
}

func (b *builder) newProvider(address string, declared *config.EncryptionPart) *keyProvider {
	kind, ok := keys.Kinds()[declared.Type]
	if !ok {
		b.add(unknownType(declared, keyProviderRoot, keys.Kinds()))
		return nil
	}
	p := &keyProvider{kind: kind, metaName: address}
	content, rest, diags := declared.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: aliasArgument}}})
	b.add(diags)
	if attr := content.Attributes[aliasArgument]; attr != nil {
		switch alias, ok := b.constant(attr.Expr); {
		case !ok:
			return nil
		case alias.Type() != cty.String || !alias.IsKnown() || alias.IsNull():
			b.add(diag.ErrorAt(attr.Expr.Range(), invalidSummary, "The %s must be a string. %s", aliasArgument, config.OnlyEarlyValues))
			return nil
		case alias.AsString() != "":
			p.metaName = alias.AsString()
		}
	}
	values, ok := b.fill(&p.part, address, declared, rest, kind.Schema)
	if !ok {
		return nil
	}
	if _, err := kind.Open(values); !b.check(&p.part, err) {
		return nil
	}
	return p
}

// declared finds the block that the first three steps of a reference name.
func (b *builder) declared(traversal hcl.Traversal) (string, *config.EncryptionPart) {
	steps := []string{traversal.RootName()}
	for _, step := range traversal[1:min(len(traversal), 3)] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			steps = append(steps, step.Name)
		case hcl.TraverseIndex:
			if steps[0] == keyProviderRoot && step.Key.Type() == cty.String {
				steps = append(steps, step.Key.AsString())
			}
		}
	}
	address := strings.Join(steps, ".")
	if len(steps) < 3 {
		b.add(diag.ErrorAt(traversal.SourceRange(), invalidSummary, "A reference has the form %s.TYPE.NAME.", steps[0]))
	} else if b.block.Parts[address] == nil {
		b.add(diag.ErrorAt(traversal.SourceRange(), "Reference to undeclared encryption "+steps[0],
			"Neither the encryption block nor %s has %s.%s", config.EncryptionVariable, address,
			diag.DidYouMean(address, slices.Collect(maps.Keys(b.block.Parts)))))
	}
	return address, b.block.Parts[address]
}

func unknownType[Kind any](declared *config.EncryptionPart, blockType string, kinds map[string]Kind) hcl.Diagnostics {
	return diag.ErrorAt(declared.Range, "Unknown "+blockType+" type", "There is no %s of the type %q. The types are %s.",
		blockType, declared.Type, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
}

// fill reads a block's body into p, and gives its arguments as they are with trial keys.
func (b *builder) fill(p *part, address string, declared *config.EncryptionPart, body hcl.Body, schema keys.Schema) (backend.Values, bool) {
	*p = part{EncryptionPart: declared, Surroundings: b.surroundings, address: address, schema: schema, arguments: map[string]argument{}}
	content, diags := body.Content(bodySchema(schema))
	ok := b.add(diags)
	for _, name := range slices.Sorted(maps.Keys(content.Attributes)) {
		ok = b.addArgument(p, name, content.Attributes[name].Expr) && ok
	}
	for _, block := range content.Blocks {
		ok = b.addBlock(p, block) && ok
	}
	if !ok {
		return backend.Values{}, false
	}
	values, diags := p.evaluate(slices.Repeat([][]byte{make([]byte, trialKeyLength)}, len(p.uses)))
	return values, b.add(diags)
}

func bodySchema(schema keys.Schema) *hcl.BodySchema {
	s := &hcl.BodySchema{}
	for _, name := range slices.Sorted(maps.Keys(schema.Arguments.AttributeTypes())) {
		if slices.Contains(schema.Blocks, name) {
			s.Blocks = append(s.Blocks, hcl.BlockHeaderSchema{Type: name})
		} else {
			s.Attributes = append(s.Attributes, hcl.AttributeSchema{Name: name, Required: slices.Contains(schema.Required, name)})
		}
	}
	return s
}

func (b *builder) addArgument(p *part, name string, expr hcl.Expression) bool {
	// In JSON, a key provider may be named without "${" and "}".
	if traversal, diags := hcl.AbsTraversalForExpr(expr); !diags.HasErrors() && p.schema.Arguments.AttributeType(name).Equals(keys.Type()) {
		expr = &hclsyntax.ScopeTraversalExpr{Traversal: traversal, SrcRange: expr.Range()}
	}
	for _, traversal := range expr.Variables() {
		if traversal.RootName() != keyProviderRoot {
			continue
		}
		provider := b.providerAt(traversal)
		if provider == nil {
			return false
		}
		p.uses = append(p.uses, provider)
	}
	scope, diags := b.block.Early.Scope(expr)
	p.arguments[name] = argument{expr, scope}
	return b.add(diags)
}

// addBlock takes a nested block as an argument that is an object.
func (b *builder) addBlock(p *part, block *hcl.Block) bool {
	if _, repeated := p.arguments[block.Type]; repeated {
		return b.add(diag.ErrorAt(block.DefRange, "Duplicate "+block.Type+" block", "Only one is allowed here."))
	}
	content, diags := block.Body.Content(bodySchema(keys.Schema{Arguments: p.schema.Arguments.AttributeType(block.Type)}))
	ok := b.add(diags)
	values := map[string]cty.Value{}
	for name, attr := range content.Attributes {
		value, known := b.constant(attr.Expr)
		values[name], ok = value, ok && known
	}
	p.arguments[block.Type] = argument{hcl.StaticExpr(cty.ObjectVal(values), block.DefRange), &hcl.EvalContext{}}
	return ok
}

// constant evaluates an expression that refers to no key provider.
func (b *builder) constant(expr hcl.Expression) (cty.Value, bool) {
	scope, diags := b.block.Early.Scope(expr)
	if !b.add(diags) {
		return cty.DynamicVal, false
	}
	value, diags := expr.Value(scope)
	value, _ = value.UnmarkDeep()
	return value, b.add(diags)
}

func (b *builder) check(p *part, err error) bool {
	return err == nil || b.add(diag.ErrorAt(p.Range, invalidSummary, "In %s, %s.", p.address, err))
}
