//go:build unix

package page

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func TestPage(t *testing.T) {
	browser := servers.ForTest(t, servers.StartBrowser, "chromium")
	shop := view{t, browser}.pageOf("shop")
	for name, test := range map[string]func(view){
		"order": order, "search and filters": searchAndFilters, "diffs": diffs, "why": why, "keyboard": keyboard, "colours": colours,
		"secret": secret, "markup": markup, "ten thousand changes": tenThousandChanges, "picture": picture,
	} {
		t.Run(name, func(t *testing.T) {
			v := view{t, browser}
			v.prefer("light")
			v.open(shop)
			test(v)
			v.expectQuiet()
		})
	}
}

const bothServers = `module.app["eu"].terraform_data.server module.app["us"].terraform_data.server`

func order(v view) {
	v.expect("document.title", "Plan: 3 to add, 3 to change, 2 to destroy.")
	v.expect(`all("section").filter(s => !s.hidden)
		.map(s => s.id + ": " + [...s.querySelectorAll("code")].map(c => c.textContent).join(" ")).join("\n")`,
		"destroyed: terraform_data.disk terraform_data.legacy_queue\n"+
			"changed: null_resource.warm_cache terraform_data.settings "+bothServers+"\n"+
			"repaired: local_file.motd\noutputs: output.disk output.password\ndeferred: terraform_data.replica\ndrift: local_file.motd")
	v.expect(`all("details[open] code").map(c => c.textContent)`, "terraform_data.disk,terraform_data.legacy_queue")
	v.expect(`all(".tag").map(tag => tag.closest("section").id)`, "repaired")
}

func searchAndFilters(v view) {
	v.press("/SERVER eu")
	v.expectShown(`module.app["eu"].terraform_data.server`)
	v.expect(`$("#shown").textContent`, "Showing 1 of 11")
	v.press(escape + "write")
	v.expectShown("terraform_data.settings")
	v.press(escape)
	v.choose("action", "replace")
	v.expectShown("terraform_data.disk")
	v.choose("action", "update")
	v.choose("module", "module.app")
	v.expectShown(bothServers)
	v.choose("type", "local_file")
	v.expectShown("")
	v.press(escape)
	v.choose("type", "local_file")
	v.expectShown("local_file.motd local_file.motd")
}

func diffs(v view) {
	const diff = `row("terraform_data.settings").querySelector("pre").textContent.replace(/ +/g, " ")`
	v.eval(`row("terraform_data.settings").open = true`)
	folded := v.eval(diff)
	for _, want := range []string{"jsonencode(", `+ "write",`, "yamlencode(", `~ tag = "one" -> "two"`, "unchanged attribute hidden"} {
		if !strings.Contains(folded, want) {
			v.Errorf("the diff lacks %q:\n%s", want, folded)
		}
	}
	v.eval(`row("terraform_data.settings").querySelector(".body > button").click()`)
	if whole := v.eval(diff); strings.Contains(whole, "hidden") || !strings.Contains(whole, "+ image: {tag: two, name: shop}") {
		v.Errorf("the whole diff is:\n%s", whole)
	}
}

func why(v view) {
	const server = `row('module.app["us"].terraform_data.server')`
	v.eval(server + ".open = true")
	v.expect(`[...`+server+`.querySelectorAll("li")]
		.map(item => item.firstChild.textContent + " " + (item.querySelector(":scope > .place")?.textContent ?? "")).join("\n")`,
		`input of module.app["us"].terraform_data.server changes app/main.tf:4
var.disk of module.app["us"] comes from main.tf:22
terraform_data.disk is replaced 
triggers_replace of terraform_data.disk changes, which forces a replacement main.tf:11
var.disk_size, which is given to this run main.tf:1
or an edit of these lines `)
}

func keyboard(v view) {
	const focused = `(document.activeElement.querySelector("code")?.textContent ?? document.activeElement.id)`
	v.press(tab)
	v.expect(focused, "search")
	v.press(tab + "u")
	v.expectShown("terraform_data.settings " + bothServers)
	v.press(tab + tab + tab)
	v.expect(focused, "terraform_data.settings")
	v.press("jjjk" + enter)
	v.expect(focused+` + " " + document.activeElement.parentNode.open`, `module.app["eu"].terraform_data.server true`)
	v.press(escape + "/queue" + enter)
	v.expect(focused, "terraform_data.legacy_queue")
}

