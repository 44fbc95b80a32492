package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// TryLock takes the lock that Terraform takes on a state file, until the file is closed.
// It reports false if another has it.
func TryLock(file File) (bool, error) {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func unlock(file File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte())
}

// lockedByte lies far past the end, because Windows keeps readers out of a locked range.
// Terraform's range includes it.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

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
