package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
	"github.com/tfhost/tfhost/internal/testkit/untidy"
)

var (
	untidyFrom  = flag.Uint64("untidy.from", 0, "the first seed of TestUntidyScenarios")
	untidyCount = flag.Uint64("untidy.count", 0, "how many seeds it runs")
)

// TestUntidyScenarios runs random configurations in the style of published modules in lockstep with Terraform.
func TestUntidyScenarios(t *testing.T) {
	t.Parallel()
	count := *untidyCount
	if count == 0 {
		count = map[bool]uint64{false: 10, true: 300}[testenv.IsFull()]
	}
	terraform := testenv.Program(t, "terraform")
	reattach := serveTestProvider(t, testprovider.Options{Shared: true})
	for seed := *untidyFrom; seed < *untidyFrom+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text, dir := untidy.Scenario(seed), t.ArtifactDir()
			scenario, err := lockstep.Parse([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, "scenario.txtar"), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
			err = scenario.Run(t.Context(), lockstep.Options{
				Terraform: terraform, Tool: testenv.Tfhost(t), Mirrors: []string{t.TempDir()},
				Env: testenv.Env(t).With(reattach, "GOGC=400"), Dir: dir, SkipStateRead: true, ExcuseListed: true,
			})
			if errors.Is(err, lockstep.ErrKnownFault) {
				t.Log("compared up to", err)
			} else if err != nil {
				t.Fatal(err)
			}
		})
	}
}

// serveTestProvider runs the test provider in this process, which spares each command several starts.
// It gives the variable of the environment that leads to it.
func serveTestProvider(t *testing.T, options testprovider.Options) string {
	t.Helper()
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	started, ended := make(chan *plugin.ReattachConfig), make(chan error, 1)
	name := testprovider.Address().String()
	go func() {
		ended <- tf6server.Serve(name, func() tfprotov6.ProviderServer { return testprovider.New6(options) },
			tf6server.WithDebug(ctx, started, nil), tf6server.WithGoPluginLogger(hclog.NewNullLogger()),
			tf6server.WithLoggingSink(t), tf6server.WithoutLogStderrOverride())
	}()
	t.Cleanup(cancel)
	select {
	case err := <-ended:
		t.Fatal(err)
		return ""
	case at := <-started:
		return fmt.Sprintf(`TF_REATTACH_PROVIDERS={%q: {"Protocol": "grpc", "ProtocolVersion": 6, "Test": true, "Pid": %d, `+
			`"Addr": {"Network": %q, "String": %q}}}`, name, at.Pid, at.Addr.Network(), at.Addr.String())
	}
}
