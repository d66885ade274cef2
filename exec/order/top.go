package order

import (
	"errors"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// topRows is the largest limit for which keeping the best rows beats sorting all.
var topRows = tuning.Size("order.topRows", 1<<14, 1)

// top returns the first rows in order, in memory proportional to their number.
func top(q *flow.Query, in *flow.Source, columns []*types.Type, keys []Key, limit int) (*flow.Source, error) {
	defer in.Close()
	if limit == 0 {
		return flow.OfBatches(), nil
	}
	boards := make([]leaderboard, q.WorkersFor(in))
	err := q.Drain(in, len(boards), func(worker int) flow.Emit {
		boards[worker] = leaderboard{columns: columns, keys: keys, limit: limit, rows: new(vector.Batch)}
		return boards[worker].offer
	})
	if err != nil {
		return nil, err
	}
	best := &boards[0]
	for _, other := range boards[1:] {
		if other.rows.Rows == 0 { // A worker that saw no row does not know the columns.
			continue
		}
		best.rows.Append(other.rows, 0, other.rows.Rows)
	}
	if best.rows.Rows == 0 {
		return flow.OfBatches(), nil
	}
	best.trim()
	return flow.OfBatches(best.rows), nil
}

// leaderboard holds the best rows that one worker has seen, and some that may be.
type leaderboard struct {
	columns []*types.Type
	keys    []Key
	limit   int

	rows *vector.Batch
	// bar holds the keys of the worst row that was still among the best at the last trim.
	bar []*vector.Vector

	sorter  radix.Sorter
	passing []int32
	picked  vector.Batch
}

func (l *leaderboard) comparable(b *vector.Batch) []*vector.Vector {
	keys := make([]*vector.Vector, len(l.keys))
	for i, key := range l.keys {
		keys[i] = l.columns[key.Column].Comparable(b.Columns[key.Column], new(vector.Vector))
	}
	return keys
}

func (l *leaderboard) offer(b *vector.Batch) error {
	if l.bar != nil {
		l.picked.Gather(b, l.beatingBar(l.comparable(b), b.Rows))
		b = &l.picked
	}
	l.rows.Append(b, 0, b.Rows)
	if l.rows.Rows >= 2*l.limit+256 {
		l.trim()
		l.bar = l.comparable(l.rows.Slice(l.limit-1, l.limit).Clone())
	}
	return nil
}

func (l *leaderboard) beatingBar(keys []*vector.Vector, rows int) []int32 {
	l.passing = l.passing[:0]
	if len(keys) == 0 {
		return nil
	}
	// Most rows lose on the first key, which is usually a number.
	first, bar, descending := keys[0], l.bar[0], l.keys[0].Descending
	plain := !bar.IsNull(0) && first.Scale == bar.Scale
	ints, floats := plain && first.Layout() == vector.Int, plain && first.Kind == vector.Float
	for row := range rows {
		var above, below bool
		if ints {
			above, below = first.Ints[row] > bar.Ints[0], first.Ints[row] < bar.Ints[0]
		} else if floats {
			above, below = first.Floats[row] > bar.Floats[0], first.Floats[row] < bar.Floats[0]
		}
		if (descending && below || !descending && above) && !first.IsNull(row) {
			continue
		}
		order := 0
		for i := 0; i < len(keys) && order == 0; i++ {
			order = l.keys[i].Compare(keys[i], row, l.bar[i], 0)
		}
		if order < 0 {
			l.passing = append(l.passing, int32(row))
		}
	}
	return l.passing
}

func (l *leaderboard) trim() {
	keys := make([]radix.Key, len(l.keys))
	for i, v := range l.comparable(l.rows) {
		keys[i] = l.sorter.KeyOf(v, l.keys[i].Direction)
	}
	order := l.sorter.Sort(keys, l.rows.Rows)
	l.picked.Gather(l.rows, order[:min(l.limit, len(order))])
	l.rows = l.picked.Clone()
}

// first returns the first n rows of s, which has more.
func first(s *flow.Source, n int) *flow.Source {
	out := flow.Generate(func(emit flow.Emit) error {
		enough, left := errors.New("enough rows"), n
		err := s.Each(func(b *vector.Batch) error {
			b = b.Slice(0, min(b.Rows, left))
			if err := emit(b); err != nil {
				return err
			}
			if left -= b.Rows; left == 0 {
				return enough
			}
			return nil
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
	out.Rows, out.Release = n, s.Release
	return out
}
