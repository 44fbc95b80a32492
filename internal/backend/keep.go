package backend

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfhost/tfhost/internal/backend/disk"
)

// keep puts data in a file that is never overwritten, and gives the file's path: that is path,
// or a numbered one beside it if path holds something else.
func keep(fsys disk.FS, path string, data []byte) (string, error) {
	for number := 0; ; number++ {
		name := numbered(path, number)
		err := disk.Create(fsys, name, data)
		if !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		if there, err := os.ReadFile(name); err == nil && bytes.Equal(there, data) {
			return name, nil
		}
	}
}

// unusedPath is path, or the first numbered one beside it that names nothing.
func unusedPath(path string) string {
	for number := 0; ; number++ {
		if _, err := os.Lstat(numbered(path, number)); err != nil {
			return numbered(path, number)
		}
	}
}

// numbered gives path itself for 0, and otherwise puts the number before its extension.
func numbered(path string, number int) string {
	if number == 0 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, extension), number, extension)
}
