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
	mu   sync.Mutex
	pins map[*pin]struct{}
	// epoch counts retirements. A segment retired in an epoch may be read by pins of up to that epoch.
	epoch   uint64
	retired []retirement
	// onDisk holds the ids of all segments that have chunks in Pebble, or are about to.
	onDisk      map[uint64]struct{}
	lastSegment uint64
}

// pin keeps readable a state, all later ones, and all that transactions write meanwhile.
type pin struct {
	state *state
	epoch uint64
}

type retirement struct {
	epoch    uint64
	segments []*segment
}

// pin pins the same state as like, or the visible one if like is nil.
func (s *Store) pin(like *pin) *pin {
	v := &s.versions
	v.mu.Lock()
	defer v.mu.Unlock()
	p := &pin{s.visible.Load(), v.epoch}
	if like != nil {
		*p = *like
	}
	v.pins[p] = struct{}{}
	return p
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
	v.retired = append(v.retired, retirement{v.epoch, segments})
	v.epoch++
}

// takeGarbage returns the retired segments that nothing can read, and the gaps between the rest.
func (v *versions) takeGarbage() (garbage []*segment, gaps [][2]uint64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	oldest := v.epoch
	for p := range v.pins {
		oldest = min(oldest, p.epoch)
	}
	for ; len(v.retired) > 0 && v.retired[0].epoch < oldest; v.retired = v.retired[1:] {
		garbage, v.retired[0].segments = append(garbage, v.retired[0].segments...), nil
	}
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
