package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// setLock ties a lock to the open file, not to the process, so that it also excludes
// this process's other workspaces and outlasts the closing of other descriptors.
const setLock = unix.F_OFD_SETLK

// syncData leaves out the file's times, which would cost a commit of the file system's journal.
func syncData(file *os.File) error {
	for {
		switch err := unix.Fdatasync(int(file.Fd())); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &os.PathError{Op: "sync", Path: file.Name(), Err: err}
		}
	}
}

// CloseAndRemove closes a locked file and removes it, unless another has it open:
// a Terraform that waits for the lock would go on to write its state to the removed file.
func CloseAndRemove(fsys FS, file File, path string) error {
	// The kernel grants a write lease only to a file's sole opener.
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK); errors.Is(err, unix.EAGAIN) {
		return file.Close()
	}
	return errors.Join(fsys.Remove(path), file.Close())
}
