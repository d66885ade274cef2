package kv

import (
	"errors"
	"os"
	"strings"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func syncDirectory(fs vfs.FS, path string) error {
	dir, err := fs.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// The shares of the process's limit on open files that the two Pebble stores may keep open, as
// divisors. The rest is for connections, logs, and the files that are being written.
const (
	storeFileShare = 4
	spillFileShare = 8
)

func openFilesFor(share uint64) int {
	const most = 4096
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		limit.Cur = 256 // The least that systems start with.
	}
	return int(min(limit.Cur/share, most))
}

// makePrivate creates a directory that only its owner can enter, or makes an existing one so.
func makePrivate(fs vfs.FS, path string) error {
	if err := fs.MkdirAll(path, 0o700); err != nil {
		return err
	}
	if vfs.Root(fs) != vfs.Default {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	return os.Chmod(path, 0o700)
}

// orderedFS makes a new manifest durable before the marker that points at it. Pebble syncs their
// directory once for both, so a crash could keep only the marker, and the store would not open.
type orderedFS struct{ vfs.FS }

func (fs orderedFS) Unwrap() vfs.FS { return fs.FS }

func (fs orderedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if strings.HasPrefix(fs.PathBase(name), "marker.") {
		if err := syncDirectory(fs.FS, fs.PathDir(name)); err != nil {
			return nil, err
		}
	}
	return fs.FS.Create(name, category)
}

// unsyncedFS makes syncs free, for files that are worthless after a crash.
type unsyncedFS struct{ vfs.FS }

type unsyncedFile struct{ vfs.File }

func (unsyncedFile) Sync() error                { return nil }
func (unsyncedFile) SyncData() error            { return nil }
func (unsyncedFile) SyncTo(int64) (bool, error) { return true, nil }

func unsynced(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return unsyncedFile{file}, nil
}

func (fs unsyncedFS) Unwrap() vfs.FS { return fs.FS }

func (fs unsyncedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := unsynced(fs.FS.Create(name, category))
	if err != nil || fs.PathBase(fs.PathDir(name)) != stagingDir {
		return file, err
	}
	return &reopenedFile{File: file, fs: fs.FS, path: name}, file.Close()
}

// reopenedFile is a file that is only appended to, and is open only during a write. Statements may be
// writing more runs at once than the process can have files.
type reopenedFile struct {
	// File is closed. It serves the calls that do nothing.
	vfs.File
	fs   vfs.FS
	path string
	size int64
}

func (f *reopenedFile) Write(data []byte) (int, error) {
	file, err := f.fs.OpenReadWrite(f.path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return 0, err
	}
	n, err := file.WriteAt(data, f.size)
	f.size += int64(n)
	return n, errors.Join(err, file.Close())
}

func (f *reopenedFile) Close() error { return nil }

func (fs unsyncedFS) OpenDir(name string) (vfs.File, error) { return unsynced(fs.FS.OpenDir(name)) }
