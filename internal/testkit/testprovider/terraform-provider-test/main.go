// Command terraform-provider-test is package testprovider as a plugin.
// It speaks protocol 5 if its file is named as version 5.x, and otherwise 6.
// Under the name of one of testprovider.StandIns, it is that stand-in.
package main

import (
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

func main() {
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	for name := range testprovider.StandIns() {
		if strings.HasPrefix(filepath.Base(os.Args[0]), "terraform-provider-"+name+"_") {
			return tf6server.Serve("hashicorp/"+name, func() tfprotov6.ProviderServer { return testprovider.NewStandIn(name) })
		}
	}
	options, err := testprovider.FromEnv(os.Environ())
	if err != nil {
		return err
	}
	if err := options.Started(); err != nil {
		return err
	}
	name := testprovider.Address().String()
	if strings.Contains(filepath.Base(os.Args[0]), "_v5.") {
		return tf5server.Serve(name, func() tfprotov5.ProviderServer { return testprovider.New5(options) })
	}
	return tf6server.Serve(name, func() tfprotov6.ProviderServer { return testprovider.New6(options) })
}
