// Package match is the operator that looks for row patterns. It is a part of the server, not an API.
//
// It gets its partitions as a window does, and goes through three steps for each lot of them:
//
//  1. Whatever part of a condition depends only on a row and its neighbours is evaluated for all rows,
//     as vectors (condition.go).
//  2. A backward pass finds, for each row, the states of the automaton from which those parts let a
//     match be completed (reachable.go).
//  3. A forward search takes the preferred way among those states (search.go).
//
// If step 1 has covered the whole of each condition, the search never takes a step back, and the time is
// linear in the rows and in the length of the matches. Otherwise it backtracks, and remembers where
// it has failed (trail.go). Measures are then evaluated as vectors, for many matches at once (output.go).
package match

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/window"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/rowpattern"
	"github.com/orieldb/oriel/sql/vector"
)

// Open runs a Match over in, which it takes over.
func Open(ctx *eval.Context, node *plan.Match, in *flow.Source, stats *flow.Stats) (*flow.Source, error) {
	following, err := rowsFollowing(ctx, node)
	if err != nil {
		in.Close()
		return nil, err
	}
	needed := plan.SetOf(node.Keep)
	needed.AddUses(plan.KeyExprs(node.Partition)...)
	for _, e := range node.RowExprs() {
		needed.AddUses(*e)
	}
	sort := &plan.Window{
		Unary: node.Unary, Partition: node.Partition, Order: node.Order, Sorted: node.Sorted,
		Keep: needed.Only(node.Input.Output()),
	}
	out, err := window.OpenPartitions(ctx, sort, in, stats, func() window.Consumer {
		return newMatcher(ctx, node, sort.Keep, following, stats).consume
	})
	if err == nil && slices.ContainsFunc(node.Exprs(), func(e *plan.Expr) bool { return plan.IsVolatile(*e) }) {
		out.Serial = true
	}
	return out, err
}

// maxRows keeps the positions of rows, and sums of two, within 32 bits.
const maxRows = 1<<30 - 1

// rowsFollowing returns how far the frame of a pattern in a window reaches, or maxRows.
func rowsFollowing(ctx *eval.Context, node *plan.Match) (int32, error) {
	if !isBounded(node) {
		return maxRows, nil
	}
	offset, err := eval.Scalar(ctx, node.Frame.Following)
	switch {
	case err != nil:
		return 0, err
	case offset.IsNull(0):
		return 0, pgerr.New(pgerr.NullValueNotAllowed, "frame ending offset must not be null")
	case offset.Ints[0] < 0:
		return 0, pgerr.New(pgerr.InvalidPrecedingOrFollowingSize, "frame ending offset must not be negative")
	}
	return int32(min(offset.Ints[0], maxRows)), nil
}

func isBounded(node *plan.Match) bool { return node.Frame != nil && node.Frame.Following != nil }

// Strategy names the way in which a pattern is searched for, for EXPLAIN.
func Strategy(node *plan.Match) string {
	for variable := range node.Definitions {
		if _, rest := splitCondition(node, variable); rest != nil {
			return "backtracking"
		}
	}
	return "automaton"
}

// span is the rows [lo, hi).
type span struct{ lo, hi int32 }

// matcher is one worker's state.
type matcher struct {
	*plan.Match
	ctx       *eval.Context
	table     table
	following int32
	// names has the name of each variable.
	names *vector.Vector

	conditions []*condition
	reachable  *reachable
	// exact says that a match can be completed from every state that is reachable.
	exact bool
	// lookBack is, in a window, the most rows that a condition looks back. As nothing before the frame
	// can be seen, the conditions on so many of its first rows differ from those of other frames.
	lookBack int32

	partition span
	// visible is the rows that navigation can reach: the partition, or in a window the frame.
	visible span
	number  int64
	trail   *trail
	found   *found
	output  *output
	// work counts the steps since the last check for a cancel.
	work int
}

func newMatcher(
	ctx *eval.Context, node *plan.Match, columns []*plan.Column, following int32, stats *flow.Stats,
) *matcher {
	m := &matcher{Match: node, ctx: ctx, following: following, names: vector.OfStrings(node.Variables...)}
	m.table = table{columns: columns, query: ctx.Query, stats: stats}
	m.names.Freeze()
	m.trail, m.found = &trail{matcher: m}, &found{matcher: m}
	for variable := range node.Definitions {
		m.conditions = append(m.conditions, m.newCondition(variable))
	}
	m.reachable, m.output = newReachable(m), m.newOutput()
	return m
}

