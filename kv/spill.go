package kv

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/vector"
)

// spillFileSize is where a run starts another file, which is also when free space is checked.
const spillFileSize = 32 << 20

// spills is the temporary store: a second Pebble, with no log and no syncs, opened when first needed.
type spills struct {
	mu      sync.Mutex
	disk    *disk
	lastRun atomic.Uint64
}

func (s *Store) newSpillRun() (*spillRun, error) {
	d, err := s.spillDisk()
	if err != nil {
		return nil, err
	}
	return &spillRun{disk: d, id: s.spills.lastRun.Add(1)}, nil
}

func (s *Store) spillDisk() (*disk, error) {
	p := &s.spills
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.disk == nil {
		options := pebbleOptions(unsyncedFS{s.options.fs}, s.pebbleLog())
		options.DisableWAL = true
		options.DisableAutomaticCompactions = true
		options.DisableTableStats = true
		options.CacheSize = 1 << 20
		options.MemTableSize = 256 << 10
		options.MaxOpenFiles = openFilesFor(spillFileShare)
		options.ApplyCompressionSettings(func() pebble.DBCompressionSettings {
			return pebble.UniformDBCompressionSettings(sstable.NoCompression)
		})
		opened, err := openDisk(s.directory.join(spillDir), options)
		if err != nil {
			return nil, diskError(err)
		}
		p.disk = opened
	}
	return p.disk, nil
}

func (s *Store) closeSpills() error {
	if s.spills.disk == nil {
		return nil
	}
	return errors.Join(s.spills.disk.Close(), s.options.fs.RemoveAll(s.directory.join(spillDir)))
}

// Spill is the temporary runs of one statement. It is safe for concurrent use.
type Spill struct {
	store *Store
	mu    sync.Mutex
	runs  []*spillRun
}

// NewSpill returns a spill with no runs, which costs nothing.
func (s *Store) NewSpill() *Spill { return &Spill{store: s} }

// NewRun is for flow.Query.
func (s *Spill) NewRun() (flow.Run, error) {
	run, err := s.store.newSpillRun()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, run)
	return run, nil
}

// Close deletes the runs that are still open.
func (s *Spill) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, run := range s.runs {
		run.Close()
	}
	s.runs = nil
}

// spillRun stores a batch as chunk.BatchEncoder writes it.
type spillRun struct {
	disk *disk
	id   uint64

	mu sync.Mutex
	// file holds the batches from readable on.
	file              *stagedFile
	batches, readable int
	size, fileSize    int64
	// failure ends the run, as batches were lost.
	failure error
	closed  bool
}

type spillEncoder struct {
	chunk.BatchEncoder
	batch []byte
}

var spillEncoders = sync.Pool{New: func() any { return new(spillEncoder) }}

func (r *spillRun) Append(b *vector.Batch) error {
	e := spillEncoders.Get().(*spillEncoder)
	defer spillEncoders.Put(e)
	e.batch = e.Append(e.batch[:0], b)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil && r.failure == nil {
		r.failure = r.disk.checkSpace(diskReserve)
	}
	if r.file == nil && r.failure == nil {
		r.file, r.failure = r.disk.stage()
	}
	if r.failure == nil {
		r.failure = diskError(r.file.Set(numberedKey(chunkPrefix, r.id, uint64(r.batches)), e.batch))
	}
	r.batches++
	r.size += int64(len(e.batch))
	r.fileSize += int64(len(e.batch))
	if r.fileSize >= spillFileSize {
		r.finishFile()
	}
	return r.failure
}

func (r *spillRun) finishFile() {
	if r.failure == nil && r.file != nil {
		r.failure = r.file.ingest()
		r.file, r.fileSize = nil, 0
		r.readable = r.batches
	}
}

func (r *spillRun) Flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finishFile()
	return r.failure
}

func (r *spillRun) Read(index int) (*vector.Batch, error) {
	r.mu.Lock()
	if index >= r.readable {
		r.finishFile()
	}
	err := r.failure
	r.mu.Unlock()
	if err != nil {
		return nil, err
	}
	data, err := r.disk.read(numberedKey(chunkPrefix, r.id, uint64(index)))
	if err != nil {
		return nil, err
	}
	return chunk.DecodeBatch(data)
}

func (r *spillRun) Len() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.batches
}

func (r *spillRun) Size() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.size
}

func (r *spillRun) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file != nil {
		r.file.abandon()
	}
	if r.readable > 0 && !r.closed {
		_ = r.disk.remove(r.id, r.id+1) // The whole store goes at the next start.
	}
	r.file, r.closed = nil, true
}
