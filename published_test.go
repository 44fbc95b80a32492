package tfhost_test

import (
	"strings"
	"testing"

	"github.com/tfhost/tfhost"
)

func (w *world) page(options tfhost.PlanOptions) string {
	w.t.Helper()
	var page strings.Builder
	if err := w.plan(options).WriteHTML(&page); err != nil {
		w.t.Fatal(err)
	}
	return page.String()
}

func TestThePageHidesCopiesOfSecrets(t *testing.T) {
	w := initialized(t)
	main := func(password string) string {
		return `
			variable "password" {
			  default   = "` + password + `"
			  sensitive = true
			}
			resource "terraform_data" "plain" { input = var.password }
			resource "terraform_data" "encoded" { input = jsonencode({ p = var.password }) }
			resource "terraform_data" "made" { input = sensitive("made-hunter2") }
			resource "terraform_data" "copies" {
			  input = [terraform_data.plain.output, terraform_data.encoded.output, terraform_data.made.output]
			}
			output "copy" { value = terraform_data.copies.output }`
	}
	w.converge(main("old&hunter2"))
	pages := w.page(tfhost.PlanOptions{Destroy: true})
	w.write("main.tf", main("new&hunter2"))
	pages += w.page(tfhost.PlanOptions{})
	if at := strings.Index(pages, "hunter2"); at >= 0 {
		t.Errorf("the page has %s", pages[at-80:at+20])
	}
}

func TestThePageShowsEachEditOfYAML(t *testing.T) {
	w := initialized(t)
	main := func(text string) string { return `resource "terraform_data" "config" { input = "` + text + `" }` }
	w.converge(main(`size: 1\nlast: 1.1\nmode: no\n`))
	for edited, byStructure := range map[string]bool{
		`size: 2\nlast: 1.1\nmode: no\n`: true, `size: 2\nlast: 1.10\nmode: no\n`: false,
		`size: 2\nlast: 1.1\nmode: off\n`: false, `#cloud-config\nsize: 2\nlast: 1.1\nmode: no\n`: false,
	} {
		w.write("main.tf", main(edited))
		if got := strings.Contains(w.page(tfhost.PlanOptions{}), "yamlencode("); got != byStructure {
			t.Errorf("%s is compared by structure: %t", edited, got)
		}
	}
}

func TestANewModuleInstanceIsWhyItsResourcesAreCreated(t *testing.T) {
	w := initialized(t)
	main := func(count string) string { return "module \"m\" {\nsource = \"./m\"\ncount = " + count + "\n}" }
	w.write("m/main.tf", `resource "terraform_data" "x" { count = 1 }`)
	w.write("main.tf", main("1"))
	w.init()
	w.converge(main("1"))
	w.write("m/main.tf", `resource "terraform_data" "x" { count = 2 }`)
	w.write("main.tf", main("2"))
	for address, want := range map[string]string{"module.m[0]": "the count of terraform_data.x", "module.m[1]": "the count of module.m"} {
		var chain strings.Builder
		err := w.plan(tfhost.PlanOptions{}).WriteWhy(&chain, address, tfhost.TextOptions{})
		if err != nil || !strings.Contains(chain.String(), want) {
			t.Errorf("%s: %v\n%s", address, err, &chain)
		}
	}
}
