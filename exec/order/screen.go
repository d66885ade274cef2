package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
)

// screen drops, while they are still in the cache, the rows that a collector has already seen
// beaten. With few groups, the input then never reaches main memory. prune does the rest.
//
// It may forget all it knows at any time, which only lets more rows pass. It does so when keys
// leave the ranges that it packs them by, or when their words change their meaning.
type screen struct {
	podiums podiums
	sifter  sifter
	// keys is a table with no rows, that knows the forms of the keys.
	keys   *table
	ranges []radix.Range
	// meanings counts the times that the keys' words had changed their meaning when it began.
	meanings int
	// offered and passed count rows since the screen last showed its worth.
	offered, passed int
}

const (
	// screenedGroups keeps a screen's table within the cache.
	screenedGroups = 1 << 13
	// screenTrial is the number of rows of which a screen must drop a third to go on.
	screenTrial = 1 << 17
)

// newScreen returns nil if the sort keeps all rows, or if memory is too short for its table.
func (j *job) newScreen() *screen {
	if j.best.Rows == 0 || j.best.Keys == 0 || j.chunkRows < maxChunkRows/16 {
		return nil
	}
	keys := &table{forms: make([]form, len(j.columns)), keys: j.keys[:j.groupKeys+j.best.Keys]}
	for i, typ := range j.columns {
		keys.forms[i].kind = typ.Kind
	}
	return &screen{keys: keys}
}

// sift shrinks the rows that c has just added, and reports whether that is worth going on with.
func (s *screen) sift(c *collector, fresh piece) bool {
	meanings := 0
	for k, key := range s.keys.keys {
		// Numbers in a dictionary tell groups apart, but do not order them.
		e := &c.encoded[key.Column]
		if e.loose || e.len() > 0 && k >= c.groupKeys || fresh.columns[key.Column].words == nil {
			return false
		}
		meanings += bit(e.scale == vector.MixedScale)
	}
	for i := range fresh.columns {
		if col := &fresh.columns[i]; col.words != nil {
			col.padWithNulls(fresh.hi, c.chunkRows)
		}
	}
	fits := s.ranges != nil && meanings == s.meanings
	ranges := slices.Grow(s.ranges, len(s.keys.keys))[:len(s.keys.keys)]
	for k, key := range s.keys.radixKeys(nil, s.keys.keys, fresh) {
		e := &c.encoded[s.keys.keys[k].Column]
		own := e.bounds
		if e.bounded != c.rows {
			own = key.Range()
		}
		if !ranges[k].Contains(own) {
			ranges[k], fits = ranges[k].Union(own).Widened(), false
		}
	}
	if !fits {
		s.podiums, s.ranges, s.meanings = c.newPodiums(ranges, min(screenedGroups, screenTrial/c.best.Rows)), ranges, meanings
	}
	s.sifter.sift(&s.podiums, s.keys, fresh, s.podiums.enter)
	s.offered, s.passed = s.offered+fresh.hi-fresh.lo, s.passed+fresh.rows-fresh.lo
	if s.offered < screenTrial {
		return !s.podiums.overflowed
	}
	worthwhile := 3*s.passed < 2*s.offered
	s.offered, s.passed = 0, 0
	return worthwhile && !s.podiums.overflowed
}
