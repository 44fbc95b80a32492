package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestAWSEstates takes estates in the style of the published modules through their whole life with the real AWS
// provider. Terraform and tfhost both make every plan, and take turns to apply.
func TestAWSEstates(t *testing.T) {
	testenv.Full(t)
	testenv.Provider(t, "aws")
	t.Parallel()
	for _, name := range []string{"network", "buckets", "service", "query"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(filepath.Join("testdata", "aws", name+".txtar"))
			if err != nil {
				t.Fatal(err)
			}
			scenario, err := lockstep.Parse(data)
			if err != nil {
				t.Fatal(err)
			}
			moto := servers.ForTest(t, servers.StartMoto, "moto")
			// The scenarios change objects behind both programs' backs with moto's own Python and boto3.
			path := filepath.Join(testenv.Package(t, "moto"), "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
			err = scenario.Run(t.Context(), lockstep.Options{
				Terraform: testenv.Program(t, "terraform"),
				Mirrors:   []string{testenv.Mirror(t)},
				Tool:      testenv.Tfhost(t),
				Env:       testenv.Env(t).With(moto.Env...).With("PATH=" + path),
				Dir:       t.ArtifactDir(),
			})
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}
