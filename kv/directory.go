package kv

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/orieldb/oriel/kv/chunk"
)

// The entries of a data directory.
const (
	formatFile    = "FORMAT"
	lockFile      = "LOCK"
	watermarkFile = "COMMITS"
	storeDir      = "store"
	spillDir      = "spill"
	// stagingDir is inside each of those two. It holds the files that Pebble has yet to ingest.
	stagingDir = "staging"
	// unfinished marks a file that is not yet in its place.
	unfinished = ".new"

	formatText    = "Oriel data directory, format %d\n"
	watermarkText = "at least %d\n"
)

// directory is a data directory that this process has locked.
type directory struct {
	fs   vfs.FS
	path string
	lock io.Closer
}

func (d *directory) join(name string) string { return d.fs.PathJoin(d.path, name) }

// claimDirectory locks a directory that is empty or ours, and touches no other.
func claimDirectory(files vfs.FS, path string) (*directory, error) {
	d := &directory{fs: files, path: path}
	if err := d.create(path); err != nil {
		return nil, err
	}
	if _, err := d.initialised(); err != nil {
		return nil, err
	}
	if err := d.claimInProcess(); err != nil {
		return nil, err
	}
	lock, err := files.Lock(d.join(lockFile))
	if err != nil {
		d.releaseInProcess()
		if errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		return nil, fmt.Errorf("%w: %w", errInUse, err)
	}
	d.lock = lock
	return d, nil
}

var errInUse = errors.New("it is in use by another server")

// claimed has the directories that this process has open. The lock on a file does not exclude its own
// process, and a directory can have many names.
var claimed = struct {
	sync.Mutex
	identities map[*directory]os.FileInfo
}{identities: map[*directory]os.FileInfo{}}

func (d *directory) claimInProcess() error {
	if vfs.Root(d.fs) != vfs.Default {
		return nil
	}
	identity, err := os.Stat(d.path)
	if err != nil {
		return err
	}
	claimed.Lock()
	defer claimed.Unlock()
	for _, other := range claimed.identities {
		if os.SameFile(identity, other) {
			return errInUse
		}
	}
	claimed.identities[d] = identity
	return nil
}

func (d *directory) releaseInProcess() {
	claimed.Lock()
	defer claimed.Unlock()
	delete(claimed.identities, d)
}

func (d *directory) release() error {
	defer d.releaseInProcess()
	return d.lock.Close()
}

// create makes a directory and its parents, durably.
func (d *directory) create(path string) error {
	parent := d.fs.PathDir(path)
	if _, err := d.fs.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := d.create(parent); err != nil {
		return err
	}
	if err := d.fs.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return syncDirectory(d.fs, parent)
}

func (d *directory) initialised() (bool, error) {
	names, err := d.fs.List(d.path)
	if err != nil {
		return false, err
	}
	if slices.Contains(names, formatFile) {
		version, err := d.readNumber(formatFile, formatText)
		if err == nil && (version < 1 || version > FormatVersion) {
			err = fmt.Errorf("it has format %d, and this version of Oriel reads formats 1 to %d",
				version, FormatVersion)
		}
		return true, err
	}
	foreign := slices.ContainsFunc(names, func(name string) bool { return name != lockFile && name != "lost+found" })
	if foreign && !slices.Contains(names, formatFile+unfinished) {
		return false, errors.New("it is not empty, and is not an Oriel data directory")
	}
	return false, nil
}

// initialise creates an empty store, unless there is one. It can be interrupted at any point.
func (d *directory) initialise(options *pebble.Options) error {
	if done, err := d.initialised(); done || err != nil {
		return err
	}
	if err := d.prepare(formatFile, formatText, FormatVersion); err != nil {
		return err
	}
	if err := errors.Join(syncDirectory(d.fs, d.path), d.fs.RemoveAll(d.join(storeDir))); err != nil {
		return err
	}
	// The store is opened once without use, as its first log predates the format that is asked for.
	db, err := pebble.Open(d.join(storeDir), options)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Close(), d.setWatermark(0)); err != nil {
		return err
	}
	return d.place(formatFile)
}

// upgrade gives a directory of an earlier format the present number. That must be durable before
// anything is written that an earlier release would misread.
func (d *directory) upgrade() error {
	version, err := d.readNumber(formatFile, formatText)
	if err != nil || version == FormatVersion {
		return err
	}
	if err := d.prepare(formatFile, formatText, FormatVersion); err != nil {
		return err
	}
	return d.place(formatFile)
}

// setWatermark records, outside Pebble, a commit that is known to be durable. Pebble takes damage at
// the end of its log or manifest for the trace of a crash; the watermark tells the two apart.
func (d *directory) setWatermark(commit uint64) error {
	if err := d.prepare(watermarkFile, watermarkText, commit); err != nil {
		return err
	}
	return d.place(watermarkFile)
}

// checkWatermark opens the store read-only, so a damaged one is left as it was found.
func (d *directory) checkWatermark(options *pebble.Options) error {
	expected, err := d.readNumber(watermarkFile, watermarkText)
	if err != nil {
		return err
	}
	options.ReadOnly = true
	db, err := pebble.Open(d.join(storeDir), options)
	if err != nil {
		return err
	}
	var found uint64
	value, closer, err := db.Get(clockKey)
	if err == nil {
		found = chunk.NewReader(value).Uvarint()
		err = closer.Close()
	} else if errors.Is(err, pebble.ErrNotFound) {
		err = nil
	}
	if err == nil && found < expected {
		err = damaged("it is damaged: it held %d commits, and only %d can be read", expected, found)
	}
	return errors.Join(err, db.Close())
}

func (d *directory) readNumber(name, format string) (number uint64, err error) {
	file, err := d.fs.Open(d.join(name))
	if err != nil {
		return 0, err
	}
	_, err = fmt.Fscanf(file, format, &number)
	if err != nil {
		err = fmt.Errorf("its file %s is damaged, or is not Oriel's: %w", name, err)
	}
	return number, errors.Join(err, file.Close())
}

func (d *directory) prepare(name, format string, number uint64) error {
	file, err := d.fs.Create(d.join(name+unfinished), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, format, number)
	return errors.Join(err, file.Sync(), file.Close())
}

func (d *directory) place(name string) error {
	if err := d.fs.Rename(d.join(name+unfinished), d.join(name)); err != nil {
		return err
	}
	return syncDirectory(d.fs, d.path)
}
