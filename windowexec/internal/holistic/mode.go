package holistic

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
)

// Mode evaluates mode, with a tournament among the values: O(log n) for a row that enters or leaves.
func Mode(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	m := &tournament{valueCounts: valueCounts{rankedRange: newRankedRange(c, a, true)}}
	m.changed = m.replay
	m.needsRanks = func() bool {
		values := m.args[0]
		printAlike := values.Layout() == vector.Int || values.Kind == vector.Bytes && a.Args[0].Type.SortKey == nil
		return !printAlike || a.Distinct || !m.codeByValue(1)
	}
	return slide(m.rankedRange, m)
}

type tournament struct {
	valueCounts
	// winners holds a count above an inverted code, so that of equal counts the first value wins.
	winners []uint64
}

func (m *tournament) reset() {
	m.resetCounts(true)
	m.winners = alloc.Resize(m.winners, 2*int(m.leaves))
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