// colours asks for WCAG's contrast of 4.5 between each text and both backgrounds.
func colours(v view) {
	const luminance = `(colour => colour.match(/\d+/g).slice(0, 3).map(c => c / 255)
		.map(c => c <= .04 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4)
		.reduce((sum, c, i) => sum + c * [.2126, .7152, .0722][i], .05))`
	v.eval(`all("details").forEach(d => d.open = true)`)
	for scheme, isDark := range map[string]string{"light": "false", "dark": "true"} {
		v.prefer(scheme)
		v.expect(luminance+`(getComputedStyle(document.body).backgroundColor) < .2`, isDark)
		v.expect(`all("body *").filter(e => e.checkVisibility() && [document.body, $("pre")].some(behind => {
			const ratio = `+luminance+`(getComputedStyle(e).color) / `+luminance+`(getComputedStyle(behind).backgroundColor);
			return Math.max(ratio, 1 / ratio) < 4.5;
		})).map(e => e.className)`, "")
	}
}

func secret(v view) {
	v.eval(`all("details").forEach(d => d.open = true)`)
	v.eval(`all(".body > button").forEach(b => b.click())`)
	v.expect(`document.documentElement.outerHTML.includes("hunter2")`, "false")
	v.expect(`row("terraform_data.settings").textContent.includes("(sensitive value)")`, "true")
}

func markup(v view) {
	v.open(v.pageOf("markup"))
	v.eval(`all("details").forEach(d => d.open = true)`)
	for _, place := range []string{
		"#changed code", "#repaired code", "#drift code", "#changed li", "#changed .place", "#changed pre .added", "#changed pre .removed",
		"#changed details:has(.import) pre", "#outputs pre", "#drift pre",
	} {
		v.expect(`all("`+place+`").some(e => e.textContent.includes("<img src=x"))`, "true")
	}
	v.eval(`all(".body > button").forEach(b => b.click())`)
	v.press("/<img src=x onerror=window.broken=1>")
	v.expect(`[all("img").length, all("script").length, window.broken]`, "0,2,")
}

func tenThousandChanges(v view) {
	dir, env := v.TempDir(), testenv.Env(v)
	// The chain of the last link is longer than the page shows at once.
	main := `resource "terraform_data" "many" {` + "\ncount = 10000\ninput = \"number-${count.index}.\"\n}\n" + `locals { l0 = 1 }` + "\n"
	for _, link := range "abcdefghijkl" {
		main = strings.Replace(main, "= 1 }", "= local."+string(link)+" }\nlocals { "+string(link)+" = 1 }", 1)
	}
	v.must(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(main+`output "o" { value = local.l0 }`), 0o600))
	testenv.Run(v, dir, env, testenv.Tfhost(v), "plan", "-out=plan")
	v.open(testenv.Run(v, dir, env, testenv.Tfhost(v), "show", "-html", "plan"))
	v.expect(`[$("#shown").textContent, all("pre").length]`, "Showing 10001 of 10001,0")
	v.Log("loaded after", v.eval(`Math.round(performance.getEntriesByType("navigation")[0].duration)`), "ms")
	v.press("/number-9876." + enter + enter)
	v.expectShown("terraform_data.many[9876]")
	v.expect(`$("details[open] pre").textContent.includes("number-9876.")`, "true")

	v.press(escape + "/output.o" + enter + enter)
	v.expect(`$("#outputs").textContent.includes("local.l is written here")`, "false")
	v.press(tab + enter)
	v.expect(`$("#outputs").textContent.includes("local.l is written here")`, "true")
}

// picture rewrites the README's with TFHOST_UPDATE=1.
func picture(v view) {
	var shot struct{ Data []byte }
	v.eval(`row("terraform_data.legacy_queue").open = false`)
	v.devTools("Page.captureScreenshot", servers.Parameters{}, &shot)
	if testenv.IsUpdate() {
		v.must(os.WriteFile("../../docs/plan.png", shot.Data, 0o644))
	}
	v.expect("document.documentElement.scrollWidth <= innerWidth", "true")
}
