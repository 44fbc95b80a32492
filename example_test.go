package tfhost_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	files := fstest.MapFS{"main.tf": {Data: []byte(`
		variable "name" {}
		resource "terraform_data" "greeting" { input = "Hello, ${var.name}" }
		output "greeting" { value = terraform_data.greeting.output }
	`)}}

	workspace, err := tfhost.Open(dir, tfhost.Options{FS: files})
	if err != nil {
		log.Fatal(err)
	}
	defer workspace.Close()

	ctx := context.Background()
	inputs := tfhost.Inputs{Variables: []tfhost.Variable{tfhost.Var("name", cty.StringVal("world"))}}
	plan, diags := workspace.Plan(ctx, tfhost.PlanOptions{Inputs: inputs})
	if diags.HasErrors() {
		log.Fatal(diags)
	}
	for _, change := range plan.Changes() {
		fmt.Println(change.Addr, change.Actions)
	}
	result, diags := workspace.Apply(ctx, plan, tfhost.ApplyOptions{})
	if diags.HasErrors() {
		log.Fatal(diags)
	}
	fmt.Println(result.Outputs["greeting"].Value.AsString())
	// Output:
	// terraform_data.greeting [create]
	// Hello, world
}
