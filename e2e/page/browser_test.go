//go:build unix

package page

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// The keys of WebDriver that have no character.
const (
	enter  = "\ue007"
	escape = "\ue00c"
	tab    = "\ue004"
)

// view is one page in the browser.
type view struct {
	*testing.T
	browser *servers.Browser
}

func (v view) must(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

// pageOf applies an archive's estate, edits it and deletes its file, and gives the page of the plan after that.
func (v view) pageOf(name string) string {
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	v.must(err)
	dir, env := v.TempDir(), testenv.Env(v)
	v.must(txtar.Write(archive, dir))
	run := func(command string) string {
		return testenv.Run(v, dir, env, testenv.Tfhost(v), strings.Fields(command)...)
	}
	run("init -plugin-dir=" + testenv.Mirror(v))
	run("apply -auto-approve")
	v.must(os.Remove(filepath.Join(dir, "motd.txt")))
	for _, name := range []string{"edited", "deferred"} {
		v.must(os.Rename(filepath.Join(dir, name+".txt"), filepath.Join(dir, name+".tf")))
	}
	run("init -plugin-dir=" + testenv.Mirror(v))
	run("plan -out=plan -var=disk_size=50 -allow-deferral")
	return run("show -html plan")
}

func (v view) open(page string) {
	path := filepath.Join(v.TempDir(), "plan.html")
	v.must(os.WriteFile(path, []byte(page), 0o600))
	v.do("url", servers.Parameters{"url": "file://" + path}, nil)
}

func (v view) do(command string, parameters servers.Parameters, result any) {
	v.Helper()
	v.must(v.browser.Do(v.Context(), command, parameters, result))
}

// eval gives the text of an expression's value, once the page has drawn what it has been told so far.
func (v view) eval(expression string) (text string) {
	v.Helper()
	v.do("execute/async", servers.Parameters{"args": []string{}, "script": `
		const $ = selector => document.querySelector(selector), all = selector => [...document.querySelectorAll(selector)];
		const row = address => all("details").find(d => d.querySelector("code").textContent === address);
		requestAnimationFrame(() => setTimeout(() => arguments[0](String(` + expression + `))));`}, &text)
	return text
}

func (v view) expect(expression, want string) {
	v.Helper()
	if got := v.eval(expression); got != want {
		v.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func (v view) expectShown(want string) {
	v.Helper()
	v.expect(`all("details").filter(d => d.checkVisibility()).map(d => d.querySelector("code").textContent).join(" ")`, want)
}

func (v view) press(keys string) {
	v.Helper()
	var strokes []servers.Parameters
	for _, key := range keys {
		strokes = append(strokes,
			servers.Parameters{"type": "keyDown", "value": string(key)}, servers.Parameters{"type": "keyUp", "value": string(key)})
	}
	v.do("actions", servers.Parameters{"actions": []servers.Parameters{{"type": "key", "id": "keyboard", "actions": strokes}}}, nil)
}

func (v view) choose(filter, value string) {
	v.Helper()
	v.eval(`($("#` + filter + `").value = "` + value + `", $("#` + filter + `").dispatchEvent(new Event("input", {bubbles: true})))`)
}

func (v view) devTools(command string, parameters servers.Parameters, result any) {
	v.Helper()
	v.do("goog/cdp/execute", servers.Parameters{"cmd": command, "params": parameters}, result)
}

func (v view) prefer(scheme string) {
	v.devTools("Emulation.setEmulatedMedia",
		servers.Parameters{"features": []servers.Parameters{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

// expectQuiet fails for any error in the console, as a request that the page's own policy blocks would leave.
func (v view) expectQuiet() {
	v.Helper()
	var log []struct{ Message string }
	v.do("se/log", servers.Parameters{"type": "browser"}, &log)
	if len(log) > 0 {
		v.Errorf("the console has %v", log)
	}
	v.expect(`performance.getEntriesByType("resource").length`, "0")
}
