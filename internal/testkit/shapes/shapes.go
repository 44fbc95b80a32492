// Package shapes has configurations on which a careless engine takes quadratic time. They need no provider but the built-in one.
package shapes

import (
	"fmt"
	"strings"
)

// StateFile is the name under which a shape has the state that it starts from, if it has one.
const StateFile = "terraform.tfstate"

// Shape is a configuration that can be written at any size.
type Shape struct {
	Name string
	// Files gives the files for n instances, and the number of objects in the state after an apply.
	Files func(n int) (files map[string]string, objects int)
}

// All gives every shape.
func All() []Shape {
	return []Shape{
		{"lookup", following(`for_each = local.keys
  input    = try(lookup(local.ids, each.key, null), "")`)},
		{"element", counted(`input = element(terraform_data.a[*].id, count.index)`)},
		{"contains", following(`for_each = terraform_data.a
  input    = [contains(keys(local.ids), each.key), index(local.names, each.key), length(local.ids), merge(local.ids, {})[each.key]]`)},
		{"choice", counted(`input = (count.index % 2 == 0 ? terraform_data.a[*].id : local.names)[count.index]`)},
		{"conditions", following(`for_each = local.keys
  lifecycle {
    precondition {
      condition     = contains(local.names, each.key) && length(local.ids) > 0
      error_message = "It is none of the ${length(local.names)} names."
    }
  }`)},
		{"triggers", counted(`lifecycle { replace_triggered_by = [terraform_data.a, terraform_data.a[count.index].id] }`)},
		{"for", loops},
		{"sensitive", sensitive},
		{"depends-on", dependsOn},
		{"module-inputs", moduleInputs},
		{"moved", moved},
		{"moved-modules", movedModules},
		{"removed", removed},
		{"imports", imports},
		{"locals", locals},
		{"outputs", outputs},
	}
}

// repeat gives n copies of the text, with each one's number in place of NUMBER and the following one in place of NEXT.
func repeat(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "NUMBER", fmt.Sprint(i)), "NEXT", fmt.Sprint(i+1)))
	}
	return all.String()
}

// root gives a configuration in which local.names and local.keys have n strings.
func root(n int, text string) map[string]string {
	names := "locals {\n  names = [" + repeat(n, `"kNUMBER", `) + "]\n  keys  = toset(local.names)\n}\n"
	return map[string]string{"main.tf": names + text}
}

const keyed = `
resource "terraform_data" "a" { for_each = local.keys }
locals { ids = { for key, a in terraform_data.a : key => a.id } }
`

// following is a block with for_each, and a second that reads the first.
func following(body string) func(int) (map[string]string, int) {
	return func(n int) (map[string]string, int) {
		return root(n, keyed+"resource \"terraform_data\" \"b\" {\n  "+body+"\n}\n"), 2 * n
	}
}

// counted is a block with count, and a second that reads the first.
func counted(body string) func(int) (map[string]string, int) {
	return func(n int) (map[string]string, int) {
		return root(n, `
resource "terraform_data" "a" { count = length(local.names) }
resource "terraform_data" "b" {
  count = length(local.names)
  `+body+"\n}\n"), 2 * n
	}
}

func loops(n int) (map[string]string, int) {
	return root(n, keyed+`
output "ids" { value = { for name in distinct(local.names) : name => lookup(local.ids, name, "") if contains(local.keys, name) } }
output "matched" { value = matchkeys(values(local.ids), keys(local.ids), local.names) }
`), n
}

func sensitive(n int) (map[string]string, int) {
	return root(n, `
locals { secrets = { for name in local.names : name => sensitive("secret of ${name}") } }
resource "terraform_data" "all" { input = local.secrets }
resource "terraform_data" "a" {
  for_each = local.keys
  input    = lookup(local.secrets, each.key)
}
output "secrets" {
  value     = local.secrets
  sensitive = true
}
`), n + 1
}

const unit = `
variable "name" {}
resource "terraform_data" "r" { input = var.name }
output "id" { value = terraform_data.r.id }
`

func dependsOn(n int) (map[string]string, int) {
	files := root(n, `
module "a" {
  source   = "./unit"
  for_each = local.keys
  name     = each.key
}
module "b" {
  source     = "./unit"
  for_each   = local.keys
  name       = module.a[each.key].id
  depends_on = [module.a]
}
`)
	files["unit/main.tf"] = unit
	return files, 2 * n
}

// moduleInputs gives every instance of a module one large map.
func moduleInputs(n int) (map[string]string, int) {
	files := root(n, keyed+`
module "b" {
  source   = "./unit"
  for_each = local.keys
  name     = each.key
  ids      = local.ids
}
`)
	files["unit/main.tf"] = `
variable "name" {}
variable "ids" {
  type = map(string)
  validation {
    condition     = alltrue([for id in var.ids : id != ""])
    error_message = "An ID is empty."
  }
}
locals { names = keys(var.ids) }
resource "terraform_data" "r" {
  count = length(var.ids) > 0 ? 1 : 0
  input = [lookup(var.ids, var.name, null), index(local.names, var.name)]
}
`
	return files, 2 * n
}

const storedObject = `"schema_version": 0, "attributes": {"id": "idNUMBER", "input": null, "output": null, "triggers_replace": null}`

func storedResource(fields, instances string) string {
	return `{"mode": "managed", "type": "terraform_data", "provider": "provider[\"terraform.io/builtin/terraform\"]", ` +
		fields + `, "instances": [` + strings.TrimSuffix(instances, ",") + "]},"
}

func state(resources string) string {
	return `{"version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": "shapes", "outputs": {}, "resources": [` +
		strings.TrimSuffix(resources, ",") + "]}"
}

func moved(n int) (map[string]string, int) {
	files := root(n, keyed+repeat(n, "moved {\n  from = terraform_data.a[NUMBER]\n  to   = terraform_data.a[\"kNUMBER\"]\n}\n"))
	files[StateFile] = state(storedResource(`"name": "a"`, repeat(n, `{"index_key": NUMBER, `+storedObject+"},")))
	return files, n
}

func movedModules(n int) (map[string]string, int) {
	files := root(n, "module \"a\" {\n  source   = \"./unit\"\n  for_each = local.keys\n  name     = null\n}\n"+
		repeat(n, "moved {\n  from = module.oldNUMBER\n  to   = module.a[\"kNUMBER\"]\n}\n"))
	files["unit/main.tf"] = unit
	files[StateFile] = state(repeat(n, storedResource(`"module": "module.oldNUMBER", "name": "r"`, "{"+storedObject+"}")))
	return files, n
}

func removed(n int) (map[string]string, int) {
	files := root(n, keyed+repeat(n, "removed {\n  from = terraform_data.oldNUMBER\n  lifecycle { destroy = false }\n}\n"))
	files[StateFile] = state(repeat(n, storedResource(`"name": "oldNUMBER"`, "{"+storedObject+"}")))
	return files, n
}

func imports(n int) (map[string]string, int) {
	return root(n, keyed+repeat(n, "import {\n  to = terraform_data.a[\"kNUMBER\"]\n  id = \"idNUMBER\"\n}\n")), n
}

// locals is one long chain of them, each of which also feeds a block.
func locals(n int) (map[string]string, int) {
	return root(n, "locals { l0 = 0 }\n"+
		repeat(n, "locals { lNEXT = local.lNUMBER + 1 }\nresource \"terraform_data\" \"rNUMBER\" { input = local.lNEXT }\n")), n
}

func outputs(n int) (map[string]string, int) {
	return root(n, keyed+repeat(n, "output \"oNUMBER\" { value = terraform_data.a[\"kNUMBER\"].id }\n")), n
}
