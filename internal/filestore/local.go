package filestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/orieldb/oriel/sql/pgerr"
)

// disk is the local roots. A link may lead from one to another.
type disk struct {
	folders []*folder
	private fs.FileInfo
}

// folder is a local root.
type folder struct {
	disk *disk
	// given is its absolute path, and real that with all links followed.
	given, real string
}

func (d *disk) add(location, private string) (_ *folder, err error) {
	if private != "" {
		d.private, err = os.Stat(private)
		if err != nil {
			return nil, err
		}
	}
	f := &folder{disk: d}
	f.given, err = filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	f.real, err = filepath.EvalSymlinks(f.given)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(f.real)
	if location == "" || err != nil || !info.IsDir() {
		return nil, errors.New("it is not a folder")
	}
	if d.isPrivate(f.real, "/") {
		return nil, errors.New("it is in the data directory")
	}
	d.folders = append(d.folders, f)
	return f, nil
}

// isPrivate looks at each folder from a real path up to top. It compares identities and not
// names, as a file system may ignore case, or have a folder mounted twice.
func (d *disk) isPrivate(real, top string) bool {
	for ; d.private != nil; real = filepath.Dir(real) {
		info, err := os.Stat(real)
		if err == nil && os.SameFile(info, d.private) {
			return true
		}
		if real == top {
			break
		}
	}
	return false
}

func below(top, location string) (name string, ok bool) {
	if location == top {
		return "", true
	}
	return strings.CutPrefix(location, strings.TrimSuffix(top, "/")+"/")
}

func (f *folder) contains(location string) (string, bool) {
	if name, ok := below(f.given, location); ok {
		return name, true
	}
	return below(f.real, location)
}

func (f *folder) path(name string) string { return filepath.Join(f.given, name) }

// place is a path with no links in it, by the real path of its root and its name below that.
// It is opened through os.Root, so that a link which appears later cannot lead out either.
type place struct{ top, name string }

func (p place) String() string { return filepath.Join(p.top, p.name) }

// resolve follows the links in a name, of which the end need not exist, and checks where they lead.
func (f *folder) resolve(name string) (place, error) {
	existing, missing := filepath.Join(f.real, name), ""
	real, err := filepath.EvalSymlinks(existing)
	for isAbsent(err) {
		existing, missing = filepath.Dir(existing), filepath.Join(filepath.Base(existing), missing)
		real, err = filepath.EvalSymlinks(existing)
	}
	if err != nil {
		return place{}, localError("open", f.path(name), err)
	}
	for _, root := range f.disk.folders {
		inside, ok := below(root.real, real)
		if ok && f.disk.isPrivate(real, root.real) {
			return place{}, denied(f.path(name), "It is in the data directory.")
		}
		if ok {
			return place{root.real, path.Join(inside, missing)}, nil
		}
	}
	return place{}, denied(f.path(name), outsideRoots)
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// localError leaves out the path that the system names, which may be that of a link's target.
func localError(verb, location string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	failure := pgerr.From(failed(verb, location, err))
	switch {
	case errors.Is(err, fs.ErrPermission):
		failure.Code = pgerr.InsufficientPrivilege
	case errors.Is(err, syscall.ENOSPC):
		failure.Code = pgerr.DiskFull
	}
	return failure
}

// version includes the time of the last change to the inode, which no program can set back.
func version(stat *unix.Stat_t) string {
	return fmt.Sprint(stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}

// walk is a listing under way.
type walk struct {
	*folder
	ctx     context.Context
	entries []Entry
}

func (f *folder) list(ctx context.Context, pattern, within glob) ([]Entry, error) {
	w := walk{folder: f, ctx: ctx}
	name, rest := pattern.fixed()
	err := w.visit(name, rest)
	if err == nil && len(w.entries)+len(rest) == 0 && within != nil {
		err = w.visit(name, within)
	}
	return w.entries, err
}

// visit adds the files below a name that match rest or, if that is empty, the file of that name.
func (w *walk) visit(name string, rest glob) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	at, err := w.resolve(name)
	if err != nil {
		return err
	}
	if len(rest) == 0 {
		return w.add(name, at)
	}
	children, err := os.ReadDir(at.String())
	if isAbsent(err) {
		return nil
	}
	if err != nil {
		return localError("list", w.path(name), err)
	}
	for _, child := range children {
		if err := w.visitChild(path.Join(name, child.Name()), child, rest); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) visitChild(name string, child fs.DirEntry, rest glob) error {
	if child.IsDir() {
		info, err := child.Info()
		if err == nil && os.SameFile(info, w.disk.private) {
			return nil
		}
	}
	if rest[0] == anyDepth {
		// As in a shell, it follows no links, which could go in circles.
		if child.IsDir() && !IsAuxiliary(child.Name()) {
			if err := w.visit(name, rest); err != nil {
				return err
			}
		}
		rest = rest[1:]
	}
	if !matchPart(rest[0], child.Name()) || len(rest) > 1 && child.Type().IsRegular() {
		return nil
	}
	return w.visit(name, rest[1:])
}

func (w *walk) add(name string, at place) error {
	var stat unix.Stat_t
	err := unix.Lstat(at.String(), &stat)
	switch {
	case isAbsent(err):
	case err != nil:
		return localError("open", w.path(name), err)
	case stat.Mode&unix.S_IFMT == unix.S_IFREG:
		w.entries = append(w.entries, Entry{Path: w.path(name), Name: name, Size: stat.Size, Version: version(&stat)})
	case stat.Mode&unix.S_IFMT == unix.S_IFLNK:
		return pgerr.New(pgerr.UndefinedFile, `"%s" is a link to a file that does not exist`, w.path(name))
	case stat.Mode&unix.S_IFMT != unix.S_IFDIR:
		return pgerr.New(pgerr.WrongObjectType, `"%s" is not a regular file`, w.path(name))
	}
	return nil
}

func (f *folder) open(entry Entry) (Reader, error) {
	at, err := f.resolve(entry.Name)
	if err != nil {
		return nil, err
	}
	top, err := os.OpenRoot(at.top)
	if err != nil {
		return nil, localError("open", entry.Path, err)
	}
	defer func() { _ = top.Close() }()
	// It must not wait, should a named pipe have taken the file's place.
	file, err := top.OpenFile(at.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if isAbsent(err) {
		return nil, changed(entry.Path)
	}
	if err != nil {
		return nil, localError("open", entry.Path, err)
	}
	return &localReader{file: file, entry: entry}, nil
}

type localReader struct {
	file  *os.File
	entry Entry
}

// ReadAt checks the version afterwards, as a write changes the file's times before its bytes.
func (r *localReader) ReadAt(_ context.Context, p []byte, offset int64) error {
	_, err := r.file.ReadAt(p, offset)
	var stat unix.Stat_t
	if unix.Fstat(int(r.file.Fd()), &stat) != nil || version(&stat) != r.entry.Version {
		return changed(r.entry.Path)
	}
	if err != nil {
		return localError("read", r.entry.Path, err)
	}
	return nil
}

func (r *localReader) Remote() bool { return false }

func (r *localReader) Close() { _ = r.file.Close() } // It was only read.
