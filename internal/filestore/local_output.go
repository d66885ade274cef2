package filestore

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path"

	"github.com/orieldb/oriel/sql/pgerr"
)

// localOutput is written under a hidden name beside its place, and renamed once it is on the disk.
type localOutput struct {
	top              *os.Root
	location         string
	final, temporary string
	folder           bool
	// open is the file being written, and folders those that have new entries.
	open    *os.File
	folders map[string]bool
	// written has the names of the files, and handedOver says that another process will commit them.
	written    []string
	handedOver bool
}

func (f *folder) create(_ context.Context, name string, folder bool) (Output, error) {
	at, err := f.resolve(name)
	if err != nil {
		return nil, err
	}
	o := &localOutput{location: f.path(name), final: at.name, folder: folder, folders: map[string]bool{}}
	o.temporary = path.Join(path.Dir(at.name), ".oriel-"+rand.Text())
	if info, err := os.Lstat(at.String()); err == nil {
		children, _ := os.ReadDir(at.String()) // If it cannot be read, the renaming decides.
		switch {
		case folder && (!info.IsDir() || len(children) > 0):
			return nil, notEmpty(o.location)
		case !folder && !info.Mode().IsRegular():
			return nil, pgerr.New(pgerr.WrongObjectType, `"%s" is not a regular file`, o.location)
		}
	}
	o.top, err = os.OpenRoot(at.top)
	if err != nil {
		return nil, o.check(err)
	}
	return o, nil
}

func (o *localOutput) check(err error) error {
	if err == nil {
		return nil
	}
	return localError("write", o.location, err)
}

// makeFolders prepares for a file of the output, and returns where that is until the commit.
func (o *localOutput) makeFolders(name string) (string, error) {
	name = path.Join(o.temporary, name)
	for dir := path.Dir(name); !o.folders[dir]; dir = path.Dir(dir) {
		o.folders[dir] = true
	}
	return name, o.top.MkdirAll(path.Dir(name), 0o755)
}

func (o *localOutput) Create(name string) (io.WriteCloser, error) {
	o.written = append(o.written, name)
	name, err := o.makeFolders(name)
	if err != nil {
		return nil, o.check(err)
	}
	o.open, err = o.top.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	return o, o.check(err)
}

func (o *localOutput) Write(p []byte) (int, error) {
	n, err := o.open.Write(p)
	return n, o.check(err)
}

func (o *localOutput) Close() error { return o.check(errors.Join(o.open.Sync(), o.open.Close())) }

func (o *localOutput) Commit() error {
	if o.folder {
		if err := o.top.MkdirAll(o.temporary, 0o755); err != nil { // It may have no files.
			return o.check(err)
		}
		if err := o.top.RemoveAll(path.Join(o.temporary, attemptsFolder)); err != nil {
			return o.check(err)
		}
		if info, err := o.top.Lstat(o.final); err == nil && (!info.IsDir() || o.top.Remove(o.final) != nil) {
			return notEmpty(o.location)
		}
	}
	for dir := range o.folders {
		if err := o.sync(dir); err != nil {
			return err
		}
	}
	if err := o.top.Rename(o.temporary, o.final); err != nil {
		return o.check(err)
	}
	return o.sync(path.Dir(o.final))
}

func (o *localOutput) sync(name string) error {
	dir, err := o.top.Open(name)
	if err != nil {
		return o.check(err)
	}
	return o.check(errors.Join(dir.Sync(), dir.Close()))
}

// Discard reports nothing: what it fails to remove has a hidden name, which no pattern matches.
func (o *localOutput) Discard() {
	if o.open != nil {
		_ = o.open.Close()
	}
	if !o.handedOver {
		_ = o.top.RemoveAll(o.temporary)
	}
	_ = o.top.Close()
}
