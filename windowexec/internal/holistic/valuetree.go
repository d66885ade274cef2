package holistic

import (
	"math/bits"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
)

// valueCounts counts the rows in the frame for each value, which is a leaf of a complete binary tree.
type valueCounts struct {
	*rankedRange
	counts []int32
	// ranks holds those of the frame's rows. Where the ranked range has none, rowOf has some row for each code.
	ranks bitset
	rowOf []int32
	// leaves is a power of two. The root is node 1, and the leaf of a code is node leaves+code.
	leaves int32
	// changed is told of each value whose count has changed.
	changed func(code int32)
}

func (t *valueCounts) resetCounts(merge bool) {
	t.number(merge)
	if t.span == 0 {
		t.ranks.reset(len(t.rowAt))
	}
	t.rowOf = alloc.Resize(t.rowOf, t.span)
	t.leaves = 1 << bits.Len(uint(t.codes()))
	t.counts = alloc.Resize(t.counts, t.codes())
	clear(t.counts)
}

func (t *valueCounts) add(lo, hi int32) {
	for row := lo; row < hi; row++ {
		if code := t.codeOf[row]; code >= 0 {
			t.counts[code]++
			if t.span > 0 {
				t.rowOf[code] = row
			} else {
				t.ranks.set(t.rankOf[row])
			}
			t.changed(code)
		}
	}
}

func (t *valueCounts) remove(lo, hi int32) {
	for row := lo; row < hi; row++ {
		if code := t.codeOf[row]; code >= 0 {
			t.counts[code]--
			if t.span == 0 {
				t.ranks.unset(t.rankOf[row])
			}
			t.changed(code)
		}
	}
}

// firstRow returns the first row of the frame with a value, as equal values can print differently,
// or else a row that prints the same.
func (t *valueCounts) firstRow(code int32) int {
	if t.span > 0 {
		return int(t.rowOf[code])
	}
	return int(t.rowAt[t.ranks.next(t.firstRank[code])])
}

// ValueTree evaluates any mergeable aggregate with DISTINCT or its own ORDER BY, with a tree of
// states over the values in order: O(log n) for a row that enters or leaves.
func ValueTree(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	t := &valueTree{valueCounts: valueCounts{rankedRange: newRankedRange(c, a, false)}}
	t.changed = t.invalidate
	return slide(t.rankedRange, t)
}

type valueTree struct {
	valueCounts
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
			pgerr.Check(t.states.AddRange(int(node), t.args, row, row+1))
		}
		return
	}
	for child := 2 * node; child <= 2*node+1; child++ {
		if t.stale[child] {
			t.refresh(child)
		}
		pgerr.Check(t.states.Merge(int(node), t.states, int(child)))
	}
}

func (t *valueTree) result(out *vector.Vector) {
	if t.stale[1] {
		t.refresh(1)
	}
	pgerr.Check(t.states.Result(1, out))
}
