// Command tfhost runs Terraform configurations, with the same providers and state as Terraform.
package main

import (
	"os"

	"github.com/tfhost/tfhost/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
