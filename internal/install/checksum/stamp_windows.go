package checksum

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// fileBasicInfo is FILE_BASIC_INFO, the only source of a file's time of change.
type fileBasicInfo struct {
	_, _, _ int64
	changed windows.Filetime
	_       [2]uint32
}

func stampFile(name string) (stamp, error) {
	file, err := os.Open(name)
	if err != nil {
		return stamp{}, err
	}
	defer file.Close()
	handle := windows.Handle(file.Fd())
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &info); err != nil {
		return stamp{}, err
	}
	var basic fileBasicInfo
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo,
		(*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	return stamp{
		device:   uint64(info.VolumeSerialNumber),
		inode:    uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		size:     int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		modified: info.LastWriteTime.Nanoseconds(),
		changed:  basic.changed.Nanoseconds(),
	}, err
}
