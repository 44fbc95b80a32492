//go:build unix

package disk_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tfhost/tfhost/internal/backend/disk"
)

func TestCloseReleasesALockThatAForkedChildShares(t *testing.T) {
	path := filepath.Join(t.TempDir(), "terraform.tfstate")
	lock := func() (disk.File, bool) {
		file, err := disk.OS{}.OpenFile(path, os.O_RDWR|os.O_CREATE)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		got, err := disk.TryLock(file)
		if err != nil {
			t.Fatal(err)
		}
		return file, got
	}
	holder, _ := lock()
	// A copy of the descriptor is what a child has between fork and exec.
	inherited, err := unix.Dup(int(holder.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(inherited)

	refused, got := lock()
	if got {
		t.Fatal("two hold the lock")
	}
	_ = refused.Close()
	if _, got := lock(); got {
		t.Fatal("closing another descriptor released the lock")
	}
	_ = holder.Close()
	if _, got := lock(); !got {
		t.Fatal("the lock outlived its holder")
	}
}
