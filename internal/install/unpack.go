package install

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/checksum"
)

// unpacked is a package on this machine that is what its source promised.
type unpacked struct {
	dir, filesHash string
	// archive and archiveHash are empty for a package that was never packed.
	archive, archiveHash string
	// entriesHash is the "h1:" hash that a mirror gives for an archive with entries for folders, or else empty.
	entriesHash string
	signature   *signature
}

// matches reports whether the package has one of the hashes, or there are none.
func (u unpacked) matches(hashes []string) bool {
	return len(hashes) == 0 || slices.ContainsFunc(hashes, func(hash string) bool {
		return hash != "" && (hash == u.filesHash || hash == u.archiveHash || hash == u.entriesHash)
	})
}

// lockHashes are those that a lock file records for the package.
func (u unpacked) lockHashes() []string { return append(u.signature.hashes(), u.filesHash) }

// fetch gets a release from the source. What must be downloaded or unpacked goes into scratch.
func (i *Installer) fetch(ctx context.Context, release Release, scratch string) (unpacked, error) {
	pkg, err := i.Source.Locate(ctx, release)
	if errors.Is(err, errNotFound) {
		return unpacked{}, fmt.Errorf("there is no package of version %s for %s in %s",
			release.Version, release.Platform, i.Source.Describe(release.Provider))
	} else if err != nil {
		return unpacked{}, err
	}
	i.report(Progress{Release: release, Step: Fetching})
	u := unpacked{dir: pkg.dir, archive: pkg.archive, signature: pkg.signature}
	if pkg.url != nil {
		pkg.download = func(ctx context.Context, name string, progress func(done, total int64)) error {
			return i.Client.Download(ctx, pkg.url, pkg.token, name, progress)
		}
	}
	if pkg.download != nil {
		u.archive = filepath.Join(scratch, "archive")
		err := pkg.download(ctx, u.archive, func(done, total int64) {
			i.report(Progress{Release: release, Step: Downloading, Done: done, Total: total})
		})
		if err != nil {
			return u, err
		}
	}
	if u.archive != "" {
		if err := u.unpack(ctx, filepath.Join(scratch, "files"), pkg.promised); err != nil {
			return u, err
		}
	}
	u.filesHash, err = i.Hashes.Files(ctx, u.dir)
	if err != nil {
		return u, err
	}
	if !u.matches(pkg.promised) {
		return u, errBrokenPromise
	}
	_, err = Executable(u.dir, release.Provider)
	return u, err
}

var errBrokenPromise = errors.New("the package does not have the checksum that its source gives for it: " +
	"it is damaged, or was tampered with")

func (u *unpacked) unpack(ctx context.Context, dir string, promised []string) (err error) {
	u.archiveHash, err = checksum.Archive(ctx, u.archive)
	if err != nil {
		return err
	}
	// An archive that can be told to be wrong is not even opened.
	if !u.matches(promised) && !hasScheme(promised, checksum.FilesScheme) {
		return errBrokenPromise
	}
	u.dir = dir
	if err := unzip(u.archive, dir); err != nil {
		return err
	}
	u.entriesHash, err = checksum.EntriesWithFolders(u.archive)
	return err
}

func hasScheme(hashes []string, scheme string) bool {
	return slices.ContainsFunc(hashes, func(hash string) bool { return strings.HasPrefix(hash, scheme) })
}

func unzip(archive, dir string) error {
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return fmt.Errorf("the package is not a readable zip archive: %w", err)
	}
	defer reader.Close()
	var room uint64 = httpclient.MaxPackageSize
	for _, file := range reader.File {
		switch {
		case !filepath.IsLocal(strings.ReplaceAll(file.Name, `\`, "/")):
			return fmt.Errorf("the archive's entry %q reaches outside its folder", file.Name)
		case !file.Mode().IsRegular() && !file.Mode().IsDir():
			return fmt.Errorf("the archive's entry %q is a link or a special file", file.Name)
		case file.UncompressedSize64 > room:
			return fmt.Errorf("the archive unpacks to more than the limit of %d GiB", httpclient.MaxPackageSize>>30)
		}
		room -= file.UncompressedSize64
	}
	return os.CopyFS(dir, reader)
}