func (m *matcher) consume(in window.Partitions, emit flow.Emit) (err error) {
	defer pgerr.Catch(&err)
	if in.Len() > maxRows {
		return pgerr.New(pgerr.ProgramLimitExceeded,
			"the partition of a row pattern cannot have more than a billion rows")
	}
	if in.Len() == 0 {
		return nil
	}
	m.table.load(in, m.Partition)
	defer m.release()
	m.exact = m.following == maxRows
	for _, c := range m.conditions {
		c.evaluateAll()
		m.exact = m.exact && c.dependent == nil
	}
	m.reachable.compute()
	m.output.emit = emit
	for i, end := range m.table.borders[1:] {
		m.partition = span{m.table.borders[i], end}
		m.visible, m.number = m.partition, 1
		m.found.span = span{}
		if m.Rows == rowpattern.EveryRow {
			m.matchFromEachRow()
		} else {
			m.matchPartition()
		}
	}
	m.output.flush()
	return nil
}

// release drops the buffers that were paid for.
func (m *matcher) release() {
	if m.table.release() {
		m.reachable.sets, m.reachable.checkpoints = nil, nil
		m.trail.drop()
		m.found.drop()
		for _, c := range m.conditions {
			c.holds = nil
		}
	}
}

// poll aborts, every so many calls, if the statement must stop.
func (m *matcher) poll() {
	m.work++
	if m.work >= 1024 {
		m.work = 0
		pgerr.Check(m.ctx.Err())
	}
}

// matchPartition is the loop of MATCH_RECOGNIZE.
func (m *matcher) matchPartition() {
	// The rows before covered are in some match, or have been dealt with as being in none.
	covered := m.partition.lo
	showUnmatched := func(end int32) {
		for ; covered < end && m.Rows == rowpattern.WithUnmatchedRows; covered++ {
			m.output.addUnmatched(covered)
		}
	}
	for start := m.partition.lo; ; {
		start = m.reachable.nextStart(start, m.partition)
		if start == m.partition.hi {
			break
		}
		if !m.search(start) {
			start++
			continue
		}
		showUnmatched(start)
		covered = max(covered, m.found.hi, start+1)
		m.output.addMatch(start)
		m.number++
		start = m.resume(start)
	}
	showUnmatched(m.partition.hi)
}

// matchFromEachRow is the loop of a pattern in a window.
func (m *matcher) matchFromEachRow() {
	// No match starts in barren, as seen from a frame that begins lookBack rows or more before it.
	var barren span
	resume := m.partition.lo
	for row := m.partition.lo; row < m.partition.hi; row++ {
		m.visible = span{row, min(row+m.following+1, m.partition.hi)}
		isFound, lastStart := false, row
		if m.Seek {
			lastStart = m.visible.hi - 1
		}
		for start := row; !isFound && row >= resume && start <= lastStart; start++ {
			isGeneral := start-row >= m.lookBack && m.visible.hi == m.partition.hi
			if isGeneral && barren.lo <= start && start < barren.hi {
				start = barren.hi - 1
				continue
			}
			isFound = m.search(start)
			if isGeneral && !isFound {
				if start != barren.hi {
					barren.lo = start
				}
				barren.hi = start + 1
			}
		}
		if !isFound {
			m.output.addUnmatched(row)
			continue
		}
		m.output.addMatch(row)
		resume = m.resume(row)
	}
}

// The standard's SQLSTATEs for a skip that cannot be made.
const (
	skipToMissingRow pgerr.Code = "2202K"
	skipToFirstRow   pgerr.Code = "2202L"
)

// resume returns the row at which the search goes on, after the match that was found from a row.
func (m *matcher) resume(row int32) int32 {
	f := m.found
	switch {
	case f.lo == f.hi || m.Skip == rowpattern.ToNextRow:
		return row + 1
	case m.Skip == rowpattern.PastLastRow:
		return f.hi
	}
	target := f.locate(f.rowsOf(m.SkipTo.Set), plan.Place{First: m.Skip == rowpattern.ToFirst}, f.hi-1)
	switch target {
	case noRow:
		pgerr.Abort(pgerr.New(skipToMissingRow, `AFTER MATCH SKIP failed: "%s" has no row in the match`, m.SkipTo.Name))
	case f.lo:
		pgerr.Abort(pgerr.New(skipToFirstRow, "AFTER MATCH SKIP failed: cannot skip to the first row of the match"))
	}
	return target
}

// step returns the row so many after another, or noRow if either is not visible.
func (m *matcher) step(row int32, physical int) int32 {
	target := int(row) + physical
	if row == noRow || target < int(m.visible.lo) || target >= int(m.visible.hi) {
		return noRow
	}
	return int32(target)
}
