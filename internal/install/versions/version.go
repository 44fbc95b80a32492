// Package versions reads, orders and selects the versions of providers.
package versions

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
)

// Version is a semantic version.
type Version struct {
	Major, Minor, Patch  uint64
	Prerelease, Metadata string
}

// Parse reads "MAJOR[.MINOR[.PATCH]][-PRERELEASE][+METADATA]".
func Parse(text string) (Version, error) {
	version, _, err := parse(text)
	return version, err
}

// parse also gives how many of the three numbers were written.
func parse(text string) (Version, int, error) {
	var v Version
	rest, metadata, hasMetadata := strings.Cut(text, "+")
	rest, prerelease, hasPrerelease := strings.Cut(rest, "-")
	if hasMetadata && !isLabel(metadata) || hasPrerelease && !isLabel(prerelease) {
		return v, 0, fmt.Errorf("%q is not a version: only letters, digits, dots and dashes may follow \"-\" or \"+\"", text)
	}
	v.Prerelease, v.Metadata = prerelease, metadata
	numbers, fields := strings.Split(rest, "."), []*uint64{&v.Major, &v.Minor, &v.Patch}
	if len(numbers) > len(fields) {
		return v, 0, fmt.Errorf("%q is not a version: it has more than three numbers", text)
	}
	for i, number := range numbers {
		var err error
		*fields[i], err = strconv.ParseUint(number, 10, 64)
		if err != nil {
			return v, 0, fmt.Errorf("%q is not a version: write numbers and dots, as in 1.2.3", text)
		}
	}
	return v, len(numbers), nil
}

func isLabel(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && r != '.' && r != '-'
	})
}

func (v Version) String() string {
	return fmt.Sprintf("%d.%d.%d%s", v.Major, v.Minor, v.Patch, v.suffix())
}

func (v Version) suffix() string {
	var suffix string
	if v.Prerelease != "" {
		suffix = "-" + v.Prerelease
	}
	if v.Metadata != "" {
		suffix += "+" + v.Metadata
	}
	return suffix
}

// Compare orders versions by precedence, in which metadata has no part.
func (v Version) Compare(o Version) int {
	return cmp.Or(cmp.Compare(v.Major, o.Major), cmp.Compare(v.Minor, o.Minor), cmp.Compare(v.Patch, o.Patch),
		comparePrereleases(v.Prerelease, o.Prerelease))
}

func comparePrereleases(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(b, a) // A release comes after its pre-releases.
	}
	return cmp.Or(semver.Compare("v0.0.0-"+a, "v0.0.0-"+b), cmp.Compare(a, b))
}
