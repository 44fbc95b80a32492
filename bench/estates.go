//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// estate is the files of a working directory.
type estate struct {
	objects int
	files   map[string]string
	// waiting is the least time that an operation on every object takes, if the provider only waits.
	waiting time.Duration
}

func scaled(n int, scale float64) int { return max(1, int(float64(n)*scale)) }

func configuration(objects int, text string) estate {
	return estate{objects: objects, files: map[string]string{"main.tf": text}}
}

func small(float64) estate {
	return configuration(3, `
resource "random_pet" "a" {}
resource "time_static" "b" { triggers = { a = random_pet.a.id } }
resource "null_resource" "c" { triggers = { b = time_static.b.id } }
`)
}

// aws is a small configuration on a very large provider. Planning it makes no request.
func aws(float64) estate {
	return configuration(21, `
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    ec2 = "http://127.0.0.1:9"
    sts = "http://127.0.0.1:9"
  }
}
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_subnet" "s" {
  count      = 20
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
}
`)
}

// wide is one block with many instances.
func wide(scale float64) estate {
	n := scaled(2000, scale)
	return configuration(n, fmt.Sprintf(`
resource "null_resource" "r" {
  count    = %d
  triggers = { name = "r-${count.index}", policy = join(",", [for i in range(20) : "rule-${i}"]) }
}
`, n))
}

// layers is three blocks with for_each, of which each instance reads one instance of the block below.
func layers(scale float64) estate {
	tens := scaled(70, scale)
	text := fmt.Sprintf(`
locals { keys = toset(flatten([for i in range(%d) : [for j in range(10) : "k${i}-${j}"]])) }
resource "null_resource" "l0" {
  for_each = local.keys
  triggers = { key = each.key }
}
`, tens)
	for layer := 1; layer <= 2; layer++ {
		text += fmt.Sprintf(`
resource "null_resource" "l%d" {
  for_each = local.keys
  triggers = { below = null_resource.l%d[each.key].id }
}
`, layer, layer-1)
	}
	return configuration(30*tens, text)
}

// modules is many calls of a module with many variables, in chains of ten.
func modules(scale float64) estate {
	var unit, tags, calls strings.Builder
	for i := range 40 {
		fmt.Fprintf(&unit, "variable \"v%d\" { default = \"d%[1]d\" }\n", i)
		fmt.Fprintf(&tags, "v%d = var.v%[1]d, ", i)
	}
	fmt.Fprintf(&unit, `
variable "after" { default = "" }
locals { tags = { %s } }
resource "null_resource" "r0" { triggers = merge(local.tags, { after = var.after }) }
output "id" { value = null_resource.r4.id }
`, &tags)
	for i := 1; i < 5; i++ {
		fmt.Fprintf(&unit, "resource \"null_resource\" \"r%d\" { triggers = { p = null_resource.r%d.id } }\n", i, i-1)
	}
	n := scaled(200, scale)
	for i := range n {
		after := ""
		if i%10 > 0 {
			after = fmt.Sprintf("after = module.m%d.id", i-1)
		}
		fmt.Fprintf(&calls, "module \"m%d\" {\n  source = \"./unit\"\n  %s\n}\n", i, after)
	}
	return estate{objects: 5 * n, files: map[string]string{"main.tf": calls.String(), "unit/main.tf": unit.String()}}
}

const (
	callDelay = 50 * time.Millisecond
	slots     = 10
)

// phase is how many calls wait in one walk of the graph: for an object that refers to none, and for one that does.
type phase struct{ alone, linked int }

// slow is three long chains among many single objects, of a provider that only waits.
// It ends in the least time only if the chains never wait for a slot.
func slow(phases ...phase) func(scale float64) estate {
	const chains = 3
	return func(scale float64) estate {
		length, singles := scaled(50, scale), scaled(450, scale)
		var text strings.Builder
		fmt.Fprintf(&text, "resource \"test_object\" \"alone\" {\n  count = %d\n  name  = \"alone-${count.index}\"\n}\n", singles)
		for chain := range chains {
			previous := `""`
			for link := range length {
				name := fmt.Sprintf("chain%d_%d", chain, link)
				fmt.Fprintf(&text, "resource \"test_object\" %q {\n  name  = %[1]q\n  value = %s\n}\n", name, previous)
				previous = "test_object." + name + ".id"
			}
		}
		e := configuration(singles+chains*length, text.String())
		for _, calls := range phases {
			inChain := calls.alone + (length-1)*calls.linked
			inAll := singles*calls.alone + chains*inChain
			e.waiting += callDelay * time.Duration(max(inChain, (inAll+slots-1)/slots))
		}
		return e
	}
}

// roles is real objects on a real PostgreSQL server, which the environment names.
func roles(scale float64) estate {
	n := scaled(1000, scale)
	return configuration(n, fmt.Sprintf(`
provider "postgresql" {}
resource "postgresql_role" "r" {
  count            = %d
  name             = "role_${count.index}"
  connection_limit = 5
}
`, n))
}

// A large state has modules of this many instances, each with this many triggers.
const instancesPerModule, triggersPerInstance = 100, 38

type object = map[string]any

func triggers(module, instance int, prefix string) object {
	values := object{}
	for k := range triggersPerInstance {
		values[fmt.Sprintf("%skey%d", prefix, k)] = fmt.Sprintf("value-%d-%d-%d", module, instance, k)
	}
	return values
}

func stateOnly(modules int, state object, indent string) estate {
	data, err := json.MarshalIndent(state, "", indent)
	if err != nil {
		panic(err) // It holds only strings, numbers, lists and maps.
	}
	return estate{objects: modules * instancesPerModule, files: map[string]string{stateFile: string(data)}}
}

func bigState(scale float64) estate {
	resources := make([]object, scaled(300, scale))
	for m := range resources {
		instances := make([]object, instancesPerModule)
		for i := range instances {
			instances[i] = object{"index_key": i, "schema_version": 0, "sensitive_attributes": []string{},
				"attributes": object{"id": fmt.Sprintf("%d%03d", m, i), "triggers": triggers(m, i, "")}}
		}
		resources[m] = object{"module": fmt.Sprintf("module.m%d", m), "mode": "managed", "type": "null_resource", "name": "r",
			"provider": `provider["registry.terraform.io/hashicorp/null"]`, "instances": instances}
	}
	return stateOnly(len(resources), object{
		"version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": "bench", "outputs": object{}, "resources": resources}, "  ")
}

// oldState is bigState in format 3.
func oldState(scale float64) estate {
	module := func(resources object, path ...string) object {
		return object{"path": path, "outputs": object{}, "resources": resources, "depends_on": []string{}}
	}
	all := []object{module(object{}, "root")}
	for m := range scaled(300, scale) {
		resources := object{}
		for i := range instancesPerModule {
			attributes := triggers(m, i, "triggers.")
			attributes["id"], attributes["triggers.%"] = fmt.Sprintf("%d%03d", m, i), fmt.Sprint(triggersPerInstance)
			resources[fmt.Sprintf("null_resource.r.%d", i)] = object{
				"type": "null_resource", "depends_on": []string{}, "deposed": []string{}, "provider": "provider.null",
				"primary": object{"id": attributes["id"], "attributes": attributes, "meta": object{}, "tainted": false}}
		}
		all = append(all, module(resources, "root", fmt.Sprintf("m%d", m)))
	}
	return stateOnly(len(all)-1, object{"version": 3, "terraform_version": "0.11.14", "serial": 1, "lineage": "bench", "modules": all}, "    ")
}
