package fold

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
)

// kernels are the loops over states of one type. Each family makes them from the generic loops
// below, which the compiler inlines together with the family's operation.
type kernels[S any] struct {
	empty S
	// fold adds rows to a state.
	fold func(s S, rows []S) S
	// scan sets dst[i] to s followed by rows[:i+1], and scanBack to rows[i:] followed by s.
	scan, scanBack func(dst, rows []S, s S)
	// zip adds src[i] to dst[i], and merge adds src[from[i]] to dst[slots[i]].
	zip   func(dst, src []S)
	merge func(dst, src []S, slots, from []int32)
	// detach, if set, returns a copy of a state that does not refer to its rows.
	detach func(S) S
}

func foldWith[S any](s S, rows []S, add func(S, S) S) S {
	for _, row := range rows {
		s = add(s, row)
	}
	return s
}

func scanWith[S any](dst, rows []S, s S, add func(S, S) S) {
	for i, row := range rows {
		s = add(s, row)
		dst[i] = s
	}
}

func scanBackWith[S any](dst, rows []S, s S, merge func(S, S) S) {
	for i := len(rows) - 1; i >= 0; i-- {
		s = merge(rows[i], s)
		dst[i] = s
	}
}

func zipWith[S any](dst, src []S, merge func(S, S) S) {
	for i, other := range src {
		dst[i] = merge(dst[i], other)
	}
}

func mergeWith[S any](dst, src []S, slots, from []int32, merge func(S, S) S) {
	for i, slot := range slots {
		dst[slot] = merge(dst[slot], src[from[i]])
	}
}

// typedStates is a column of states of a fixed size. Its rows are a *[]S: the state of each alone.
type typedStates[S any] struct {
	*kernels[S]
	slots []S
	// running holds a scan by row, from which frames pick theirs.
	running, picked []S
}

func (s *typedStates[S]) resize(n int) { s.slots = alloc.Resize(s.slots, n) }

func (s *typedStates[S]) clear(lo, hi int) {
	empty := s.empty
	for i := range s.slots[lo:hi] {
		s.slots[lo+i] = empty
	}
}

func (s *typedStates[S]) outliveRows() {
	for i := 0; s.detach != nil && i < len(s.slots); i++ {
		s.slots[i] = s.detach(s.slots[i])
	}
}

func (s *typedStates[S]) valueOf(other state) S {
	if other.in == nil {
		return s.empty
	}
	return other.in.(*typedStates[S]).slots[other.slot]
}

func rowsOf[S any](src source, lo, hi int32) []S {
	if lo == hi {
		return nil
	}
	return (*src.rows.(*[]S))[lo-src.start : hi-src.start]
}

func (s *typedStates[S]) add(slots []int32, src source, lo, hi []int32) {
	rows := *src.rows.(*[]S)
	for i, slot := range slots {
		s.slots[slot] = s.fold(s.slots[slot], rows[lo[i]-src.start:hi[i]-src.start])
	}
}

func (s *typedStates[S]) merge(slots []int32, from states, fromSlots []int32) {
	s.kernels.merge(s.slots, from.(*typedStates[S]).slots, slots, fromSlots)
}

// consecutive reports whether ascending positions rise by one at each step.
func consecutive(positions []int32) bool {
	return int(positions[len(positions)-1]-positions[0]) == len(positions)-1 && simd.Consecutive(positions)
}

func (s *typedStates[S]) forward(first int, src source, seed state, anchor int32, hi []int32, onto bool) {
	dst := s.slots[first:][:len(hi)]
	if onto {
		s.picked = alloc.Resize(s.picked, len(hi))
		dst = s.picked
	}
	start := s.fold(s.valueOf(seed), rowsOf[S](src, anchor, hi[0]))
	if rows := rowsOf[S](src, hi[0], hi[len(hi)-1]); consecutive(hi) {
		dst[0] = start
		s.scan(dst[1:], rows, start)
	} else {
		s.running = alloc.Resize(s.running, len(rows)+1)
		s.running[0] = start
		s.scan(s.running[1:], rows, start)
		pick(dst, s.running, hi)
	}
	if onto {
		s.zip(s.slots[first:][:len(hi)], dst)
	}
}

func (s *typedStates[S]) backward(first int, src source, lo []int32, anchor int32, seed state) {
	dst, rows := s.slots[first:][:len(lo)], rowsOf[S](src, lo[0], anchor)
	if len(rows) == len(lo) && consecutive(lo) {
		s.scanBack(dst, rows, s.valueOf(seed))
		return
	}
	s.running = alloc.Resize(s.running, len(rows)+1)
	s.running[len(rows)] = s.valueOf(seed)
	s.scanBack(s.running, rows, s.valueOf(seed))
	pick(dst, s.running, lo)
}

// pick sets dst[i] to the state at positions[i], where byRow starts at the first of them.
func pick[S any](dst, byRow []S, positions []int32) {
	first := positions[0]
	for i, position := range positions[:len(dst)] {
		dst[i] = byRow[position-first]
	}
}
