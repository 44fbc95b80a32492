package versions

import (
	"slices"
	"testing"
)

func TestConstraintsAreSpelledAsByTerraform(t *testing.T) {
	const (
		written = "~> 3, >=3, > 2.1, != 3.0.1,<4,<= 5.1, ~>3.3.0, ~> 3.3, ~> 3.0, >= 3.3.0, = 3.3.0, 3.3.0, " +
			">= 3.0.0-beta1, <=3.3.0, != 4, <4.0.0+abc, > 3, >=03.1"
		// As Terraform 1.15.5 locked it.
		spelled = "> 2.1.0, >= 3.0.0-beta1, > 3.0.0, >= 3.0.0, ~> 3.0, != 3.0.1, >= 3.1.0, >= 3.3.0, 3.3.0, " +
			"~> 3.3.0, ~> 3.3, <= 3.3.0, < 4.0.0, != 4.0.0, < 4.0.0+abc, <= 5.1.0"
	)
	if constraints, err := ParseConstraints(written); err != nil || constraints.String() != spelled {
		t.Errorf("got %q, %v", constraints, err)
	}
}

func TestNewest(t *testing.T) {
	var available []Version
	for _, text := range []string{"0.9.0", "1.2.3", "1.2.10", "1.10.0", "2.0.0-beta.2", "2.0.0-beta.10", "2.0.0", "3.0.0-rc1"} {
		version, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		available = append(available, version)
	}
	if !slices.IsSortedFunc(available, Version.Compare) {
		t.Error("the versions are not taken to be in order")
	}
	for text, want := range map[string]string{
		">= 0": "2.0.0", "~> 1": "1.10.0", "~> 1.2": "1.10.0", "~> 1.2.3": "1.2.10", "~> 0.1": "0.9.0", "< 2": "1.10.0",
		"~> 1.2.0, != 1.2.10": "1.2.3", "<= 1.2.3": "1.2.3", "3.0.0-rc1": "3.0.0-rc1", ">= 1, 3.0.0-rc1": "3.0.0-rc1",
		">= 3.0.0-rc1": "", "> 2": "", "1.2": "",
	} {
		constraints, err := ParseConstraints(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, found := constraints.Newest(available); found != (want != "") || found && got.String() != want {
			t.Errorf("%q selects %s (found: %v), want %q", text, got, found, want)
		}
	}
}

func TestBadConstraints(t *testing.T) {
	for _, text := range []string{"", "v1.0", "1.x", "1.2.3.4", "=> 1", "1,,2", "1.0-", "1.0.0-../a", ">= 1 < 2", "99999999999999999999"} {
		if constraints, err := ParseConstraints(text); err == nil {
			t.Errorf("%q was read as %q", text, constraints)
		}
	}
}

func FuzzConstraints(f *testing.F) {
	f.Add("~> 1.2, != 1.3.0-rc.1+build")
	f.Fuzz(func(t *testing.T, text string) {
		constraints, err := ParseConstraints(text)
		if err != nil {
			return
		}
		if again, err := ParseConstraints(constraints.String()); err != nil || !slices.Equal(again, constraints) {
			t.Errorf("%q is spelled %q, which reads as %q, %v", text, constraints, again, err)
		}
	})
}
