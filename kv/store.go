package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/kv/lock"
)

// Options configure a Store. The zero value works.
type Options struct {
	// Memory is the server's budget. The cache of chunks uses a part of what statements leave free.
	Memory *memory.Budget
	Log    *slog.Logger

	// Tests replace the rest.
	fs vfs.FS
	// halt is called, and must not return, when it is unknown whether a commit reached the disk.
	halt func(error)
	// segment is the size of a full segment, and tail the size from which rows leave memory.
	segment, tail    size
	manualCompaction bool
}

// SegmentRows limits a segment. An insert is fastest in batches of that size; see Store.Fit.
const SegmentRows = 1 << positionBits

// A segment is also limited to a share of the memory budget, within these bounds on its decoded size.
// A merge holds a segment of up to maxMergeRuns runs, and a load three forms of one.
const (
	minSegmentBytes    = 1 << 20
	maxSegmentBytes    = 8 << 20
	segmentMemoryShare = 32
)

var (
	fullSegmentRows = tuning.Size("kv.segmentRows", SegmentRows, 4)
	fullTailRows    = min(tuning.Size("kv.tailRows", 4096, 2), fullSegmentRows/2)
)

func (o *Options) fillIn() {
	o.Memory = cmp.Or(o.Memory, memory.NewBudget(1<<30))
	o.Log = cmp.Or(o.Log, slog.Default())
	o.fs = cmp.Or(o.fs, vfs.Default)
	segmentBytes := min(max(o.Memory.Limit()/segmentMemoryShare, minSegmentBytes), maxSegmentBytes)
	o.segment = cmp.Or(o.segment, size{fullSegmentRows, int(segmentBytes)})
	o.tail = cmp.Or(o.tail, size{fullTailRows, 256 << 10})
	if o.halt == nil {
		o.halt = func(err error) {
			o.Log.Error("stopping, as storage failed; all acknowledged commits are safe", "error", err)
			os.Exit(1)
		}
	}
}

// Store is an open data directory. Its methods are safe for concurrent use.
type Store struct {
	options    Options
	directory  *directory
	disk       *disk
	cache      *cache
	summaries  summaries
	locks      lock.Manager
	sequences  sequences
	exports    exports
	spills     spills
	background background
	// indexScans has an *atomic.Int64 for each IndexID that a scan has used.
	indexScans sync.Map

	// commitMu orders commits. head is the result of the last, which may not be synced yet.
	commitMu sync.Mutex
	head     *state
	// visible is the last state that is synced. It changes under versions.mu.
	visible  atomic.Pointer[state]
	versions versions
}

// Open opens a data directory, and creates it if it is missing or empty.
func Open(path string, options Options) (*Store, error) {
	options.fillIn()
	s := &Store{options: options, cache: newCache(options.Memory)}
	if err := s.open(path); err != nil {
		if s.disk != nil {
			err = errors.Join(err, s.disk.Close())
		}
		if s.directory != nil {
			err = errors.Join(err, s.directory.release())
		}
		return nil, fmt.Errorf("cannot open data directory %q: %w", path, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	s.background.stop = stop
	if !options.manualCompaction {
		s.background.running.Go(func() { s.runBackground(ctx) })
	}
	return s, nil
}

func (s *Store) pebbleLog() pebbleLog { return pebbleLog{s.options.Log, s.options.halt} }

func (s *Store) open(path string) (err error) {
	fs := s.options.fs
	s.directory, err = claimDirectory(fs, path)
	if err != nil {
		return err
	}
	if err := s.directory.initialise(pebbleOptions(fs, s.pebbleLog())); err != nil {
		return err
	}
	if err := s.directory.checkWatermark(pebbleOptions(fs, s.pebbleLog())); err != nil {
		return err
	}
	for _, leftover := range []string{spillDir, ballastFile} {
		if err := fs.RemoveAll(s.directory.join(leftover)); err != nil {
			return err
		}
	}
	s.disk, err = openDisk(s.directory.join(storeDir), pebbleOptions(fs, s.pebbleLog()))
	if err != nil {
		return err
	}
	if err := s.load(); err != nil {
		return err
	}
	// A directory that cannot be loaded keeps its number, so the release that wrote it still takes it.
	return s.directory.upgrade()
}

// Close closes the store. All transactions, views and spills must have ended.
func (s *Store) Close() error {
	s.background.stop()
	s.background.running.Wait()
	return errors.Join(
		s.disk.dropBallast(), s.collectGarbage(), s.saveSequences(), s.disk.Flush(), s.raiseWatermark(),
		s.closeSpills(), s.disk.Close(), s.directory.release())
}
