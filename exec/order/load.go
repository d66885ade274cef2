package order

import (
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
)

// loader is the buffers with which one worker sorts buckets.
type loader struct {
	sorter radix.Sorter
	keys   []radix.Key
	// arrived holds the key columns as they came, and payload any one of the others.
	arrived []column
	payload column
	sorted  []column
	out     vector.Batch
}

func newLoader(columns int, wanted []bool) *loader {
	l := &loader{sorted: make([]column, columns)}
	l.out.Columns = make([]*vector.Vector, columns)
	for c := range columns {
		if wanted == nil || wanted[c] {
			l.out.Columns[c] = new(vector.Vector)
		}
	}
	return l
}

func (l *loader) load(t *table, b bucket) *vector.Batch {
	order := l.order(t, b)
	for c, out := range l.out.Columns {
		if out == nil {
			continue
		}
		var values column
		if !t.forms[c].absent {
			values = l.column(b, c, order)
		}
		t.forms[c].decode(out, values, b.rows)
	}
	l.out.Rows = b.rows
	return &l.out
}

// order returns the rows of b in sorted order, or nil if they are sorted as they are.
func (l *loader) order(t *table, b bucket) []int32 {
	if len(b.keys) == 0 {
		return nil
	}
	whole := b.pieces[0]
	if len(b.pieces) > 1 {
		for len(l.arrived) < len(t.forms) {
			l.arrived = append(l.arrived, column{})
		}
		for _, key := range b.keys {
			l.arrived[key.Column] = concat(l.arrived[key.Column], b.pieces, key.Column, b.rows)
		}
		whole = piece{&chunk{columns: l.arrived}, 0, b.rows}
	}
	l.keys = t.radixKeys(l.keys, b.keys, whole)
	order := l.sorter.Sort(l.keys, b.rows)
	if b.small {
		reorderTies(order, l.keys)
	}
	return order
}

// column returns one column of b in the given order.
func (l *loader) column(b bucket, c int, order []int32) column {
	sorted := &l.sorted[c]
	switch {
	case order != nil:
		src := l.unsorted(b, c)
		sorted.words, sorted.nulls = radix.Gather(sorted.words, src.words, order), sorted.nulls[:0]
		if len(src.nulls) > 0 {
			sorted.nulls = radix.Gather(sorted.nulls, src.nulls, order)
		}
	case len(b.pieces) == 1:
		return b.pieces[0].column(c)
	default:
		*sorted = concat(*sorted, b.pieces, c, b.rows)
	}
	return *sorted
}

func (l *loader) unsorted(b bucket, c int) column {
	if len(b.pieces) == 1 {
		return b.pieces[0].column(c)
	}
	for _, key := range b.keys {
		if key.Column == c {
			return l.arrived[c]
		}
	}
	l.payload = concat(l.payload, b.pieces, c, b.rows)
	return l.payload
}
