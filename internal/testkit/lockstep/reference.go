package lockstep

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const lockFile = ".terraform.lock.hcl"

// reference is what Terraform's run of a step says about how to look at either side's.
type reference struct {
	step    step
	planned result // its unknown values are not compared
	before  stateJSON
	decrypt decrypter
	written map[string]bool // these files can hold random values, so only their names are compared
}

func newReference(s step, terraform result, before, after string, decrypt decrypter) (*reference, error) {
	ref := &reference{step: s, planned: terraform, decrypt: decrypt, written: map[string]bool{}}
	oldFiles, err := readFiles(before)
	if err != nil {
		return nil, err
	}
	newFiles, err := readFiles(after)
	if err != nil {
		return nil, err
	}
	for name, text := range newFiles {
		old, existed := oldFiles[name]
		ref.written[name] = name != lockFile && (!existed || old != text)
	}
	ref.before, _, err = decrypt.readState(before)
	return ref, err
}

func (ref *reference) observe(r result, dir string) (observation, error) {
	o, err := ref.observeFiles(dir)
	if err == nil {
		o.Result, err = r.view(ref.step)
	}
	return o, err
}

func (ref *reference) observeFiles(dir string) (o observation, err error) {
	o.Files, err = readFiles(dir)
	if err != nil {
		return o, err
	}
	for name := range o.Files {
		if ref.written[name] {
			o.Files[name] = "(written)"
		}
	}
	state, encryption, err := ref.decrypt.readState(dir)
	if err != nil {
		return o, err
	}
	o.Encryption = encryption
	o.History, o.State = history(ref.before, state), state.view(ref.planned.plan)
	if ref.step.exact && ref.step.applies() {
		o.State, err = state.exactView(ref.planned.planText)
	}
	return o, err
}

// readFiles gives every file's text but the states', and of the lock file all but its comments and layout.
func readFiles(dir string) (map[string]string, error) {
	files, root := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.Contains(entry.Name(), ".tfstate") {
			return err
		}
		data, err := fs.ReadFile(root, name)
		files[name] = string(data)
		return err
	})
	if text, ok := files[lockFile]; ok {
		files[lockFile] = strings.Join(strings.Fields(regexp.MustCompile("#.*").ReplaceAllString(text, "")), " ")
	}
	return files, err
}

// copyTree is os.CopyFS with the permissions kept, which a provider may record.
func copyTree(to, from string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chmod(filepath.Join(to, name), info.Mode().Perm())
	})
}
