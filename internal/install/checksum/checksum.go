// Package checksum computes the hashes by which a lock file names a provider's package.
package checksum

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/sumdb/dirhash"
)

// The schemes of hashes: of a package's files, and of its zip archive.
const (
	FilesScheme   = "h1:"
	ArchiveScheme = "zh:"
)

// Archive gives the "zh:" hash of a zip file.
func Archive(ctx context.Context, name string) (string, error) {
	file, err := open(ctx, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return ArchiveScheme + hex.EncodeToString(sum.Sum(nil)), nil
}

// EntriesWithFolders gives the "h1:" hash of a zip file's entries if some of them are folders, which count as
// empty files. Otherwise it gives nothing: the hash is that of the unpacked files.
func EntriesWithFolders(name string) (string, error) {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	if !slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return entry.Mode().IsDir() }) {
		return "", nil
	}
	return dirhash.HashZip(name, dirhash.Hash1)
}

func hashFiles(ctx context.Context, dir string, files []string) (string, error) {
	return dirhash.Hash1(files, func(name string) (io.ReadCloser, error) { return open(ctx, filepath.Join(dir, name)) })
}

// cancellable is a file whose reading ends with a context: a package can have a gigabyte.
type cancellable struct {
	io.ReadCloser
	ctx context.Context
}

func open(ctx context.Context, name string) (io.ReadCloser, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return cancellable{file, ctx}, nil
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.ReadCloser.Read(p)
}
