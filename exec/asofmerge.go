package exec

import (
	"errors"
	"iter"
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// asOfMerge joins two sides that are sorted by their keys and their time. It holds a batch of each,
// and the last right row before those.
type asOfMerge struct {
	*asOfJoin
	lefts, rights, carried *timedRows
	// position is the first of rights that is not known to lie before the cut of the next left row.
	position  int
	pull      func() (*vector.Batch, bool)
	exhausted bool

	// matches has, for each left row, one of rights, carriedRow or hash.Missing.
	matches []int32
	output  *asOfOutput
}

const carriedRow = hash.Missing - 1

// merged takes over left, which may be nil after an error, and leaves right open.
func (j *asOfJoin) merged(left, right *flow.Source) *flow.Source {
	if left == nil {
		return nil
	}
	source := flow.Generate(func(emit flow.Emit) (err error) {
		m := &asOfMerge{
			asOfJoin: j, lefts: newTimedRows(&j.left, j.leftTime), output: j.newAsOfOutput(),
			rights: newTimedRows(&j.right, j.order[0]), carried: newTimedRows(&j.right, j.order[0]),
		}
		enough := newStop()
		var rightErr error
		var stop func()
		m.pull, stop = iter.Pull(func(yield func(*vector.Batch) bool) {
			rightErr = j.Query.Drain(right, 1, func(int) flow.Emit {
				return func(b *vector.Batch) error {
					if !yield(b) {
						return enough
					}
					return nil
				}
			})
		})
		defer stop()
		// A right side that has failed seems to have ended, so nothing may be emitted after that.
		checked := func(b *vector.Batch) error {
			if rightErr != nil {
				return rightErr
			}
			return emit(b)
		}
		err = j.Query.Drain(left, 1, func(int) flow.Emit {
			return func(b *vector.Batch) error { return m.add(b, checked) }
		})
		if err == nil && !errors.Is(rightErr, enough) {
			return rightErr
		}
		return err
	})
	source.Serial, source.Release = left.Serial || right.Serial, left.Release
	return source
}

func (m *asOfMerge) add(left *vector.Batch, emit flow.Emit) error {
	m.lefts.set(left)
	m.matches = alloc.Resize(m.matches, left.Rows)
	emitted := 0
	for row := 0; row < left.Rows; {
		end := m.lefts.endOfKey(row+1, m.lefts, row)
		row = m.matchKey(row, end)
		if row == end {
			continue
		}
		if err := m.flush(emitted, row, emit); err != nil {
			return err
		}
		emitted = row
		m.advance()
	}
	return m.flush(emitted, left.Rows, emit)
}

// advance goes on to the next batch of right rows.
func (m *asOfMerge) advance() {
	if rows := m.rights.Rows; rows > 0 {
		m.carried.Reset()
		m.carried.Append(m.rights.Batch, rows-1, rows)
		m.carried.set(m.carried.Batch)
	}
	b, ok := m.pull()
	m.position, m.exhausted = 0, !ok
	if ok {
		m.rights.set(b)
	} else {
		m.rights.Batch = new(vector.Batch)
	}
}

// matchKey matches the left rows [row, end), which have one key, until one needs further right rows.
// It returns that one, or else end.
func (m *asOfMerge) matchKey(row, end int) int {
	lefts, rights := m.lefts, m.rights
	matchable := true
	for i, key := range m.node.Keys {
		matchable = matchable && (key.NullsMatch || !lefts.keys[i].IsNull(row))
	}
	lo := gallop(m.position, rights.Rows, func(i int) bool { return rights.compareKeys(i, lefts, row) >= 0 })
	hi := rights.endOfTimes(lo, rights.endOfKey(lo, lefts, row))
	before := m.rowBefore(lo, row)
	timed := lefts.endOfTimes(row, end)
	for m.position = lo; row < end; row++ {
		if matchable && m.position > lo && row < timed && lefts.times.Kind == vector.Int {
			row = m.matchInside(row, timed, hi)
			if row == end {
				break
			}
		}
		m.matches[row] = hash.Missing
		if !matchable || lefts.times.IsNull(row) {
			continue
		}
		m.position = gallop(m.position, hi, func(i int) bool { return m.isAfterCut(rights.times, i, lefts.times, row) })
		switch {
		case m.position == rights.Rows && !m.exhausted:
			return row
		case m.backward && m.position == lo:
			m.matches[row] = before
		case m.backward:
			m.matches[row] = int32(m.position - 1)
		case m.position < hi:
			m.matches[row] = int32(m.position)
		}
	}
	return end
}

// matchInside is the usual case of matchKey: times are integers, and some right row of the key is before the cut.
// It goes on for as long as the cuts are clear of the key's end at hi, and returns the first row that it has left.
func (m *asOfMerge) matchInside(row, end, hi int) int {
	lefts, rights := m.lefts.times.Ints[:end], m.rights.times.Ints[:hi]
	// No left time is the least integer if the comparison is strict, as a right one is before it.
	strict, back := int64(bit(!m.equalIsBefore)), bit(m.backward)
	matches, position := m.matches[:end], m.position
	for row < end && position+glance <= hi {
		count := leadingUpTo((*[glance]int64)(rights[position:]), lefts[row]-strict)
		position += count
		if count < glance {
			matches[row] = int32(position - back)
			row++
		}
	}
	m.position = position
	return row
}

// rowBefore returns the right row before one, if that has the key of a left row.
func (m *asOfMerge) rowBefore(right, left int) int32 {
	switch {
	case right > 0 && m.rights.compareKeys(right-1, m.lefts, left) == 0:
		return int32(right - 1)
	case right == 0 && m.carried.Rows > 0 && m.carried.compareKeys(0, m.lefts, left) == 0:
		return carriedRow
	}
	return hash.Missing
}

// flush emits the left rows [lo, hi). Those that match the carried row come before those that match another.
func (m *asOfMerge) flush(lo, hi int, emit flow.Emit) error {
	matches := m.matches[lo:hi]
	if slices.Contains(matches, carriedRow) {
		split := 0
		for i, match := range matches {
			if match == carriedRow {
				matches[i], split = 0, i+1
			}
		}
		if err := m.output.emit(m.lefts.Batch, lo, m.carried.Batch, matches[:split], emit); err != nil {
			return err
		}
		lo, matches = lo+split, matches[split:]
	}
	return m.output.emit(m.lefts.Batch, lo, m.rights.Batch, matches, emit)
}
