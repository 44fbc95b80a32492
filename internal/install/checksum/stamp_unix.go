//go:build unix

package checksum

import (
	"errors"

	"golang.org/x/sys/unix"
)

func stampFile(name string) (stamp, error) {
	var info unix.Stat_t
	if err := unix.Stat(name, &info); err != nil {
		return stamp{}, err
	}
	if info.Mode&unix.S_IFMT != unix.S_IFREG {
		return stamp{}, errors.New("not a regular file")
	}
	return stamp{
		device: uint64(info.Dev), //nolint:unconvert // Its type varies with the system.
		inode:  info.Ino, size: info.Size, modified: info.Mtim.Nano(), changed: info.Ctim.Nano(),
	}, nil
}
