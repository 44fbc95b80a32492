package lockstep

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// parts is a file in named pieces of one line each, so that a recording need hold only those that a step changed.
type parts map[string]string

const (
	partFolder = "folder" // the permissions of a directory
	partText   = "text"   // quoted
	partMode   = "mode"   // if it is not the usual one
	usualMode  = 0o644
)

// snapshot is a directory, by path. It leaves out links, the backups of states, and the lock file, whose hashes are of one machine.
type snapshot map[string]parts

// placeholders pairs each directory of this run with the name that a recording has for it.
type placeholders [][2]string

func (p placeholders) hide(text string) string {
	for _, pair := range p {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

func (p placeholders) restore(text string) string {
	for _, pair := range p {
		text = strings.ReplaceAll(text, pair[1], pair[0])
	}
	return text
}

// takeSnapshot reads a directory, with each text passed through a filter.
func takeSnapshot(dir string, filter func(string) string) (snapshot, error) {
	files := snapshot{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		isBackup := strings.Contains(name, ".tfstate") && strings.HasSuffix(name, ".backup")
		if err != nil || name == "." || name == lockFile || isBackup || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if entry.IsDir() {
			files[name] = parts{partFolder: fmt.Sprintf("%o", info.Mode().Perm())}
			return nil
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = splitFile(name, filter(string(data)), info.Mode().Perm())
		return err
	})
	return files, err
}

func splitFile(name, text string, mode fs.FileMode) parts {
	if strings.HasSuffix(name, ".tfstate") {
		if state, ok := splitState(text); ok {
			return state
		}
	}
	file := parts{partText: strconv.Quote(text)}
	if mode != usualMode {
		file[partMode] = fmt.Sprintf("%o", mode)
	}
	return file
}

// editsTo gives what turns one snapshot into another.
func (s snapshot) editsTo(next snapshot) []edit {
	var edits []edit
	for _, path := range keysOfBoth(s, next) {
		for _, part := range keysOfBoth(s[path], next[path]) {
			if value, kept := next[path][part]; value != s[path][part] {
				edits = append(edits, edit{path: path, part: part, value: value, remove: !kept})
			}
		}
	}
	return edits
}

func keysOfBoth[M ~map[string]V, V any](a, b M) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// applyEdits changes the files of a directory as a recorded step did.
func applyEdits(dir string, edits []edit, paths placeholders) error {
	files, err := takeSnapshot(dir, func(text string) string { return text })
	if err != nil {
		return err
	}
	edited := snapshot{}
	for _, e := range edits {
		if edited[e.path] == nil {
			edited[e.path] = parts{}
			maps.Copy(edited[e.path], files[e.path])
		}
		if e.remove {
			delete(edited[e.path], e.part)
		} else {
			edited[e.path][e.part] = paths.restore(e.value)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(edited)) {
		if !filepath.IsLocal(path) {
			return fmt.Errorf("the recording names %s, outside the directory", path)
		}
		if err := edited[path].write(filepath.Join(dir, path)); err != nil {
			return fmt.Errorf("the recording of %s: %w", path, err)
		}
	}
	return nil
}

func (p parts) write(path string) error {
	if p[partFolder] != "" {
		return errors.Join(os.MkdirAll(path, 0o755), setMode(path, p[partFolder]))
	}
	if err := os.RemoveAll(path); err != nil || len(p) == 0 {
		return err
	}
	text, err := strconv.Unquote(p[partText])
	if p[partText] == "" {
		text, err = joinState(p)
	}
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(text), usualMode); err != nil || p[partMode] == "" {
		return err
	}
	return setMode(path, p[partMode])
}

func setMode(path, octal string) error {
	mode, err := strconv.ParseUint(octal, 8, 32)
	if err != nil {
		return err
	}
	return os.Chmod(path, fs.FileMode(mode))
}
