package atomicfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"time"
)

// The pauses double, and come to about five seconds.
const (
	firstPause   = 10 * time.Millisecond
	renameTries  = 10
	windowsInUse = syscall.Errno(32) // ERROR_SHARING_VIOLATION
)

// Rename moves a file or a folder that has just been written. On Windows and the disks that it shares, a virus
// scanner or an indexer may have it open for a moment, so a refusal is tried again.
func Rename(ctx context.Context, from, to string) error {
	return renameWith(ctx, os.Rename, from, to)
}

func renameWith(ctx context.Context, rename func(from, to string) error, from, to string) error {
	for try := 1; ; try++ {
		err := rename(from, to)
		inUse := errors.Is(err, fs.ErrPermission) || runtime.GOOS == "windows" && errors.Is(err, windowsInUse)
		if !inUse || try == renameTries {
			return err
		}
		// Windows gives the same refusal for a folder that is in the way, which no wait removes.
		if info, statErr := os.Lstat(to); statErr == nil && info.IsDir() {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(firstPause << (try - 1)):
		}
	}
}
