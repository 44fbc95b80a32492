package glob

import (
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

func TestMatches(t *testing.T) {
	all := []string{
		`t.web`, `t.web_a[0]`, `t.db["prod-*"]`, `t.db["prod-a.b"]`, `data.t.web`,
		`module.a.t.web`, `module.b["x"].t.web[12]`, `module.b["y"].module.c.u.web`,
	}
	for pattern, want := range map[string]string{
		`t.web*`: "01", `*.*`: "0123", `t.*[*]`: "123", `data.*.*`: "4", `t.db[prod-*]`: "23", `t.d*["prod-*"]`: "2", `t.*["0"]`: "",
		`module.*`: "567", `module.b[*]`: "67", `module.*.t.web`: "56", `module.*["x"].t.web[1*]`: "6", `module.*.module.*`: "7",
		`**.*.web`: "0567", `**.module.c`: "7", `module.b.**.*.*`: "67", `T.*`: "",
	} {
		parsed, err := Parse(pattern)
		if err != nil || !IsPattern(pattern) {
			t.Fatalf("%s: %v", pattern, err)
		}
		got := ""
		for i, text := range all {
			addr, _ := addrs.ParseAbsResourceInstance(text)
			if parsed.Matches(addr) {
				got += string(rune('0' + i))
				if !parsed.Touches(addr.Config()) {
					t.Errorf("%s does not touch the block of %s", pattern, addr)
				}
			}
		}
		if got != want {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
}

func TestWhatIsNoPattern(t *testing.T) {
	if IsPattern(`t.db["*.example.com"]`) {
		t.Error("a star in quotes makes a pattern")
	}
	for _, text := range []string{"", "*", "**", "t.*.", "t..*", "t[*].a", "t.a*.id", `t.*["a`, "t.*[]", "data.*", "t. *", `t.*["${"]`} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "is not a pattern") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
