package lockfile

import (
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

const sample = `# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "example.com/acme/bare" {
  version = "0.1.0-rc1"
}

provider "registry.terraform.io/hashicorp/null" {
  version     = "3.3.0"
  constraints = "~> 3.0"
  hashes = [
    "future:$${kept}",
    "h1:i6oZOXatQdMCqCJMYVQ/OZSPiiJ7vCYB9PF/BIEeXK8=",
  ]
}
`

func TestAFileIsWrittenAsItWasRead(t *testing.T) {
	for _, text := range []string{sample, strings.ReplaceAll(sample, "\n", "\r\n")} {
		locks, diags := Decode([]byte(text))
		if got := string(locks.Encode(addrs.TerraformRegistry)); diags.HasErrors() || got != sample {
			t.Errorf("got %v:\n%s", diags, got)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		sample + sample:           "locked twice",
		sample + "<<<<<<< HEAD\n": "merge conflict",
		sample[:200]:              Name,
		`provider "hashicorp/null" { version = "1.0.0" }`:                   "full address",
		`provider "example.com/a/b" { version = "../1" }`:                   "not a version",
		`provider "example.com/a/b" {}`:                                     `"version" is required`,
		strings.Replace(sample, "h1:", "", 1):                               "lacks a scheme",
		strings.Replace(sample, `"future:$${kept}"`, "null", 1):             "null",
		strings.Replace(sample, `constraints = "~>`, `constraints = "^`, 1): "not a version",
	} {
		if _, diags := Decode([]byte(text)); !diags.HasErrors() || !strings.Contains(diags.Error(), want) {
			t.Errorf("got %v, want an error with %q, for:\n%s", diags, want, text)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		locks, diags := Decode(text)
		if diags.HasErrors() {
			return
		}
		if again, diags := Decode(locks.Encode(addrs.TerraformRegistry)); diags.HasErrors() || !again.Equal(locks) {
			t.Errorf("what was written does not read back: %v", diags)
		}
	})
}
