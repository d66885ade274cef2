package kv

import (
	"maps"
	"slices"
	"sync"

	"github.com/orieldb/oriel/internal/persistent"
	"github.com/orieldb/oriel/kv/idset"
)

// state is everything as of one commit. It is immutable.
type state struct {
	commit uint64
	// stored is the last commit that wrote anything to the log.
	stored uint64
	tables persistent.Map[TableID, *table]
	meta   *Metadata
	// updates is the newest link of the chain that leads from old rows to what replaced them.
	updates *updateLink
	// synced is closed once the state is durable.
	synced chan struct{}
}

// versions knows which states are in use, and so which segments can leave the disk.
type versions struct {
	// mu is taken last: no other mutex is taken while it is held.
	mu   sync.Mutex
	pins map[*pin]struct{}
	// epoch counts retirements, and so tells the pins from before one from those after it.
	epoch   uint64
	retired []retiredSegment
	// onDisk holds the ids of all segments that have chunks in Pebble, or are about to.
	onDisk      map[uint64]struct{}
	lastSegment uint64
}

// pin keeps the segments of a state readable. One that is also for uncommitted writes keeps all
// others that existed when it was made: those up to lastSegment that were not retired before epoch.
type pin struct {
	state              *state
	lastSegment, epoch uint64
	// txn is set for the pin of a view.
	txn *Txn
}

type retiredSegment struct {
	*segment
	epoch uint64
}

func (p *pin) keeps(seg retiredSegment) bool {
	inState := seg.addedBy <= p.state.commit && p.state.commit < seg.removedBy
	return inState || seg.id <= p.lastSegment && p.epoch <= seg.epoch
}

// pin completes a pin, and puts it in force. Its state is the visible one, unless it has another
// that is pinned already.
func (s *Store) pin(p *pin, uncommitted bool) *pin {
	v := &s.versions
	v.mu.Lock()
	defer v.mu.Unlock()
	if p.state == nil {
		p.state = s.visible.Load()
	}
	if uncommitted {
		p.lastSegment, p.epoch = v.lastSegment, v.epoch
	}
	v.pins[p] = struct{}{}
	return p
}

// pinVisible pins the visible state.
func (s *Store) pinVisible() *pin { return s.pin(new(pin), false) }

// pinEverything pins the visible state, and all that any transaction has written so far.
func (s *Store) pinEverything() *pin { return s.pin(new(pin), true) }

// unpinViews releases all views of a transaction.
func (v *versions) unpinViews(txn *Txn) {
	v.mu.Lock()
	defer v.mu.Unlock()
	maps.DeleteFunc(v.pins, func(p *pin, _ struct{}) bool { return p.txn == txn })
}

func (v *versions) unpin(p *pin) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.pins, p)
}

func (s *Store) publish(next *state) {
	s.versions.mu.Lock()
	defer s.versions.mu.Unlock()
	if next.commit > s.visible.Load().commit {
		s.visible.Store(next)
	}
}

// purgeable returns the deleted rows of t that no snapshot can see, or try to update.
func (s *Store) purgeable(id TableID, t *table) idset.Set {
	s.versions.mu.Lock()
	oldest := s.visible.Load()
	for p := range s.versions.pins {
		if p.state.commit < oldest.commit {
			oldest = p.state
		}
	}
	s.versions.mu.Unlock()
	if old := oldest.tables.Get(id); old != nil {
		return old.deleted.Intersect(t.deleted)
	}
	return idset.Set{}
}

func (v *versions) newSegmentID(resident bool) uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.lastSegment++
	if !resident {
		v.onDisk[v.lastSegment] = struct{}{}
	}
	return v.lastSegment
}

func (v *versions) lastSegmentID() uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.lastSegment
}

// retire takes segments that can be reached only through pins that exist already.
func (v *versions) retire(segments []*segment) {
	segments = slices.DeleteFunc(segments, func(seg *segment) bool { return seg.resident })
	if len(segments) == 0 {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, seg := range segments {
		v.retired = append(v.retired, retiredSegment{seg, v.epoch})
	}
	v.epoch++
}

// takeGarbage returns the retired segments that nothing can read, and the gaps between the rest.
func (v *versions) takeGarbage() (garbage []*segment, gaps [][2]uint64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	pins := slices.Collect(maps.Keys(v.pins))
	v.retired = slices.DeleteFunc(v.retired, func(seg retiredSegment) bool {
		if slices.ContainsFunc(pins, func(p *pin) bool { return p.keeps(seg) }) {
			return false
		}
		garbage = append(garbage, seg.segment)
		return true
	})
	if len(garbage) == 0 {
		return nil, nil
	}
	ids := make([]uint64, len(garbage))
	for i, seg := range garbage {
		delete(v.onDisk, seg.id)
		ids[i] = seg.id
	}
	slices.Sort(ids)
	return garbage, slices.DeleteFunc(v.gaps(), func(gap [2]uint64) bool {
		at, _ := slices.BinarySearch(ids, gap[0])
		return at == len(ids) || ids[at] >= gap[1]
	})
}

// gaps returns the ranges of ids, each without its end, that were given out and are not in use.
func (v *versions) gaps() (gaps [][2]uint64) {
	var next uint64
	for _, id := range append(slices.Sorted(maps.Keys(v.onDisk)), v.lastSegment+1) {
		if id > next {
			gaps = append(gaps, [2]uint64{next, id})
		}
		next = id + 1
	}
	return gaps
}

// collectGarbage frees the space of retired segments. What it fails on, the next start frees.
func (s *Store) collectGarbage() error {
	s.background.collecting.Lock()
	defer s.background.collecting.Unlock()
	garbage, gaps := s.versions.takeGarbage()
	for _, seg := range garbage {
		s.cache.forget(seg)
	}
	return s.removeGaps(gaps)
}

func (s *Store) removeGaps(gaps [][2]uint64) error {
	for _, gap := range gaps {
		if err := s.disk.remove(gap[0], gap[1]); err != nil {
			return diskError(err)
		}
	}
	return nil
}
