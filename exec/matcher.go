package exec

import (
	"math"
	"sort"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// matcher proposes right rows for the left rows of a batch, in the order of the table. Only the join's
// Condition is left to test on them.
type matcher interface {
	start(left *vector.Batch) error
	// propose appends up to limit candidates that it has not proposed for the row yet, and reports
	// whether there are more.
	propose(row int, candidates []int32, limit int) (_ []int32, more bool)
}

func (j *join) newMatcher(table *joinTable) matcher {
	switch {
	case table.alternatives != nil:
		union := make(unionMatcher, len(table.alternatives))
		for i, index := range table.alternatives {
			union[i] = newChainMatcher(index, j.left.alternatives[i])
		}
		return union
	case table.index != nil && len(j.order) == 0:
		return newChainMatcher(table.index, j.left.key.positions)
	}
	return j.newRangeMatcher(table)
}

// chainMatcher proposes the rows with an equal key.
type chainMatcher struct {
	finder    *hash.Finder
	next      []int32
	positions []int
	keys      []*vector.Vector
	// current has the next candidate of each left row, or hash.Missing.
	current []int32
}

func newChainMatcher(index *hash.Index, positions []int) *chainMatcher {
	return &chainMatcher{finder: index.NewFinder(), next: index.Next, positions: positions}
}

func (m *chainMatcher) start(left *vector.Batch) error {
	m.keys = pick(m.keys, left, m.positions)
	m.current = m.finder.First(m.keys, left.Rows)
	return nil
}

func (m *chainMatcher) after(candidate int32) int32 {
	if m.next == nil {
		return hash.Missing
	}
	return m.next[candidate]
}

func (m *chainMatcher) propose(row int, candidates []int32, limit int) ([]int32, bool) {
	candidate := m.current[row]
	for ; candidate != hash.Missing && limit > 0; limit-- {
		candidates = append(candidates, candidate)
		candidate = m.after(candidate)
	}
	m.current[row] = candidate
	return candidates, candidate != hash.Missing
}

// unionMatcher proposes, once each, the rows that any of its matchers does. It merges their chains.
type unionMatcher []*chainMatcher

func (m unionMatcher) start(left *vector.Batch) error {
	for _, chain := range m {
		if err := chain.start(left); err != nil {
			return err
		}
	}
	return nil
}

func (m unionMatcher) propose(row int, candidates []int32, limit int) ([]int32, bool) {
	for ; ; limit-- {
		least := int32(math.MaxInt32)
		for _, chain := range m {
			if chain.current[row] != hash.Missing {
				least = min(least, chain.current[row])
			}
		}
		if least == math.MaxInt32 || limit == 0 {
			return candidates, least != math.MaxInt32
		}
		candidates = append(candidates, least)
		for _, chain := range m {
			if chain.current[row] == least {
				chain.current[row] = chain.after(least)
			}
		}
	}
}

// rangeMatcher proposes consecutive rows: those of a key in a sorted table, or all, narrowed by each bound.
type rangeMatcher struct {
	table *joinTable
	// keys is nil if the join has none.
	keys *chainMatcher
	// Rows [lo[i], hi[i]) are still to be proposed for left row i.
	lo, hi []int32

	bounds []plan.JoinBound
	values []*eval.Program
	// sorted is the first sort key in its comparable form.
	sorted     *vector.Vector
	direction  vector.Direction
	comparable vector.Vector
}

func (j *join) newRangeMatcher(table *joinTable) *rangeMatcher {
	m := &rangeMatcher{table: table}
	if table.index != nil {
		m.keys = newChainMatcher(table.index, j.left.key.positions)
	}
	if search := j.node.Range; search != nil && len(search.Bounds) > 0 {
		m.bounds, m.direction = search.Bounds, search.Order[0].Direction
		m.sorted = table.sorted
		for _, bound := range m.bounds {
			m.values = append(m.values, eval.Compile(j.ctx, j.left.columns, bound.Value))
		}
	}
	return m
}

func (m *rangeMatcher) start(left *vector.Batch) error {
	m.lo, m.hi = alloc.Resize(m.lo, left.Rows), alloc.Resize(m.hi, left.Rows)
	if m.keys != nil {
		if err := m.keys.start(left); err != nil {
			return err
		}
	}
	for row := range left.Rows {
		switch {
		case m.keys == nil:
			m.lo[row], m.hi[row] = 0, int32(m.table.count)
		case m.keys.current[row] == hash.Missing:
			m.lo[row], m.hi[row] = 0, 0
		default:
			m.lo[row] = m.keys.current[row]
			m.hi[row] = m.table.ends[m.lo[row]]
		}
	}
	for i, bound := range m.bounds {
		t := bound.Value.Type()
		values, failures, err := m.values[i].EvalDeferred(left, t.Kind)
		if err != nil {
			return err
		}
		m.narrow(bound.Operator, t.Comparable(values, &m.comparable), failures)
	}
	return nil
}

// narrow applies one bound to the range of each left row but those on which its value has failed.
func (m *rangeMatcher) narrow(operator function.Comparison, values *vector.Vector, failures []eval.Failure) {
	if m.direction.Descending {
		operator = operator.Commuted()
	}
	// In the table's order, the rows before the cut are those below the value, or those up to it.
	keepsFront := operator == function.Less || operator == function.LessOrEqual
	equalIsBefore := operator == function.LessOrEqual || operator == function.Greater
	for row := range m.lo {
		if len(failures) > 0 && failures[0].Row == row {
			failures = failures[1:]
			continue
		}
		lo, hi := m.withoutNulls(int(m.lo[row]), int(m.hi[row]))
		if values.IsNull(row) {
			hi = lo
		}
		cut := m.cut(lo, hi, values, row, equalIsBefore)
		if keepsFront {
			hi = cut
		} else {
			lo = cut
		}
		m.lo[row], m.hi[row] = int32(lo), int32(hi)
	}
}

// withoutNulls drops the rows whose sort key is NULL, which lie at one end of a range.
func (m *rangeMatcher) withoutNulls(lo, hi int) (int, int) {
	nulls := m.sorted.Nulls
	switch {
	case lo == hi || len(nulls) == 0:
	case m.direction.NullsFirst && nulls[lo]:
		lo += sort.Search(hi-lo, func(i int) bool { return !nulls[lo+i] })
	case !m.direction.NullsFirst && nulls[hi-1]:
		hi = lo + sort.Search(hi-lo, func(i int) bool { return nulls[lo+i] })
	}
	return lo, hi
}

// cut returns the first of rows [lo, hi) that does not come before a value.
func (m *rangeMatcher) cut(lo, hi int, values *vector.Vector, row int, equalIsBefore bool) int {
	if m.sorted.Kind != vector.Int || lo == hi {
		return lo + sort.Search(hi-lo, func(i int) bool {
			order := m.direction.Compare(m.sorted, lo+i, values, row)
			return order > 0 || order == 0 && !equalIsBefore
		})
	}
	// Flipping all bits reverses the order of integers, and cannot overflow.
	var flip int64
	if m.direction.Descending {
		flip = -1
	}
	value := values.Ints[row] ^ flip
	if !equalIsBefore {
		if value == math.MinInt64 {
			return lo
		}
		value--
	}
	// Bisect for the last row that is at most value, or else lo.
	sorted := m.sorted.Ints
	for length := hi - lo; length > 1; length -= length / 2 {
		if middle := lo + length/2; sorted[middle]^flip <= value {
			lo = middle
		}
	}
	if sorted[lo]^flip <= value {
		lo++
	}
	return lo
}

func (m *rangeMatcher) propose(row int, candidates []int32, limit int) ([]int32, bool) {
	lo := m.lo[row]
	end := lo + int32(min(int(m.hi[row]-lo), limit))
	for candidate := lo; candidate < end; candidate++ {
		candidates = append(candidates, candidate)
	}
	m.lo[row] = end
	return candidates, end < m.hi[row]
}
