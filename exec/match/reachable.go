package match

import (
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/rowpattern"
)

// reachable has a set of states for each row: those that can take the row and go on to complete a match,
// as far as the independent parts of the conditions tell. The set of a row follows from that of the next,
// so one backward pass finds them all.
//
// If the sets do not fit into memory, only that of each page's first row is kept, and the others are
// derived from those again, two pages at a time.
type reachable struct {
	*matcher
	// words is the length of a set.
	words int
	// These are sets of states: those of each variable, those after which a match can end, or can at the
	// end of the partition, and those with which one can start.
	ofVariable                       [][]uint64
	accepting, acceptingAtEnd, first []uint64
	// predecessors lists the states that can precede each. For sets of one word, byByte has their union
	// for each value of each byte of a set.
	predecessors [][]int32
	byByte       [][256]uint64

	// sets has those of the rows in covered.
	sets        []uint64
	covered     span
	checkpoints []uint64
	held        holding
	scratch     []uint64
}

func newReachable(m *matcher) *reachable {
	states := m.Automaton.States
	r := &reachable{matcher: m, words: len(states)/64 + 1, predecessors: make([][]int32, len(states))}
	newSet := func() []uint64 { return make([]uint64, r.words) }
	add := func(set []uint64, state int) { set[state>>6] |= 1 << (state & 63) }
	r.accepting, r.acceptingAtEnd = newSet(), newSet()
	r.first, r.scratch = newSet(), newSet()
	for range m.Variables {
		r.ofVariable = append(r.ofVariable, newSet())
	}
	for i, state := range states {
		add(r.ofVariable[state.Variable], i)
		if state.AcceptsAtEnd {
			add(r.acceptingAtEnd, i)
		}
		for _, next := range state.Next {
			if next == rowpattern.Accept {
				add(r.accepting, i)
			} else {
				r.predecessors[next] = append(r.predecessors[next], int32(i))
			}
		}
	}
	for _, state := range m.Automaton.First {
		if state != rowpattern.Accept {
			add(r.first, int(state))
		}
	}
	if r.words == 1 {
		r.tabulate()
	}
	return r
}

func (r *reachable) tabulate() {
	r.byByte = make([][256]uint64, len(r.predecessors)/8+1)
	for state, list := range r.predecessors {
		var set uint64
		for _, before := range list {
			set |= 1 << before
		}
		for value := range 256 {
			r.byByte[state/8][value] |= set * uint64(value>>(state%8)&1)
		}
	}
}

// compute makes the backward pass over the rows at hand.
func (r *reachable) compute() {
	t := &r.table
	pages := int(t.rows-1)>>pageShift + 1
	rows := int(t.rows)
	if !t.hold(&r.held, 8*r.words*(rows+pages+1), true) {
		rows = min(rows, 2*int(pageRows))
		t.hold(&r.held, 8*r.words*(rows+pages+1), false)
	}
	r.sets, r.checkpoints = alloc.Resize(r.sets, rows*r.words), alloc.Resize(r.checkpoints, (pages+1)*r.words)
	r.covered = span{}
	if rows == int(t.rows) {
		r.covered.hi = t.rows
	}
	for page := pages - 1; page >= 0; page-- {
		sets := r.sets
		if r.covered.hi > 0 {
			sets = sets[page<<pageShift*r.words:]
		}
		r.computePage(page, sets)
		copy(r.checkpoints[page*r.words:], sets[:r.words])
	}
}

// cover derives the sets of a row's page and of the next.
func (r *reachable) cover(row int32) {
	page := int(row >> pageShift)
	lo := int32(page << pageShift)
	r.covered = span{lo, min(lo+2*pageRows, r.table.rows)}
	r.computePage(page, r.sets)
	if lo+pageRows < r.covered.hi {
		r.computePage(page+1, r.sets[int(pageRows)*r.words:])
	}
}

func (r *reachable) computePage(page int, sets []uint64) {
	pgerr.Check(r.ctx.Err())
	lo := int32(page << pageShift)
	hi := min(lo+pageRows, r.table.rows)
	r.setHolding(sets[:int(hi-lo)*r.words], lo)
	// The page is taken from its end, a partition at a time.
	partition, _ := slices.BinarySearch(r.table.borders, hi)
	next := r.checkpoints[(page+1)*r.words:][:r.words]
	for ; hi > lo; partition-- {
		start := max(r.table.borders[partition-1], lo)
		own := sets[int(start-lo)*r.words : int(hi-lo)*r.words]
		if hi == r.table.borders[partition] {
			own, next = own[:len(own)-r.words], own[len(own)-r.words:]
			for i := range next {
				next[i] &= r.acceptingAtEnd[i]
			}
		}
		if r.words == 1 {
			r.narrowWords(own, next[0])
		} else {
			r.narrow(own, next)
		}
		hi = start
	}
}

// setHolding sets the sets of the rows from first on to the states whose conditions may hold.
func (r *reachable) setHolding(sets []uint64, first int32) {
	clear(sets)
	for variable, c := range r.conditions {
		for word, states := range r.ofVariable[variable] {
			if len(c.holds) == 0 {
				for i := word; i < len(sets); i += r.words {
					sets[i] |= states
				}
				continue
			}
			holds, row := c.holds[len(c.holds)-1], first
			for i := word; i < len(sets); i += r.words {
				sets[i] |= states & -(holds[row>>6] >> (row & 63) & 1)
				row++
			}
		}
	}
}

// narrow keeps in each set the states that can end a match, or precede a state of the next set.
func (r *reachable) narrow(sets, next []uint64) {
	for end := len(sets); end > 0; end -= r.words {
		r.poll()
		copy(r.scratch, r.accepting)
		for word, states := range next {
			for ; states != 0; states &= states - 1 {
				for _, before := range r.predecessors[64*word+bits.TrailingZeros64(states)] {
					r.scratch[before>>6] |= 1 << (before & 63)
				}
			}
		}
		next = sets[end-r.words : end]
		for i := range next {
			next[i] &= r.scratch[i]
		}
	}
}

// narrowWords is narrow for sets of one word.
func (r *reachable) narrowWords(sets []uint64, next uint64) {
	accepting := r.accepting[0]
	lowest, others := &r.byByte[0], r.byByte[1:]
	for i := len(sets) - 1; i >= 0; i-- {
		useful := accepting | lowest[byte(next)]
		for n := range others {
			next >>= 8
			useful |= others[n][byte(next)]
		}
		next = sets[i] & useful
		sets[i] = next
	}
}

// at returns the set of a row, valid until the next call.
func (r *reachable) at(row int32) []uint64 {
	if row < r.covered.lo || row >= r.covered.hi {
		r.cover(row)
	}
	return r.sets[int(row-r.covered.lo)*r.words:]
}

func hasState(set []uint64, state int32) bool { return set[state>>6]>>(state&63)&1 != 0 }

// nextStart returns the first row of a partition, from one on, at which a match may start, or else its end.
func (r *reachable) nextStart(row int32, partition span) int32 {
	if row == partition.lo || slices.Contains(r.Automaton.First, rowpattern.Accept) {
		return row
	}
	for ; row < partition.hi; row++ {
		set := r.at(row)
		for i, states := range r.first {
			if set[i]&states != 0 {
				return row
			}
		}
	}
	return row
}
