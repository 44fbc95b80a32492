package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// TryLock takes the lock that Terraform takes on a state file, until the file is closed.
// It reports false if another has it.
func TryLock(file File) (bool, error) {
	// Windows keeps readers out of a locked range, so lock one byte far past the end.
	// Terraform's range includes it.
	place := windows.Overlapped{OffsetHigh: 1 << 30}
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &place)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func syncData(file *os.File) error { return file.Sync() }

// syncDir does nothing: Windows cannot sync a directory, and NTFS journals its names.
func syncDir(string) error { return nil }

// CloseAndRemove closes a locked file and removes it, unless another has it open.
func CloseAndRemove(fsys FS, file File, path string) error {
	if err := file.Close(); err != nil {
		return err
	}
	if err := fsys.Remove(path); !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return err
	}
	return nil
}
