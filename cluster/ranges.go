package cluster

import (
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/distribute"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Ranges is the sending side of a window that is split, which package distribute explains.
type Ranges struct {
	Borders *distribute.Borders
	// Splitters has, for each splitting key, its value where each range but the first begins.
	Splitters []*vector.Vector
	// Bare sends each row to its range, and adds neither ghosts nor their columns.
	Bare bool
}

// span is rows [lo, hi).
type span struct{ lo, hi int }

// shipment is what one receiver gets of a task's sorted rows.
type shipment struct {
	own, sent span
	carriers  []carrier
}

// carrier is the first or the last row that is sent, if there are more of its partition beyond it.
type carrier struct {
	row int
	// summarized includes the row itself.
	summarized span
	// groups has a value for each of Borders.Groups, and states a row for each of Borders.Summaries.
	groups []int64
	states *vector.Vector
}

type rangeSender struct {
	*task
	*distribute.Borders
	rows *sortedRows
}

// sendRanges takes over rows.
func (t *task) sendRanges(rows *flow.Source, ranges *Ranges) error {
	rows, positions := t.keyColumns(rows, ranges.Borders)
	columns := plan.TypesOf(t.Root.Output())
	if ranges.Borders.Positioned {
		columns = append(columns, types.Int8)
	}
	sorted, err := sortRows(t.ctx.Query, rows, columns, ranges.Borders.Keys, positions)
	if err != nil {
		return err
	}
	s := &rangeSender{task: t, Borders: ranges.Borders, rows: sorted}
	shipments := s.divide(comparableKeys(s.Keys, ranges.Splitters), ranges.Bare)
	s.summarize(shipments)
	for receiver, shipment := range shipments {
		sorted.each(shipment.sent.lo, shipment.sent.hi, func(b *vector.Batch, first int) {
			if !ranges.Bare {
				b.Columns = append(b.Columns, s.annotations(shipment, span{first, first + b.Rows})...)
			}
			pgerr.Check(t.ctx.Err())
			pgerr.Check(t.out.add(receiver, b))
		})
	}
	return nil
}

// divide finds each receiver's own rows and, unless bare is set, the ghosts and carriers around them.
func (s *rangeSender) divide(splitters *vector.Batch, bare bool) []shipment {
	shipments := make([]shipment, splitters.Rows+1)
	last := &shipments[splitters.Rows]
	last.own.hi, last.sent.hi = s.rows.len(), s.rows.len()
	for i := range splitters.Rows {
		splitter := keyRow{splitters, i}
		from := func(keys, order int) int {
			return s.rows.search(func(row keyRow) bool { return s.rows.compare(row, splitter, keys) >= order })
		}
		before, after := &shipments[i], &shipments[i+1]
		cut := from(s.Splitting, 0)
		before.own.hi, before.sent.hi = cut, cut
		after.own.lo, after.sent.lo = cut, cut
		if bare {
			continue
		}
		// Only the splitter's own partition can have rows on both sides of the border.
		partition := span{from(s.Partition, 0), from(s.Partition, 1)}
		after.sent.lo -= s.ghosts(s.Before, splitter, cut-1, -1, cut-partition.lo)
		if lo := after.sent.lo; lo > partition.lo {
			after.carriers = append(after.carriers, carrier{row: lo, summarized: span{partition.lo, lo + 1}})
		}
		before.sent.hi += s.ghosts(s.After, splitter, cut, 1, partition.hi-cut)
		if hi := before.sent.hi; hi < partition.hi {
			before.carriers = append(before.carriers, carrier{row: hi - 1, summarized: span{hi - 1, partition.hi}})
		}
	}
	return shipments
}

// ghosts counts the rows within reach of a border, and the one after them. They are first, first+step and so on,
// and no more than most.
func (s *rangeSender) ghosts(reach distribute.Reach, splitter keyRow, first, step, most int) int {
	at := func(i int) keyRow { return s.rows.keysAt(first + i*step) }
	count := reach.Rows
	for keys, groups := range reach.Groups {
		i := 0
		for ; i < most && groups > 0; i++ {
			if i+1 < most && s.rows.compare(at(i), at(i+1), keys) != 0 {
				groups--
			}
		}
		count = max(count, i)
	}
	for _, distance := range reach.Distances {
		for count < most && isWithin(at(count), splitter, s.Partition, distance) {
			count++
		}
	}
	if most-count <= s.Unsummarized {
		return most
	}
	return min(count+1, most)
}

// isWithin reports whether one key of a row is no farther than a distance from that of a splitter.
func isWithin(row, splitter keyRow, key int, distance *vector.Vector) bool {
	a, b := row.keys.Columns[key], splitter.keys.Columns[key]
	if a.IsNull(row.row) || b.IsNull(splitter.row) {
		return false
	}
	switch a.Kind {
	case vector.Float: // It rounds as the bounds of a frame do.
		x, y := a.Floats[row.row], b.Floats[splitter.row]
		return y-distance.Floats[0] <= x && x <= y+distance.Floats[0]
	case vector.Numeric:
		difference := numeric.Sub(a.Numeric(row.row), b.Numeric(splitter.row))
		return numeric.Compare(difference.Abs(), distance.Numeric(0)) <= 0
	default:
		x, y := a.Ints[row.row], b.Ints[splitter.row]
		return uint64(max(x, y)-min(x, y)) <= uint64(distance.Ints[0])
	}
}

// annotations returns the columns that Borders adds to some of the rows of a shipment.
func (s *rangeSender) annotations(shipment shipment, rows span) []*vector.Vector {
	height := rows.hi - rows.lo
	ghosts := make([]bool, height)
	for i := range ghosts {
		ghosts[i] = rows.lo+i < shipment.own.lo || rows.lo+i >= shipment.own.hi
	}
	columns := []*vector.Vector{vector.OfBools(ghosts...)}
	for range 1 + len(s.Groups) {
		columns = append(columns, vector.OfInts(make([]int64, height)...))
	}
	counts := columns[1:]
	carriers := slices.DeleteFunc(slices.Clone(shipment.carriers), func(c carrier) bool {
		return c.row < rows.lo || c.row >= rows.hi
	})
	for _, c := range carriers {
		counts[0].Ints[c.row-rows.lo] = int64(c.summarized.hi - c.summarized.lo - 1)
		for i, groups := range c.groups {
			counts[1+i].Ints[c.row-rows.lo] = groups
		}
	}
	for summary := range s.Summaries {
		states := vector.New(vector.Bytes)
		for _, c := range carriers {
			padWithNulls(states, c.row-rows.lo)
			states.AppendRow(c.states, summary)
		}
		padWithNulls(states, height)
		columns = append(columns, states)
	}
	return columns
}

func padWithNulls(v *vector.Vector, rows int) {
	for v.Len() < rows {
		v.AppendNull()
	}
}
