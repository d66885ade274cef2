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
	// upkeepPeriod is also how soon the cache gives way to a statement that has stopped reading.
	upkeepPeriod    = 100 * time.Millisecond
	watermarkPeriod = time.Second
	retryPeriod     = 10 * time.Second
)

type upkeep struct {
	stop       context.CancelFunc
	running    sync.WaitGroup
	collecting sync.Mutex
	watermark  uint64
}

// tableUpkeep is what upkeep remembers of a table. Its mutex admits one merge at a time.
type tableUpkeep struct {
	sync.Mutex
	// settled is the last version that needed nothing, with purgeable dead rows.
	settled   *table
	purgeable int
	// counted is how many dead rows there were when they were last counted segment by segment.
	counted int
}

var errOvertaken = errors.New("the table changed during the merge")

// keepUp does the background work until ctx ends. Merges can be long, so they have their own goroutine.
func (s *Store) keepUp(ctx context.Context) {
	s.upkeep.running.Go(func() { s.repeat(ctx, watermarkPeriod, s.raiseWatermark) })
	s.upkeep.running.Go(func() { s.repeat(ctx, upkeepPeriod, func() error { return s.mergeAll(ctx) }) })
	s.repeat(ctx, upkeepPeriod, func() error {
		s.cache.trim()
		return s.collectGarbage()
	})
}

func (s *Store) repeat(ctx context.Context, period time.Duration, work func() error) {
	attempt := func() (err error) {
		defer func() {
			if value := recover(); value != nil {
				err = pgerr.Recovered(value)
			}
		}()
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
			s.options.Log.Warn("storage upkeep failed, and will be tried again", "error", err)
			pause = retryPeriod
		}
	}
}

func (s *Store) raiseWatermark() error {
	stored := s.visible.Load().stored
	if stored == s.upkeep.watermark {
		return nil
	}
	err := s.directory.setWatermark(stored)
	if err == nil {
		s.upkeep.watermark = stored
	}
	return err
}

// mergeAll gives each table a merge in turn, until none needs one.
func (s *Store) mergeAll(ctx context.Context) (failures error) {
	for busy := true; busy && failures == nil; {
		busy = false
		for id := range s.visible.Load().tables {
			merged, err := s.mergeOnce(ctx, id, false)
			if !errors.Is(err, errOvertaken) {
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
	for range s.visible.Load().tables[id].all() {
		rounds += 4
	}
	for ; rounds > 0; rounds-- {
		merged, err := s.mergeOnce(ctx, id, true)
		if err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
		if !merged {
			break
		}
	}
	return s.collectGarbage()
}

// mergeOnce does one merge, if the table needs any. It works on a snapshot and holds no lock until the
// end, so it keeps nobody waiting, and its work is thrown away if the table was altered meanwhile.
func (s *Store) mergeOnce(ctx context.Context, id TableID, thorough bool) (merged bool, err error) {
	t := s.visible.Load().tables[id]
	if t == nil {
		return false, nil
	}
	memo := &t.share.upkeep
	memo.Lock()
	defer memo.Unlock()
	p := s.pin(nil)
	defer s.versions.unpin(p)
	if t = p.state.tables[id]; t == nil || t == memo.settled && memo.purgeable == t.deleted.Len() && !thorough {
		return false, nil
	}
	b := &builder{store: s}
	defer func() { s.versions.retire(b.written) }()
	dead := s.purgeable(id, t)
	wasteful, err := s.wasteful(t, dead, thorough)
	if err != nil {
		return false, err
	}
	var m *merge
	if inputs := s.options.chooseRows(t, wasteful, thorough); inputs != nil {
		claim(inputs, true)
		defer claim(inputs, false)
		memo.counted = 0
		m, err = b.mergeRows(ctx, t, inputs, dead)
	}
	for i := 0; m == nil && i < len(t.schema.Indexes); i++ {
		if inputs := chooseEntries(t, &t.schema.Indexes[i], thorough); inputs != nil {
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

func claim(segments []*segment, claimed bool) {
	for _, g := range segments {
		g.claimed.Store(claimed)
	}
}

func (s *Store) install(id TableID, schema *Schema, m *merge) (added []*segment, err error) {
	// A transaction that has the table to itself works on a copy, which would undo the merge.
	owner := s.locks.NewOwner()
	defer owner.ReleaseTo(0)
	if _, err := owner.Acquire(lock.Wait{Never: true}, storageLock(id), lock.AccessShare); err != nil {
		return nil, errOvertaken
	}
	return s.commit(func(e *edit) error {
		t := e.next.tables[id]
		if t == nil || t.schema != schema {
			return errOvertaken
		}
		if t = m.applyTo(t); t == nil {
			return errOvertaken
		}
		e.setTable(id, t)
		return nil
	})
}

// wasteful returns the segments that hold enough dead rows to be rewritten.
func (s *Store) wasteful(t *table, dead idset.Set, thorough bool) (map[*segment]bool, error) {
	// Counting reads row ids, so it waits for the dead to have grown by a good part.
	memo := &t.share.upkeep
	if memo.counted = min(memo.counted, dead.Len()); !thorough && dead.Len() <= memo.counted+memo.counted/8 {
		return nil, nil
	}
	memo.counted = dead.Len()
	wasteful, r := map[*segment]bool{}, s.newReader(t.schema, nil, dead)
	for _, g := range t.segments {
		enough := g.rows/deadShare + 1
		if thorough {
			enough = 1
		}
		if dead.Count(g.idRange()) < enough {
			continue
		}
		if err := r.open(g); err != nil {
			return nil, err
		}
		wasteful[g] = g.rows-r.read(0, g.rows).Rows >= enough
	}
	return wasteful, nil
}
