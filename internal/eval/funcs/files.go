package funcs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/workdir"
)

func (o Options) fileFunctions() table {
	all := table{
		"abspath": stringToString("Gives the absolute form of a path.", "path", infallible(func(name string) string {
			return filepath.ToSlash(o.Dir.Abs(name))
		})),
		"pathexpand": stringToString("Replaces a leading ~ with the home directory.", "path", o.expandHome),
		"file":       stringToString("Reads a file of UTF-8 text.", "path", o.readText),
		"filebase64": stringToString("Reads a file, and encodes it as Base64.", "path", func(name string) (string, error) {
			data, err := o.read(name)
			return toBase64(data), err
		}),
		"fileexists": define("Tells whether there is a file at a path.", parameters{text("path")}, cty.Bool, o.fileExists),
		"fileset": define("Lists the files below a directory that match a pattern.",
			parameters{text("path"), text("pattern")}, cty.Set(cty.String), o.fileSet),
	}
	for _, d := range digests() {
		all["file"+d.name] = stringToString("Gives a file's "+d.description+".", "path", func(name string) (string, error) {
			return o.hashFile(d, name)
		})
	}
	return all
}

func readsFiles(name string) bool { return strings.HasPrefix(name, "file") || name == "templatefile" }

// checked passes the results of a function that reads files to CheckResult.
func (o Options) checked(name string, fn function.Function) function.Function {
	if o.CheckResult == nil || !readsFiles(name) {
		return fn
	}
	return around(fn, func(args []cty.Value) (cty.Value, error) {
		result, err := fn.Call(args)
		if err != nil || !result.IsWhollyKnown() {
			return result, err
		}
		unmarkedArgs, _ := cty.TupleVal(args).UnmarkDeep()
		unmarked, _ := result.UnmarkDeep()
		return result, o.CheckResult(name, unmarkedArgs.AsValueSlice(), unmarked)
	})
}

func (o Options) expandHome(name string) (string, error) {
	rest, ok := strings.CutPrefix(name, "~")
	switch {
	case !ok:
		return name, nil
	case rest != "" && rest[0] != '/' && rest[0] != '\\':
		return "", errors.New("only the current user's home directory can be written with ~")
	case o.Env.Home() == "":
		return "", errors.New("the environment names no home directory")
	default:
		return filepath.Join(o.Env.Home(), rest), nil
	}
}

// resolve gives the name by which a file is opened.
func (o Options) resolve(name string) (string, error) {
	name, err := o.expandHome(name)
	return filepath.Clean(name), err
}

func fileError(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no file at %q; a function can read only files that exist before the run, "+
			"not those that a resource will create", name)
	default:
		return fmt.Errorf("cannot read %q: %w", name, workdir.Cause(err))
	}
}

func (o Options) read(name string) ([]byte, error) {
	resolved, err := o.resolve(name)
	if err != nil {
		return nil, err
	}
	data, err := o.Dir.Read(resolved, maxBytes)
	return data, fileError(name, err)
}

func (o Options) readText(name string) (string, error) {
	data, err := o.read(name)
	if err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("%q is not UTF-8 text; save it as that, or read it with filebase64", name)
	}
	return string(data), err
}

func (o Options) hashFile(d digest, name string) (string, error) {
	resolved, err := o.resolve(name)
	if err != nil {
		return "", err
	}
	// A regular file of any size is read in pieces. Anything else may never end.
	if info, err := o.Dir.Stat(resolved); err != nil || !info.Mode().IsRegular() {
		data, err := o.read(name)
		if err != nil {
			return "", err
		}
		return d.of(bytes.NewReader(data))
	}
	file, err := o.Dir.Open(resolved)
	if err != nil {
		return "", fileError(name, err)
	}
	defer file.Close()
	sum, err := d.of(file)
	return sum, fileError(name, err)
}

func (o Options) fileExists(args []cty.Value) (cty.Value, error) {
	name := args[0].AsString()
	resolved, err := o.resolve(name)
	if err != nil {
		return cty.NilVal, function.NewArgError(0, err)
	}
	switch info, err := o.Dir.Stat(resolved); {
	case errors.Is(err, fs.ErrNotExist):
		return cty.False, nil
	case err != nil:
		return cty.NilVal, function.NewArgError(0, fileError(name, err))
	case !info.Mode().IsRegular():
		return cty.NilVal, function.NewArgErrorf(0, "%q is a directory or a device, not a file", name)
	default:
		return cty.True, nil
	}
}

func (o Options) fileSet(args []cty.Value) (cty.Value, error) {
	dir := args[0].AsString()
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Join(dir, args[1].AsString())))
	below := subdirectory{o.Dir, base}
	// Only ^ negates a class of characters.
	matches, err := doublestar.Glob(below, strings.ReplaceAll(pattern, "[!", `[\!`))
	if err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	var names []cty.Value
	for _, match := range matches {
		info, err := below.Stat(match)
		if err != nil {
			return cty.NilVal, fileError(path.Join(base, match), err)
		}
		name, err := filepath.Rel(o.Dir.Abs(dir), o.Dir.Abs(path.Join(base, match)))
		if err != nil {
			return cty.NilVal, err
		}
		if info.Mode().IsRegular() {
			names = append(names, cty.StringVal(filepath.ToSlash(name)))
		}
	}
	if len(names) == 0 {
		return cty.SetValEmpty(cty.String), nil
	}
	return cty.SetVal(names), nil
}

// subdirectory is fs.Sub for a base that may be absolute or start with "..".
type subdirectory struct {
	dir  workdir.Dir
	base string
}

func (s subdirectory) Open(name string) (fs.File, error) { return s.dir.Open(path.Join(s.base, name)) }

func (s subdirectory) Stat(name string) (fs.FileInfo, error) {
	return s.dir.Stat(path.Join(s.base, name))
}

func (s subdirectory) ReadDir(name string) ([]fs.DirEntry, error) {
	return s.dir.ReadDir(path.Join(s.base, name))
}
