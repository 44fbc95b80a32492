package configup

import (
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
)

// Reference translates a name in an interpolation.
func (a *argument) Reference(name string) interp.Value {
	m, parts := a.file.module, strings.Split(name, ".")
	switch kind, rest := parts[0], strings.Join(parts[1:], "."); {
	case kind == "var":
		return interp.Code("var."+variableName(rest), a.pass.variableType(m, rest))
	case kind == "local":
		return interp.Code("local."+changes.ValidName(rest), a.pass.localType(m, rest))
	case kind == "module" && len(parts) > 2:
		output, t := strings.Join(parts[2:], "."), interp.Opaque()
		if child := m.children[parts[1]]; child != nil {
			t = a.pass.outputType(child, output)
		}
		return interp.Code("module."+changes.ValidName(parts[1])+"."+changes.ValidName(output), t)
	case name == "count.index" && !m.hasCount(a.ownName()):
		return interp.Integer("0")
	case name == "count.index":
		return interp.Integer(name)
	case kind == "path":
		return a.path(name)
	case kind == "terraform":
		return interp.Code("terraform.workspace", interp.Type{Forms: interp.Text})
	case kind == "self" && a.ownName() != "" && len(parts) > 1:
		return a.attribute("self", a.block, parts[1:])
	case kind == "data" && len(parts) > 3:
		return a.resource(parts[:3], parts[3:])
	case len(parts) > 2:
		return a.resource(parts[:2], parts[2:])
	}
	return interp.Code(name, interp.Opaque())
}

// ownName is the name of the resource around the argument, or nothing.
func (a *argument) ownName() string { return resourceName(a.block) }

func resourceName(b block) string {
	switch b.Item.Name() {
	case "resource":
		return b.Labels[0].Text + "." + b.name()
	case "data":
		return "data." + b.Labels[0].Text + "." + b.name()
	}
	return ""
}

func (m *module) hasCount(resource string) bool {
	return slices.ContainsFunc(m.index[resource], func(b block) bool { return b.Body.Item("count") != nil })
}

// fromTop begins a known path that starts at the tree's directory. Any other starts at a root's. No file of 0.11 held a NUL.
const fromTop = "\x00"

// fileName gives the name, from the tree's directory, of a path that the argument's module reads.
func (m *module) fileName(known string) string {
	if name, ok := strings.CutPrefix(known, fromTop); ok || path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(m.nearestRoot().dir, known)
}

// path deals with path.module and path.root, which were absolute. That matters where an object keeps the value.
func (a *argument) path(name string) interp.Value {
	m := a.file.module
	if name != "path.module" {
		m = m.nearestRoot()
	}
	v := interp.Code(name, interp.Type{Forms: interp.Text, Constant: &interp.Constant{Text: fromTop + m.dir}})
	within := func(prefix string) bool {
		return slices.ContainsFunc(a.Within(), func(function string) bool { return strings.HasPrefix(function, prefix) })
	}
	switch {
	case name == "path.cwd" || within("file") || a.inProvisioner:
	case m.isRoot && (m.absolutePaths || within("basename") || within("dirname")):
		v.Code = "abspath(" + name + ")"
	case a.block.Item.Name() == "resource" || within("basename") || within("dirname"):
		a.Note("%s was an absolute path in 0.11 and is now relative, so this value changes.", name)
	}
	return v
}

func (a *argument) resource(address, rest []string) interp.Value {
	name := strings.Join(address, ".")
	code, blocks := dependency(name), a.file.module.index[name]
	if blocks == nil {
		return interp.Code(code+readPath(rest, cty.DynamicPseudoType).after(""), interp.Opaque())
	}
	counted := a.file.module.hasCount(name)
	switch {
	case len(rest) == 1 && rest[0] == "count" && counted:
		return interp.Integer("length(" + code + ")")
	case len(rest) == 1 && rest[0] == "count":
		return interp.Integer("1")
	case rest[0] == "*":
		return a.splat(code, counted, blocks[0], rest[1:])
	}
	index := "0"
	if isIndex(rest[0]) && len(rest) > 1 {
		index, rest = rest[0], rest[1:]
	} else if name == a.ownName() && a.inProvisioner {
		return a.attribute("self", blocks[0], rest)
	}
	if counted {
		code += "[" + index + "]"
	}
	return a.attribute(code, blocks[0], rest)
}

func (a *argument) attribute(instance string, resource block, parts []string) interp.Value {
	path := a.attributePath(resource, parts)
	v := interp.Code(path.after(instance), typeOf(path.ty))
	if path.ty.IsSetType() {
		v.Quirks |= interp.Unordered
	}
	return v
}

func (a *argument) splat(code string, counted bool, resource block, parts []string) interp.Value {
	path := a.attributePath(resource, parts)
	if suffix := path.after(""); strings.HasPrefix(suffix, ".") {
		return interp.Splat(code, counted, suffix, typeOf(path.ty))
	}
	return interp.Code("[for instance in "+code+"[*] : "+path.after("instance")+"]", interp.ListOf(typeOf(path.ty)))
}

func (a *argument) attributePath(resource block, parts []string) attributePath {
	schema := a.pass.blockSchema(resource)
	if len(parts) == 0 {
		return attributePath{ty: cty.DynamicPseudoType}
	}
	if resource.Labels[0].Text == remoteState && schema.Attributes[parts[0]] == nil {
		return readPath(slices.Concat([]string{"outputs"}, parts), cty.DynamicPseudoType)
	}
	// The second stage deals with an attribute that is gone.
	ty := cty.DynamicPseudoType
	if rule, ok := a.pass.ruleFor(resource, parts[0]); ok && schema.Attributes[rule.To] != nil {
		ty = schema.Attributes[rule.To].Type
	} else if attribute := schema.Attributes[parts[0]]; attribute != nil {
		ty = attribute.Type
	} else if schema.Blocks[parts[0]] != nil {
		ty = a.pass.schemaOf(resource).Type.AttributeType(parts[0])
	}
	path := readPath(parts, cty.Object(map[string]cty.Type{parts[0]: ty}))
	if slices.Contains(path.steps, intoSet) {
		a.Note("`%s` picks from a set, whose keys were hashes in 0.11 and which is now sorted.", strings.Join(parts, "."))
	}
	if path.ty.IsSetType() {
		path.steps = append(path.steps, intoSet)
	}
	return path
}
