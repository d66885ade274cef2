package holistic

import (
	"math/bits"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/radix"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
)

// tally counts the rows in the frame for each value, which is a leaf of a complete binary tree.
type tally struct {
	*stretch
	counts []int32
	ranks  bitset
	// leaves is a power of two. The root is node 1, and the leaf of a code is node leaves+code.
	leaves int32
	// changed is told of each value whose count has changed.
	changed func(code int32)
}

func (t *tally) resetCounts(merge bool) {
	t.number(merge)
	t.ranks.reset(len(t.rowAt))
	t.leaves = 1 << bits.Len(uint(t.codes()))
	t.counts = radix.Resized(t.counts, t.codes())
	clear(t.counts)
}

func (t *tally) add(lo, hi int32) {
	for row := lo; row < hi; row++ {
		if code := t.codeOf[row]; code >= 0 {
			t.counts[code]++
			t.ranks.set(t.rankOf[row])
			t.changed(code)
		}
	}
}

func (t *tally) remove(lo, hi int32) {
	for row := lo; row < hi; row++ {
		if code := t.codeOf[row]; code >= 0 {
			t.counts[code]--
			t.ranks.unset(t.rankOf[row])
			t.changed(code)
		}
	}
}

// firstRow returns the first row of the frame with a value. Equal values can print differently.
func (t *tally) firstRow(code int32) int { return int(t.rowAt[t.ranks.next(t.firstRank[code])]) }

// Mode evaluates mode, with a tournament among the values: O(log n) for a row that enters or leaves.
func Mode(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	m := &tournament{tally: tally{stretch: newStretch(c, a, true)}}
	m.changed = m.replay
	return slide(m.stretch, m)
}

type tournament struct {
	tally
	// winners holds a count above an inverted code, so that of equal counts the first value wins.
	winners []uint64
}

func (m *tournament) reset() {
	m.resetCounts(true)
	m.winners = radix.Resized(m.winners, 2*int(m.leaves))
	clear(m.winners)
}

func (m *tournament) replay(code int32) {
	winner := uint64(m.counts[code])<<32 | uint64(^uint32(code))
	for node := m.leaves + code; node > 0 && m.winners[node] != winner; node /= 2 {
		m.winners[node] = winner
		winner = max(winner, m.winners[node^1])
	}
}

func (m *tournament) result(out *vector.Vector) {
	if m.winners[1]>>32 == 0 {
		out.AppendNull()
	} else {
		out.AppendRow(m.args[0], m.firstRow(int32(^uint32(m.winners[1]))))
	}
}

// ValueTree evaluates any mergeable aggregate with DISTINCT or its own ORDER BY, with a tree of
// states over the values in order: O(log n) for a row that enters or leaves.
func ValueTree(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	t := &valueTree{tally: tally{stretch: newStretch(c, a, false)}}
	t.changed = t.invalidate
	return slide(t.stretch, t)
}

type valueTree struct {
	tally
	states function.States
	stale  []bool
}

func (t *valueTree) reset() {
	t.resetCounts(t.call.Distinct)
	t.states, t.stale = t.call.States(), make([]bool, 2*t.leaves)
	t.states.Grow(len(t.stale))
}

func (t *valueTree) invalidate(code int32) {
	for node := t.leaves + code; node > 0 && !t.stale[node]; node /= 2 {
		t.stale[node] = true
	}
}

func (t *valueTree) refresh(node int32) {
	t.stale[node] = false
	t.states.Clear(int(node))
	if code := node - t.leaves; code >= 0 {
		if t.counts[code] > 0 {
			row := t.firstRow(code)
			block.Check(t.states.AddRange(int(node), t.args, row, row+1))
		}
		return
	}
	for child := 2 * node; child <= 2*node+1; child++ {
		if t.stale[child] {
			t.refresh(child)
		}
		block.Check(t.states.Merge(int(node), t.states, int(child)))
	}
}

func (t *valueTree) result(out *vector.Vector) {
	if t.stale[1] {
		t.refresh(1)
	}
	block.Check(t.states.Result(1, out))
}
