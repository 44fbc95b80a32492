package child

import (
	"fmt"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

func isolate(*exec.Cmd) {}

// startBound puts the child in a job that Windows ends when our handle to it closes.
func startBound(cmd *exec.Cmd) (func() error, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	if err := cmd.Start(); err != nil {
		windows.CloseHandle(job)
		return nil, err
	}
	// This fails for a child that has already ended, which then needs no watching.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		if limit(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE) == nil {
			_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
		}
	})
	return func() error {
		defer windows.CloseHandle(job)
		err := cmd.Wait()
		if err == nil {
			_ = limit(job, 0) // What a command left running on purpose stays, as on Unix.
		}
		return err
	}, nil
}

func limit(job windows.Handle, flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}
