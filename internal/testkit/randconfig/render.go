package randconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/addrs"
)

// Files gives the configuration as text. A test_object's name is its block's, a space, and more.
// A terraform_data fails to be created or deleted while its block's name is in $FAILING.
func (c *Config) Files() map[string]string {
	texts := map[*Module]*strings.Builder{}
	arguments := map[*Module]*strings.Builder{}
	for _, module := range c.Modules {
		texts[module], arguments[module] = &strings.Builder{}, &strings.Builder{}
		texts[module].WriteString("variable \"instance\" { default = \"\" }\n")
	}
	for _, block := range c.Live() {
		c.writeBlock(texts[block.Module], arguments[block.Module], block)
	}
	files := map[string]string{}
	for _, module := range c.Modules[1:] {
		files[module.Name+"/main.tf"] = texts[module].String()
		if !module.Removed {
			fmt.Fprintf(texts[c.Modules[0]], "module %q {\n  source = \"./%[1]s\"\n%s  instance = \"%[1]s%[3]s\"\n%s%s}\n",
				module.Name, module.argument(), module.key(), arguments[module], c.moduleDependsOn(module))
		}
	}
	files["main.tf"] = texts[c.Modules[0]].String()
	return files
}

func (c *Config) moduleDependsOn(module *Module) string {
	after := slices.Index(c.Blocks, module.After)
	if after < 0 || module.After.Module.Name != "" || slices.ContainsFunc(c.Blocks[:after], func(b *Block) bool {
		return b.Module == module
	}) {
		return ""
	}
	return fmt.Sprintf("  depends_on = [%s.%s]\n", c.Type, module.After.Name)
}

func (r Repetition) argument() string {
	switch r.Kind {
	case addrs.KindInt:
		return fmt.Sprintf("  count = %d\n", len(r.Keys))
	case addrs.KindString:
		keys := make([]string, len(r.Keys))
		for i, key := range r.Keys {
			keys[i] = strings.Trim(key.String(), "[]")
		}
		return fmt.Sprintf("  for_each = toset([%s])\n", strings.Join(keys, ", "))
	default:
		return ""
	}
}

// key is the same for x and x[0], so that adding count changes nothing.
func (r Repetition) key() string {
	return [...]string{addrs.KindNone: "0", addrs.KindInt: "${count.index}", addrs.KindString: "${each.key}"}[r.Kind]
}

// ids is a list of the block's IDs, within its own module.
func (c *Config) ids(block *Block, firstOnly bool) string {
	name := c.Type + "." + block.Name
	switch {
	case block.Kind == addrs.KindNone || firstOnly && len(block.Keys) > 0:
		return fmt.Sprintf("[%s%s.id]", name, block.Keys[0])
	case block.Kind == addrs.KindInt:
		return name + "[*].id"
	default:
		return "values(" + name + ")[*].id"
	}
}

// reference gives the expression for a use, and writes the local value or variable that it goes through.
func (c *Config) reference(text, arguments *strings.Builder, user *Block, use Use) string {
	ids := c.ids(use.On, use.Style == FirstInstance)
	between := use.On.Name + "_for_" + user.Name
	if from := use.On.Module; from != user.Module && from.Name != "" {
		ids = fmt.Sprintf("module.%s%s.%s", from.Name, from.Keys[0], use.On.Name)
	}
	switch {
	case use.On.Module != user.Module && user.Module.Name != "":
		fmt.Fprintf(arguments, "  %s = %s\n", between, ids)
		fmt.Fprintf(text, "variable %q {}\n", between)
		return "var." + between
	case use.Style == ThroughLocal:
		fmt.Fprintf(text, "locals { %s = %s }\n", between, ids)
		return "local." + between
	default:
		return ids
	}
}

func (c *Config) writeBlock(text, arguments *strings.Builder, block *Block) {
	value, force := []string{fmt.Sprintf(`["%d"]`, block.Value)}, []string{fmt.Sprintf(`["%d"]`, block.Force)}
	var dependsOn []string
	for _, use := range c.UsesOf(block) {
		switch {
		case use.Style == DependsOn && use.On.Module == block.Module:
			dependsOn = append(dependsOn, c.Type+"."+use.On.Name)
		case use.Replaces:
			force = append(force, c.reference(text, arguments, block, use))
		default:
			value = append(value, c.reference(text, arguments, block, use))
		}
	}
	joined := func(lists []string) string { return `join(",", concat(` + strings.Join(lists, ", ") + `))` }
	fmt.Fprintf(text, "resource %q %q {\n%s", c.Type, block.Name, block.argument())
	if c.Type == "test_object" {
		fmt.Fprintf(text, "  name = \"%s ${var.instance} %s\"\n  value = %s\n  force = %s\n",
			block.Name, block.key(), joined(value), joined(force))
	} else {
		fmt.Fprintf(text, "  input = %s\n  triggers_replace = %s\n", joined(value), joined(force))
		for _, when := range []string{"create", "destroy"} {
			fmt.Fprintf(text,
				"  provisioner \"local-exec\" {\n    when = %s\n    command = \"test \\\"$FAILING\\\" != %s\"\n  }\n", when, block.Name)
		}
	}
	fmt.Fprintf(text, "  depends_on = [%s]\n  lifecycle { create_before_destroy = %t }\n}\n",
		strings.Join(dependsOn, ", "), block.CreateBeforeDestroy)
	fmt.Fprintf(text, "output %q { value = %s }\n", block.Name, c.ids(block, false))
}
