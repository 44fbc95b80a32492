//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/addrs"
)

// cloudWorkload is a run on a new CI runner, with the real AWS provider and a cloud that is far away.
type cloudWorkload struct {
	name string
	// args are for every program, and ours for tfhost alone.
	args, ours []string
	// quota is the requests a second that the cloud serves, if it has a limit.
	quota int
	// drift changes the cloud beforehand.
	drift func(values map[string]string)
	// says is what a right plan says. With none, the run is an apply into an empty cloud.
	says string
}

func cloudWorkloads() []cloudWorkload {
	plan, edit := []string{"plan"}, []string{"plan", "-var=image=v2"}
	const unchanged, edited = "No changes.", "Plan: 0 to add, 1 to change, 0 to destroy."
	drift := func(values map[string]string) {
		delete(values, "/app0/monitor/1")
		values["/app0/dns/0"] = "set in the console"
	}
	return []cloudWorkload{
		{name: "cloud-replan", args: plan, says: unchanged},
		{name: "cloud-edit", args: edit, says: edited},
		{name: "cloud-drift", args: plan, drift: drift, says: "Plan: 1 to add, 1 to change, 0 to destroy."},
		{name: "cloud-limited", args: plan, quota: 80, says: unchanged},
		{name: "cloud-edit-changed", args: edit, ours: []string{"-refresh=changed"}, says: edited},
		{name: "cloud-apply", args: []string{"apply", "-auto-approve"}, ours: []string{"-parallelism=auto"}},
	}
}

// applications is one network, and on it modules of twenty objects in five tiers. Each tier refers to the one before.
func applications(scale float64) estate {
	const parameter = `resource "aws_ssm_parameter" %q {
  count          = %d
  name           = "/%s/%[1]s/${count.index}"
  type           = "String"
  insecure_value = "%[4]s"
}
`
	module := "variable \"name\" {}\nvariable \"vpc\" {}\nvariable \"image\" {}\ndata \"aws_caller_identity\" \"current\" {}\n"
	value, perModule := "${var.vpc} of ${data.aws_caller_identity.current.account_id}", 0
	for _, tier := range []struct {
		name  string
		count int
	}{{"identity", 1}, {"topic", 4}, {"worker", 6}, {"monitor", 8}, {"dns", 1}} {
		if tier.name == "dns" {
			value += " at ${var.image}"
		}
		module += fmt.Sprintf(parameter, tier.name, tier.count, "${var.name}", value)
		value, perModule = fmt.Sprintf("${aws_ssm_parameter.%s[0].arn}", tier.name), perModule+tier.count
	}
	root := "provider \"aws\" { region = \"eu-west-1\" }\nvariable \"image\" { default = \"v1\" }\n" +
		fmt.Sprintf(parameter, "vpc", 1, "shared", "10.0.0.0/8")
	n, image := scaled(40, scale), "var.image"
	for i := range n {
		root += fmt.Sprintf("module \"app%d\" {\n  source = \"./app\"\n  name = \"app%[1]d\"\n  image = %s\n"+
			"  vpc = aws_ssm_parameter.vpc[0].arn\n}\n", i, image)
		image = `"v1"`
	}
	return estate{objects: 1 + n*perModule, files: map[string]string{"main.tf": root, "app/main.tf": module}}
}

// cloudBench has the cloud, and what an apply leaves in it and in the state.
type cloudBench struct {
	*bench
	estate estate
	store  *parameterStore
	around surroundings
	state  string
	values map[string]string
}

// measureCloud prints a table of its own: every run is cold, and the peers also run with a parallelism of 100.
func (b *bench) measureCloud(ctx context.Context, workloads []cloudWorkload, out io.Writer) error {
	c := &cloudBench{bench: b, estate: applications(b.scale), store: &parameterStore{}}
	server := httptest.NewServer(c.store)
	defer server.Close()
	c.around.env = []string{"AWS_ENDPOINT_URL=" + server.URL, "AWS_ACCESS_KEY_ID=bench", "AWS_SECRET_ACCESS_KEY=bench"}
	c.store.reset(nil, 0, true)
	first, err := b.newTrial(ctx, workload{name: "cloud"}, c.estate, c.around, b.tfhost)
	if err == nil {
		c.state, err = first.apply(ctx)
	}
	if err != nil {
		return err
	}
	c.values, _ = c.store.contents()

	titles := []string{"workload", "objects", "tfhost's flags", "tfhost", "requests refused"}
	if !b.alone {
		titles = append(titles, "Terraform", "OpenTofu", "times faster", "Terraform at 100", "OpenTofu at 100", "times faster")
	}
	printTitles(out, titles)
	for _, w := range workloads {
		cells, err := c.row(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		printCells(out, cells)
	}
	return nil
}

func (c *cloudBench) row(ctx context.Context, w cloudWorkload) ([]string, error) {
	ours, err := c.time(ctx, w, c.tfhost, w.ours)
	if err != nil {
		return nil, err
	}
	_, refused := c.store.contents()
	cells := []string{w.name, fmt.Sprint(c.estate.objects), strings.Join(w.ours, " "), seconds(ours.Wall), fmt.Sprintf("%.0f%%", 100*refused)}
	if c.alone {
		return cells, nil
	}
	for _, flags := range [][]string{nil, {"-parallelism=100"}} {
		var walls []float64
		for _, peer := range []string{"terraform", "tofu"} {
			theirs, err := c.time(ctx, w, filepath.Join(c.peers, "bin", peer), flags)
			if err != nil {
				return nil, err
			}
			cells, walls = append(cells, seconds(theirs.Wall)), append(walls, theirs.Wall.Seconds())
		}
		cells = append(cells, fmt.Sprintf("%.1f", slices.Min(walls)/ours.Wall.Seconds()))
	}
	return cells, nil
}

func (c *cloudBench) time(ctx context.Context, w cloudWorkload, program string, flags []string) (u usage, err error) {
	runs := make([]usage, c.runs)
	for i := range runs {
		runs[i], err = c.runOnce(ctx, w, program, flags)
		if err != nil {
			return u, err
		}
	}
	return median(runs), nil
}

// runOnce has a new home and a new checkout, as a runner does. Its init is not timed.
func (c *cloudBench) runOnce(ctx context.Context, w cloudWorkload, program string, flags []string) (usage, error) {
	t, err := c.newTrial(ctx, workload{name: w.name}, c.estate, c.around, program)
	if err != nil {
		return usage{}, err
	}
	defer os.RemoveAll(filepath.Dir(t.dir))
	var values map[string]string
	if w.says != "" {
		t.state, values = c.state, maps.Clone(c.values)
	}
	if filepath.Base(program) == "tofu" {
		t.state = strings.ReplaceAll(t.state, addrs.TerraformRegistry, addrs.OpenTofuRegistry)
	}
	if w.drift != nil {
		w.drift(values)
	}
	c.store.reset(values, w.quota, false)
	if err := t.reset(false); err != nil {
		return usage{}, err
	}
	u, output, err := timed(ctx, t.dir, t.env, program, slices.Concat(w.args, []string{"-no-color"}, flags)...)
	if err != nil {
		return u, err
	}
	if left, _ := c.store.contents(); !strings.Contains(output, w.says) || w.says == "" && !maps.Equal(left, c.values) {
		return u, fmt.Errorf("%s did not get its objects right:\n%s", program, output[max(0, len(output)-500):])
	}
	return u, nil
}
