package disk

import (
	"errors"
	"os"
)

// setLock is F_OFD_SETLK, which package unix lacks for macOS.
const setLock = 90

func syncData(file *os.File) error { return file.Sync() }

// CloseAndRemove closes a locked file and removes it.
func CloseAndRemove(fsys FS, file File, path string) error {
	return errors.Join(fsys.Remove(path), file.Close())
}
