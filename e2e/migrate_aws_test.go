package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestMigrateAnAWSEstateOf2018 has the real Terraform 0.11 and release 1.60 of the provider make the objects and the state.
func TestMigrateAnAWSEstateOf2018(t *testing.T) {
	testenv.Full(t)
	testenv.Provider(t, "aws")
	t.Parallel()
	dir, moto := t.TempDir(), servers.ForTest(t, servers.StartMoto, "moto")
	if err := os.CopyFS(dir, os.DirFS("testdata/aws/2018")); err != nil {
		t.Fatal(err)
	}
	env := testenv.Env(t).With(moto.Env...).With("TF_VAR_endpoint=" + lenientProxy(t, moto.Address))
	testenv.Run(t, dir, env, filepath.Join(testenv.Package(t, "moto"), "bin", "python"), "-c",
		`import boto3; boto3.client("ec2", region_name="us-east-1").register_image(Name="base", RootDeviceName="/dev/sda1")`)
	old := testenv.Program(t, "terraform-0.11")
	testenv.Run(t, dir, env, old, "init", "-plugin-dir="+testenv.Plugins(t, "0.11"))
	testenv.Run(t, dir, env, old, "apply", "-no-color", "-auto-approve", "-parallelism=30")

	var kinds []string
	state := filesOutsideDataDir(t, dir)["terraform.tfstate"]
	for _, match := range regexp.MustCompile(`(?m)^ *"(aws_\w+)\.[\w.]+": \{`).FindAllStringSubmatch(state, -1) {
		kinds = append(kinds, match[1])
	}
	slices.Sort(kinds)
	if kinds = slices.Compact(kinds); len(kinds) < 30 {
		t.Fatalf("the estate has only %d kinds of resources", len(kinds))
	}

	mirror := "-plugin-dir=" + testenv.Mirror(t)
	report := testenv.Run(t, dir, env, testenv.Tfhost(t), "migrate", "-no-color", mirror)
	t.Logf("%d kinds\n%s", len(kinds), report)
	if strings.Contains(report, "Left for you") || strings.Contains(filesOutsideDataDir(t, dir)[".terraform.lock.hcl"], "template") {
		t.Error("something is left for a person, or the template provider is still needed")
	}
	if strings.Contains(report, "\n  replace ") {
		t.Error("a plan without a refresh would replace an object")
	}
	testenv.Run(t, dir, env, testenv.Tfhost(t), "plan", "-no-color", "-detailed-exitcode")
	testenv.Run(t, dir, env, testenv.Program(t, "terraform"), "init", mirror)
	testenv.Run(t, dir, env, testenv.Program(t, "terraform"), "plan", "-no-color", "-detailed-exitcode")
}

// lenientProxy drops the empty entries that the old provider puts before an autoscaling group's subnets, which moto refuses.
func lenientProxy(t *testing.T, address string) string {
	empty := regexp.MustCompile(`(VPCZoneIdentifier=)(%2C)+`)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && len(body) > 0 {
			text := empty.ReplaceAllString(string(body), "$1")
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}
