//go:build unix

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestCommandsInTheDocs runs each page's blocks of commands as written, in a directory with a state of Terraform 0.11's.
// Getting started has tests of its own.
func TestCommandsInTheDocs(t *testing.T) {
	t.Parallel()
	found := 0
	for _, page := range pagesOfTheManual(t) {
		commands := commandsIn(t, page)
		found += len(commands)
		if len(commands) == 0 || page == gettingStarted {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir, env := documentedDirectory(t), testenv.Env(t)
			env = env.With("PATH=" + filepath.Join(dir, "bin") + ":" + env.Get("PATH"))
			testenv.Run(t, dir, env, "sh", "-c", "tfhost init -plugin-dir=mirror && tfhost -chdir=estates/one init -plugin-dir=../../mirror")
			if strings.HasPrefix(commands[0], "terraform ") {
				testenv.Run(t, dir, env, "sh", "-c", "tfhost state upgrade")
			}
			for _, command := range commands {
				testenv.Run(t, dir, env, "sh", "-c", "echo yes | "+command)
			}
		})
	}
	if found == 0 {
		t.Error("the docs show no command")
	}
}

// TestTheExampleOfTesting runs the files of that page, each of which opens with its name, and expects the output that the page shows.
func TestTheExampleOfTesting(t *testing.T) {
	t.Parallel()
	const page = "../docs/testing.md"
	dir, env := t.TempDir(), testenv.Env(t)
	var files txtar.Archive
	for _, block := range blocksIn(t, page, "hcl") {
		heading, _, _ := strings.Cut(block, "\n")
		files.Files = append(files.Files, txtar.File{Name: strings.TrimPrefix(heading, "# "), Data: []byte(block)})
	}
	if err := txtar.Write(&files, dir); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, dir, env, testenv.Tfhost(t), "init", "-plugin-dir="+standInMirror(t))
	got := "$ tfhost test\n" + testenv.Run(t, dir, env, "sh", "-c", `! "$0" test 2>&1`, testenv.Tfhost(t))
	if diff := cmp.Diff(blocksIn(t, page, "console")[0], got); diff != "" {
		t.Errorf("(-page +output)\n%s", diff)
	}
}

// TestLinksInTheDocs follows each link to a file or a heading of the project, and each path of a Go file.
func TestLinksInTheDocs(t *testing.T) {
	t.Parallel()
	link, goFile := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile("`([\\w/-]+\\.go)`")
	for _, page := range pagesOfTheManual(t) {
		text := readPage(t, page)
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
		for _, match := range goFile.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join("..", match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func anchorsOf(t *testing.T, page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(readPage(t, page), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func pagesOfTheManual(t *testing.T) []string {
	return append(testenv.Glob(t, "../docs/*.md"), "../README.md")
}

func readPage(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// blocksIn gives the content of a page's fenced blocks whose language matches the pattern.
func blocksIn(t *testing.T, page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```(?:"+language+")\n(.*?)```").FindAllStringSubmatch(readPage(t, page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func commandsIn(t *testing.T, page string) (commands []string) {
	command := regexp.MustCompile(`(?m)^(?: +- )?((?:tfhost|terraform) .*)$`)
	for _, block := range blocksIn(t, page, "sh|yaml") {
		for _, match := range command.FindAllStringSubmatch(block, -1) {
			commands = append(commands, match[1])
		}
	}
	return commands
}

// documentedDirectory has what the docs' commands name: mirror, estates, and both programs.
func documentedDirectory(t *testing.T) string {
	dir, estate := t.TempDir(), os.DirFS("testdata/release")
	if err := errors.Join(
		os.CopyFS(dir, estate),
		os.CopyFS(filepath.Join(dir, "estates", "one"), estate),
		os.Symlink(testenv.Mirror(t), filepath.Join(dir, "mirror")),
		os.Mkdir(filepath.Join(dir, "bin"), 0o755),
		os.Symlink(testenv.Tfhost(t), filepath.Join(dir, "bin", "tfhost")),
		os.Symlink(testenv.Program(t, "terraform"), filepath.Join(dir, "bin", "terraform")),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}
