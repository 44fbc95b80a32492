package backend_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tfhost/tfhost/internal/backend/disk"
)

var errInjected = errors.New("injected fault")

// faultyDisk changes real files in one directory, fails the steps that it is told to, and knows
// what of it all was synced. A write that fails is cut off halfway.
type faultyDisk struct {
	dir string
	// fails is asked for each step, counted from 1.
	fails func(step int) bool
	steps int
	// names are the directory's now, and synced those that a power cut must leave.
	names, synced map[string]*inode
}

type inode struct{ now, synced []byte }

func newFaultyDisk(t *testing.T, files map[string][]byte, fails func(step int) bool) *faultyDisk {
	d := &faultyDisk{dir: dirWith(t, files), fails: fails, names: map[string]*inode{}}
	for name, data := range files {
		d.names[name] = &inode{slices.Clone(data), data}
	}
	d.synced = maps.Clone(d.names)
	return d
}

func dirWith(t *testing.T, files map[string][]byte) string {
	dir := t.TempDir()
	for name, data := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

func (d *faultyDisk) step() error {
	d.steps++
	if d.fails(d.steps) {
		return errInjected
	}
	return nil
}

func (d *faultyDisk) OpenFile(path string, flag int) (disk.File, error) {
	if flag&os.O_CREATE != 0 && d.step() != nil {
		return nil, errInjected
	}
	file, err := disk.OS{}.OpenFile(path, flag)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(path)
	if d.names[name] == nil {
		d.names[name] = &inode{}
	}
	if flag&os.O_TRUNC != 0 {
		d.names[name].now = nil
	}
	return faultyFile{file, d, d.names[name]}, nil
}

func (d *faultyDisk) Remove(path string) error {
	if err := d.step(); err != nil {
		return err
	}
	delete(d.names, filepath.Base(path))
	return os.Remove(path)
}

func (d *faultyDisk) Rename(from, to string) error {
	if err := d.step(); err != nil {
		return err
	}
	d.names[filepath.Base(to)] = d.names[filepath.Base(from)]
	delete(d.names, filepath.Base(from))
	return os.Rename(from, to)
}

func (d *faultyDisk) SyncDir(string) error {
	if err := d.step(); err != nil {
		return err
	}
	d.synced = maps.Clone(d.names)
	return nil
}

type faultyFile struct {
	disk.File
	disk  *faultyDisk
	inode *inode
}

func (f faultyFile) WriteAt(data []byte, at int64) (int, error) {
	dead := f.disk.fails(f.disk.steps)
	fault := f.disk.step()
	if fault != nil && dead {
		return 0, fault
	} else if fault != nil {
		// A kill or a full disk stops a write at the end of a block.
		data = data[:max((int(at)+len(data)/2)/512*512-int(at), 0)]
	}
	f.inode.now = resized(f.inode.now, max(len(f.inode.now), int(at)+len(data)))
	copy(f.inode.now[at:], data)
	written, err := f.File.WriteAt(data, at)
	return written, errors.Join(fault, err)
}

func (f faultyFile) Truncate(size int64) error {
	if err := f.disk.step(); err != nil {
		return err
	}
	f.inode.now = resized(f.inode.now, int(size))
	return f.File.Truncate(size)
}

func (f faultyFile) Sync() error {
	if err := f.disk.step(); err != nil {
		return err
	}
	f.inode.synced = slices.Clone(f.inode.now)
	return nil
}

func resized(data []byte, size int) []byte {
	return append(data[:min(size, len(data))], make([]byte, max(size-len(data), 0))...)
}

// aftermaths gives what the directory may hold after a kill, after a power cut that drops all that
// was not synced, and after some that drop any part of it.
func (d *faultyDisk) aftermaths(seed uint64) map[string]map[string][]byte {
	random := rand.New(rand.NewPCG(seed, 0))
	coin := func() bool { return random.IntN(2) == 0 }
	return map[string]map[string][]byte{
		"a kill":                    d.image(func() bool { return true }),
		"a power cut":               d.image(func() bool { return false }),
		"a partial power cut":       d.image(coin),
		"another partial power cut": d.image(coin),
	}
}

// image asks survives about each name, length and block that is not synced.
func (d *faultyDisk) image(survives func() bool) map[string][]byte {
	all := maps.Clone(d.synced)
	maps.Copy(all, d.names)
	files := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		node := d.synced[name]
		if survives() {
			node = d.names[name]
		}
		if node == nil {
			continue
		}
		data := slices.Clone(node.synced)
		if survives() {
			data = resized(data, len(node.now))
		}
		for at := 0; at < min(len(data), len(node.now)); at += 512 {
			if survives() {
				copy(data[at:], node.now[at:min(at+512, len(node.now))])
			}
		}
		files[name] = data
	}
	return files
}
