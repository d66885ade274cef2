package cluster

import (
	"sort"

	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// sortedRows is a task's rows in a run, in the order of some keys. Its methods abort if the run cannot be read.
type sortedRows struct {
	keys      []plan.SortKey
	positions []int
	run       flow.Run
	// starts has the first row of each batch, and last the number of rows. fences has those rows' keys.
	starts []int
	fences vector.Batch
	// recent holds the batches that were read last, the very last first.
	recent [2]sortedBatch
}

type sortedBatch struct {
	index int
	// keys has the keys of rows, in the form in which they compare.
	rows, keys *vector.Batch
}

// keyRow is one row of keys, in the form in which they compare.
type keyRow struct {
	keys *vector.Batch
	row  int
}

// sortRows takes over in. Rows that tie keep their order.
func sortRows(
	q *flow.Query, in *flow.Source, columns []*types.Type, keys []plan.SortKey, positions []int,
) (*sortedRows, error) {
	spec := order.Spec{Columns: columns, Stable: true}
	for i, key := range keys {
		spec.Keys = append(spec.Keys, order.Key{Column: positions[i], Direction: key.Direction})
	}
	sorted, err := order.Arrange(q, in, spec, nil)
	if err != nil {
		return nil, err
	}
	defer sorted.Close()
	s := &sortedRows{keys: keys, positions: positions, starts: []int{0}}
	s.run, err = q.NewRun()
	load := sorted.NewLoader(nil)
	for bucket := 0; bucket < sorted.Buckets() && err == nil; bucket++ {
		var b *vector.Batch
		b, err = load(bucket)
		if err == nil {
			err = flow.Split(b, s.append)
		}
		pgerr.Check(q.Err())
	}
	return s, err
}

func (s *sortedRows) append(b *vector.Batch) error {
	s.starts = append(s.starts, s.len()+b.Rows)
	s.fences.Append(comparableKeys(s.keys, pick(b.Slice(0, 1), s.positions).Columns), 0, 1)
	return s.run.Append(b)
}

// comparableKeys returns the values of the first keys in the form in which they compare.
func comparableKeys(keys []plan.SortKey, values []*vector.Vector) *vector.Batch {
	b := &vector.Batch{Rows: values[0].Len()}
	for i, v := range values {
		b.Columns = append(b.Columns, keys[i].Expr.Type().Comparable(v, new(vector.Vector)))
	}
	return b
}

func (s *sortedRows) len() int { return s.starts[len(s.starts)-1] }

// locate returns the batch that has a row, and the row's place in it.
func (s *sortedRows) locate(row int) (*sortedBatch, int) {
	index := sort.SearchInts(s.starts, row+1) - 1
	isLoaded := func() bool { return s.recent[0].rows != nil && s.recent[0].index == index }
	if !isLoaded() {
		s.recent[0], s.recent[1] = s.recent[1], s.recent[0]
	}
	if !isLoaded() {
		rows, err := s.run.Read(index)
		pgerr.Check(err)
		s.recent[0] = sortedBatch{index: index, rows: rows}
	}
	return &s.recent[0], row - s.starts[index]
}

func (s *sortedRows) keysAt(row int) keyRow {
	b, at := s.locate(row)
	if b.keys == nil {
		b.keys = comparableKeys(s.keys, pick(b.rows, s.positions).Columns)
	}
	return keyRow{b.keys, at}
}

// compare orders two rows by their first keys.
func (s *sortedRows) compare(a, b keyRow, keys int) int {
	for i, key := range s.keys[:keys] {
		if order := key.Compare(a.keys.Columns[i], a.row, b.keys.Columns[i], b.row); order != 0 {
			return order
		}
	}
	return 0
}

// search returns the first row for which a test holds, which it must for all later ones too.
func (s *sortedRows) search(holds func(keyRow) bool) int {
	next := sort.Search(s.fences.Rows, func(i int) bool { return holds(keyRow{&s.fences, i}) })
	if next == 0 {
		return 0
	}
	first := s.starts[next-1]
	return first + sort.Search(s.starts[next]-first, func(i int) bool { return holds(s.keysAt(first + i)) })
}

// each visits rows [lo, hi), in batches that come with the number of their first row.
func (s *sortedRows) each(lo, hi int, visit func(b *vector.Batch, first int)) {
	for lo < hi {
		b, at := s.locate(lo)
		rows := min(b.rows.Rows-at, hi-lo)
		visit(b.rows.Slice(at, at+rows), lo)
		lo += rows
	}
}
