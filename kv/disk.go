package kv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/orieldb/oriel/sql/pgerr"
)

// disk is a Pebble store whose large values arrive as whole files and leave by excision,
// so that they are written once, and their space comes back at once.
type disk struct {
	*pebble.DB
	options *pebble.Options
	dir     string
	files   atomic.Uint64
	ballast ballast
	// syncing has an element for each file that an ingestion is syncing.
	syncing chan struct{}
}

// pebbleLog sends Pebble's messages to the server's log.
type pebbleLog struct {
	log  *slog.Logger
	halt func(error)
}

func (pebbleLog) Infof(string, ...any) {}

func (l pebbleLog) Errorf(format string, args ...any) {
	l.log.Error("storage error", "error", fmt.Sprintf(format, args...))
}

// Fatalf must not return, or Pebble would report a failed commit as done.
func (l pebbleLog) Fatalf(format string, args ...any) { l.halt(fmt.Errorf(format, args...)) }

func pebbleOptions(fs vfs.FS, log pebbleLog) *pebble.Options {
	const mostFailedFlushes = 20
	var failedFlushes atomic.Int32
	options := &pebble.Options{
		FS: orderedFS{fs}, Logger: log,
		// The first format that tells a damaged log from one that a crash cut short.
		FormatMajorVersion: pebble.FormatWALSyncChunks,
		CacheSize:          8 << 20,
		MemTableSize:       4 << 20,
		MaxOpenFiles:       openFilesFor(storeFileShare),
		EventListener: &pebble.EventListener{
			// With a listener, damage fails the read that meets it, and not the process.
			DataCorruption: func(info pebble.DataCorruptionInfo) {
				log.log.Error("damaged file", "path", info.Path, "error", info.Details.Error())
			},
			// Pebble retries a flush for ever, while writers hang.
			FlushEnd: func(info pebble.FlushInfo) {
				if info.Err == nil {
					failedFlushes.Store(0)
				} else if failedFlushes.Add(1) == mostFailedFlushes {
					log.halt(info.Err)
				}
			},
		},
	}
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings {
		return pebble.UniformDBCompressionSettings(sstable.SnappyCompression)
	})
	return options
}

func (d *disk) stagingDir() string { return d.options.FS.PathJoin(d.dir, stagingDir) }

func openDisk(dir string, options *pebble.Options) (*disk, error) {
	if err := makePrivate(options.FS, dir); err != nil {
		return nil, err
	}
	db, err := pebble.Open(dir, options)
	if err != nil {
		return nil, err
	}
	options.EnsureDefaults()
	d := &disk{DB: db, options: options, dir: dir, syncing: make(chan struct{}, concurrentSyncs)}
	err = options.FS.RemoveAll(d.stagingDir())
	if err == nil {
		err = options.FS.MkdirAll(d.stagingDir(), 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return d, nil
}

// diskError gives an error of Pebble or of the file system its SQLSTATE.
func diskError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return pgerr.New(pgerr.DiskFull, "could not write: %v", err)
	case pebble.IsCorruptionError(err), errors.Is(err, pebble.ErrNotFound):
		return damaged("stored data is damaged: %v", err)
	default:
		return pgerr.New(pgerr.IOError, "could not access the data directory: %v", err)
	}
}

func (d *disk) read(key []byte) ([]byte, error) {
	value, closer, err := d.Get(key)
	if err != nil {
		return nil, diskError(err)
	}
	return bytes.Clone(value), diskError(closer.Close())
}

// stagedFile takes keys in ascending order, which can be read once it is ingested.
type stagedFile struct {
	*sstable.Writer
	disk *disk
	path string
}

// stage starts a file. The caller has checked that there is space for it.
func (d *disk) stage() (*stagedFile, error) {
	path := d.options.FS.PathJoin(d.stagingDir(), strconv.FormatUint(d.files.Add(1), 10))
	file, err := d.options.FS.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, diskError(err)
	}
	output := objstorageprovider.NewFileWritable(file)
	writer := sstable.NewWriter(output, d.options.MakeWriterOptions(0, d.TableFormat()))
	return &stagedFile{Writer: writer, disk: d, path: path}, nil
}

func (f *stagedFile) ingest() error {
	err := f.Close()
	if err == nil {
		err = f.disk.Ingest(context.Background(), []string{f.path})
	}
	if err != nil {
		_ = f.disk.options.FS.Remove(f.path) // The next start removes it otherwise.
	}
	return diskError(err)
}

func (f *stagedFile) abandon() {
	_ = f.Close() // Nothing in it is wanted.
	_ = f.disk.options.FS.Remove(f.path)
}

// remove deletes the values of the segments, or runs, from first up to but without end.
func (d *disk) remove(first, end uint64) error {
	span := pebble.KeyRange{Start: numberedKey(chunkPrefix, first), End: numberedKey(chunkPrefix, end)}
	if used, err := d.EstimateDiskUsage(span.Start, span.End); err == nil && used == 0 {
		return nil
	}
	return d.Excise(context.Background(), span)
}
