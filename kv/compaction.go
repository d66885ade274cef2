package kv

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/orieldb/oriel/kv/idset"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	// maintenancePeriod is also how soon the cache gives way to a statement that has stopped reading.
	maintenancePeriod = 100 * time.Millisecond
	watermarkPeriod   = time.Second
	retryPeriod       = 10 * time.Second
)

type background struct {
	stop       context.CancelFunc
	running    sync.WaitGroup
	collecting sync.Mutex
	watermark  uint64
}

// compactionState is what compaction remembers of a table. Its mutex admits one merge at a time.
type compactionState struct {
	sync.Mutex
	// settled is the last version that needed nothing, with purgeable dead rows.
	settled   *table
	purgeable int
	// counted is how many dead rows there were when they were last counted segment by segment.
	counted int
}

var errTableChanged = errors.New("the table changed during the merge")

// runBackground does the background work until ctx ends. Merges can be long, so they have their own goroutine.
func (s *Store) runBackground(ctx context.Context) {
	s.background.running.Go(func() { s.repeat(ctx, watermarkPeriod, s.raiseWatermark) })
	s.background.running.Go(func() { s.repeat(ctx, maintenancePeriod, func() error { return s.compactAll(ctx) }) })
	s.repeat(ctx, maintenancePeriod, func() error {
		s.cache.trim()
		return s.collectGarbage()
	})
}

func (s *Store) repeat(ctx context.Context, period time.Duration, work func() error) {
	attempt := func() (err error) {
		defer pgerr.Recover(&err)
		return work()
	}
	for pause := period; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = period
		if err := attempt(); err != nil && ctx.Err() == nil {
			s.options.Log.Warn("storage maintenance failed, and will be tried again", "error", err)
			pause = retryPeriod
		}
	}
}

func (s *Store) raiseWatermark() error {
	stored := s.visible.Load().stored
	if stored == s.background.watermark {
		return nil
	}
	err := s.directory.setWatermark(stored)
	if err == nil {
		s.background.watermark = stored
	}
	return err
}

// compactAll gives each table a merge in turn, until none needs one.
func (s *Store) compactAll(ctx context.Context) (failures error) {
	for busy := true; busy && failures == nil; {
		busy = false
		for id := range s.visible.Load().tables.All() {
			merged, err := s.compactOnce(ctx, id, false)
			if !errors.Is(err, errTableChanged) {
				busy, failures = busy || merged, errors.Join(failures, err)
			}
		}
	}
	return failures
}

// Vacuum merges a table into full segments and one run, without the deleted rows that no snapshot
// sees, and frees their space. It waits for no lock, and leaves a table that is being altered.
func (s *Store) Vacuum(ctx context.Context, id TableID) error {
	// Writers could keep it going for ever; this is more than the table as it is can need.
	rounds := 0
	for range s.visible.Load().tables.Get(id).all() {
		rounds += 4
	}
	for ; rounds > 0; rounds-- {
		merged, err := s.compactOnce(ctx, id, true)
		if err != nil && !errors.Is(err, errTableChanged) {
			return err
		}
		if !merged {
			break
		}
	}
	return s.collectGarbage()
}

// compactOnce does one merge, if the table needs any. It works on a snapshot and holds no lock until the
// end, so it keeps nobody waiting, and its work is thrown away if the table was altered meanwhile.
func (s *Store) compactOnce(ctx context.Context, id TableID, full bool) (merged bool, err error) {
	t := s.visible.Load().tables.Get(id)
	if t == nil {
		return false, nil
	}
	memo := &t.shared.compaction
	memo.Lock()
	defer memo.Unlock()
	p := s.pin(nil)
	defer s.versions.unpin(p)
	if t = p.state.tables.Get(id); t == nil || t == memo.settled && memo.purgeable == t.deleted.Len() && !full {
		return false, nil
	}
	b := &builder{store: s}
	defer func() { s.versions.retire(b.written) }()
	dead := s.purgeable(id, t)
	wasteful, err := s.wasteful(t, dead, full)
	if err != nil {
		return false, err
	}
	var m *merge
	if inputs := s.options.chooseRows(t, wasteful, full); inputs != nil {
		markCompacting(inputs, true)
		defer markCompacting(inputs, false)
		memo.counted = 0
		m, err = b.mergeRows(ctx, t, inputs, dead)
	}
	for i := 0; m == nil && i < len(t.schema.Indexes); i++ {
		if inputs := chooseEntries(t, &t.schema.Indexes[i], full); inputs != nil {
			m, err = b.mergeEntries(ctx, t, &t.schema.Indexes[i], inputs)
		}
	}
	if m == nil {
		memo.settled, memo.purgeable = t, dead.Len()
	}
	if m == nil || err != nil {
		return false, err
	}
	added, err := s.install(id, t.schema, m)
	b.written = difference(b.written, added)
	return err == nil, err
}

func markCompacting(segments []*segment, claimed bool) {
	for _, seg := range segments {
		seg.compacting.Store(claimed)
	}
}

func (s *Store) install(id TableID, schema *Schema, m *merge) (added []*segment, err error) {
	// A transaction that has the table to itself works on a copy, which would undo the merge.
	owner := s.locks.NewOwner()
	defer owner.ReleaseTo(0)
	if _, err := owner.Acquire(lock.Wait{Never: true}, storageLock(id), lock.AccessShare); err != nil {
		return nil, errTableChanged
	}
	return s.commit(func(e *edit) error {
		t := e.next.tables.Get(id)
		if t == nil || t.schema != schema {
			return errTableChanged
		}
		if t = m.applyTo(t); t == nil {
			return errTableChanged
		}
		e.setTable(id, t)
		return nil
	})
}

// wasteful returns the segments that hold enough dead rows to be rewritten.
func (s *Store) wasteful(t *table, dead idset.Set, full bool) (map[*segment]bool, error) {
	// Counting reads row ids, so it waits for the dead to have grown by a good part.
	memo := &t.shared.compaction
	if memo.counted = min(memo.counted, dead.Len()); !full && dead.Len() <= memo.counted+memo.counted/8 {
		return nil, nil
	}
	memo.counted = dead.Len()
	wasteful, r := map[*segment]bool{}, s.newReader(t.schema, nil, dead)
	for _, seg := range t.segments {
		enough := seg.rows/deadShare + 1
		if full {
			enough = 1
		}
		if dead.Count(seg.idRange()) < enough {
			continue
		}
		if err := r.open(seg); err != nil {
			return nil, err
		}
		wasteful[seg] = seg.rows-r.read(0, seg.rows).Rows >= enough
	}
	return wasteful, nil
}
