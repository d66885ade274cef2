package kv

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/orieldb/oriel/kv/idset"
	"github.com/orieldb/oriel/kv/lock"
)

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

// compactAll gives each table a merge in turn, until none needs one.
func (s *Store) compactAll(ctx context.Context) (failures error) {
	for busy := true; busy && failures == nil; {
		busy = false
		for id := range s.visible.Load().tables.All() {
			merged, err := s.compactOnce(ctx, id, false)
			if !errors.Is(err, errTableChanged) {
				busy = busy || merged
				failures = errors.Join(failures, err)
			}
		}
		// On a nearly full disk, the next merge needs the space that the last has freed.
		failures = errors.Join(failures, s.collectGarbage())
	}
	return failures
}

// Vacuum is Store.Vacuum for a transaction that will read no more rows. It releases its views, which
// would keep the old segments on the disk.
func (t *Txn) Vacuum(ctx context.Context, id TableID) error {
	t.store.versions.unpinViews(t)
	return t.store.Vacuum(ctx, id)
}

// Vacuum merges a table into full segments and one run, without the deleted rows that no snapshot
// sees, and frees their space. It waits for no lock, and leaves a table that is being altered.
func (s *Store) Vacuum(ctx context.Context, id TableID) error {
	// Writers could keep it going for ever; this is more than the table as it is can need.
	const roundsPerSegment = 4
	rounds := 0
	for range s.visible.Load().tables.Get(id).all() {
		rounds += roundsPerSegment
	}
	for range rounds {
		if err := s.collectGarbage(); err != nil {
			return err
		}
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
	p := s.pinVisible()
	defer s.versions.unpin(p)
	t = p.state.tables.Get(id)
	if t == nil || t == memo.settled && memo.purgeable == t.deleted.Len() && !full {
		return false, nil
	}
	// While a transaction has the table to itself, the merge could not be installed.
	if s.shareStorage(id, func() error { return nil }) != nil {
		return false, nil
	}
	c := compaction{builder: builder{store: s}, table: t, dead: s.purgeable(id, t), full: full}
	defer func() { s.versions.retire(c.written) }()
	if err := c.choose(); err != nil {
		return false, err
	}
	if c.inputs == nil {
		if !c.postponed {
			memo.settled, memo.purgeable = t, c.dead.Len()
		}
		return false, nil
	}
	markCompacting(c.inputs, true)
	defer markCompacting(c.inputs, false)
	err = c.run(ctx, id)
	return err == nil, err
}

// compaction is one merge of a table's segments, or of those of one of its indexes.
type compaction struct {
	builder
	table *table
	// dead are the deleted rows that no snapshot sees.
	dead idset.Set
	// full goes on until nothing is left to gain, as VACUUM does.
	full bool

	inputs []*segment
	index  *Index
	// postponed says that a merge is due, and the disk has no room for it.
	postponed bool
}

// choose sets the inputs, unless nothing is to be done. When the disk has no room for the merge that
// is due, it settles for a small one that frees some.
func (c *compaction) choose() error {
	wasteful, err := c.store.wasteful(c.table, c.dead, c.full)
	if err != nil {
		return err
	}
	c.inputs = c.store.options.chooseRows(c.table, wasteful, c.full)
	if c.inputs != nil && !c.hasRoom() {
		c.inputs = nil
		first := slices.IndexFunc(c.table.segments, func(seg *segment) bool { return wasteful[seg] })
		if first >= 0 {
			c.inputs, c.reclaims = c.table.segments[first:first+1], true
		}
	}
	if c.inputs != nil {
		c.table.shared.compaction.counted = 0
		return nil
	}
	for i := range c.table.schema.Indexes {
		c.index = &c.table.schema.Indexes[i]
		c.inputs = chooseEntries(c.table, c.index, c.full)
		if c.inputs == nil {
			continue
		}
		if c.hasRoom() {
			return nil
		}
		c.reclaims = staleEntryCount(c.table, c.index) > 0 && encodedSize(c.inputs)+reclaimReserve < c.store.disk.free()
		if c.reclaims {
			return nil
		}
	}
	c.inputs = nil
	return nil
}

// hasRoom reports whether the disk can hold the inputs twice, as it must until the merge is installed.
func (c *compaction) hasRoom() bool {
	room := c.store.disk.checkSpace(diskReserve+encodedSize(c.inputs)) == nil
	c.postponed = c.postponed || !room
	return room
}

func encodedSize(segments []*segment) (bytes uint64) {
	for _, seg := range segments {
		bytes += uint64(seg.bytes)
	}
	return bytes
}

func (c *compaction) run(ctx context.Context, id TableID) (err error) {
	var m *merge
	if c.index == nil {
		m, err = c.mergeRows(ctx, c.table, c.inputs, c.dead)
	} else {
		m, err = c.mergeEntries(ctx, c.table, c.index, c.inputs)
	}
	if err != nil {
		return err
	}
	return c.store.shareStorage(id, func() error {
		added, err := c.store.commit(func(e *edit) error {
			current := e.next.tables.Get(id)
			if current == nil || current.schema != c.table.schema {
				return errTableChanged
			}
			merged := m.applyTo(current)
			if merged == nil {
				return errTableChanged
			}
			e.reclaims = c.reclaims
			e.setTable(id, merged)
			return nil
		})
		c.written = difference(c.written, added)
		return err
	})
}

func markCompacting(segments []*segment, compacting bool) {
	for _, seg := range segments {
		seg.compacting.Store(compacting)
	}
}

// shareStorage does some work unless a transaction has the table to itself. That one works on a copy,
// whose commit would undo a merge.
func (s *Store) shareStorage(id TableID, work func() error) error {
	owner := s.locks.NewOwner()
	defer owner.ReleaseTo(0)
	if _, err := owner.Acquire(lock.Wait{Never: true}, storageLock(id), lock.AccessShare); err != nil {
		return errTableChanged
	}
	return work()
}

// wasteful returns the segments that hold enough dead rows to be rewritten.
func (s *Store) wasteful(t *table, dead idset.Set, full bool) (map[*segment]bool, error) {
	// Counting reads row ids, so it waits for the dead to have grown by a good part.
	memo := &t.shared.compaction
	memo.counted = min(memo.counted, dead.Len())
	if !full && dead.Len() <= memo.counted+memo.counted/8 {
		return nil, nil
	}
	memo.counted = dead.Len()
	wasteful := map[*segment]bool{}
	r := s.newReader(t.schema, nil, dead)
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
