package order

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/internal/invariants"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
)

// loader is the buffers with which one worker sorts buckets.
type loader struct {
	sorter radix.Sorter
	ties   tieBreaker
	keys   []radix.Key
	// arrived holds the keys and the bundles as they came, and payload any one of the other columns.
	arrived []cachedColumn
	payload column
	sorted  []cachedColumn
	out     vector.Batch
}

// cachedColumn is the memory for a column, which has the rows of the bucket at hand if isCurrent is set.
type cachedColumn struct {
	column
	isCurrent bool
}

func newLoader(columns int, wanted []bool) *loader {
	l := new(loader)
	l.out.Columns = make([]*vector.Vector, columns)
	for c := range columns {
		if wanted == nil || wanted[c] {
			l.out.Columns[c] = new(vector.Vector)
		}
	}
	return l
}

// load returns the wanted columns of b, sorted. It moves one column at a time, so that each stays
// in the cache from when it is put together until it is gathered.
func (l *loader) load(t *table, b bucket) *vector.Batch {
	order := l.order(t, b)
	for c, out := range l.out.Columns {
		if out == nil {
			continue
		}
		var values column
		if !t.encodings[c].absent {
			values = l.column(t, b, c, order)
		}
		t.encodings[c].decode(out, values, b.rows)
	}
	l.out.Rows = b.rows
	return &l.out
}

// order turns l to b, and returns its rows in sorted order, or nil if they are sorted as they are.
func (l *loader) order(t *table, b bucket) []int32 {
	if missing := len(t.encodings) - len(l.sorted); missing > 0 {
		l.arrived = append(l.arrived, make([]cachedColumn, missing)...)
		l.sorted = append(l.sorted, make([]cachedColumn, missing)...)
	}
	for c := range l.sorted {
		l.arrived[c].isCurrent, l.sorted[c].isCurrent = false, false
	}
	if len(b.keys) == 0 {
		return nil
	}
	l.keys = l.keys[:0]
	for _, key := range b.keys {
		l.keys = append(l.keys, t.radixKey(key, l.arrive(t, b, key.Column)))
	}
	order := l.sorter.Sort(l.keys[:len(t.wordKeys(b.keys))], b.rows)
	switch {
	case t.prefix != nil:
		l.settlePrefixes(t, b, l.keys, order)
	case b.small:
		reorderTies(order, l.keys)
	case invariants.Enabled:
		for i := 1; i < len(order); i++ {
			sign := cmp.Or(radix.Compare(l.keys, int(order[i-1]), l.keys, int(order[i])), int(order[i-1]-order[i]))
			invariants.Assert(sign < 0, "row %d of a bucket is out of order", i)
		}
	}
	return order
}

// column returns one column of b in the given order.
func (l *loader) column(t *table, b bucket, c int, order []int32) column {
	sorted, m := &l.sorted[c], t.encodings[c].member
	switch {
	case sorted.isCurrent:
	case order != nil && l.unpackKey(t, b, c):
	case m.bundle != nil:
		sorted.column = m.unpack(sorted.column, l.column(t, b, m.column, order).words)
	case order != nil:
		sorted.gather(l.unsorted(t, b, c), order)
		if t.prefix != nil && c == t.keys[t.prefix.key].Column {
			return column{l.ties.ranks, sorted.nulls}
		}
	case len(b.pieces) == 1:
		return b.pieces[0].column(c)
	default:
		sorted.column = concat(sorted.column, b.pieces, c, b.rows)
	}
	sorted.isCurrent = true
	return sorted.column
}

// unpackKey makes column c of the words that were just sorted, if it is a key that they hold whole.
// Unlike a gather, that reads in order.
func (l *loader) unpackKey(t *table, b bucket, c int) bool {
	k := slices.IndexFunc(b.keys, func(key Key) bool { return key.Column == c })
	if k < 0 || t.prefix != nil || !l.sorter.HoldsWhole(l.keys, k) {
		return false
	}
	sorted := &l.sorted[c]
	sorted.words, sorted.nulls = l.sorter.SortedKey(sorted.words, l.keys, k), sorted.nulls[:0]
	return true
}

// source is column for a caller that gathers into memory of its own. The rows are nil if it has only to copy.
func (l *loader) source(t *table, b bucket, c int, order []int32) (src column, rows []int32) {
	if order == nil || t.encodings[c].member.bundle != nil || t.prefix != nil && c == t.keys[t.prefix.key].Column {
		return l.column(t, b, c, order), nil
	}
	return l.unsorted(t, b, c), order
}

// unsorted returns one column of b, which is in no bundle, in its order of arrival. It is valid until the next call.
func (l *loader) unsorted(t *table, b bucket, c int) column {
	if len(b.pieces) == 1 || l.arrived[c].isCurrent {
		return l.arrive(t, b, c)
	}
	l.payload = concat(l.payload, b.pieces, c, b.rows)
	return l.payload
}

// arrive returns any column of b in its order of arrival, and keeps it until l turns to another bucket.
func (l *loader) arrive(t *table, b bucket, c int) column {
	arrived, m := &l.arrived[c], t.encodings[c].member
	switch {
	case arrived.isCurrent:
	case m.bundle != nil:
		arrived.column = m.unpack(arrived.column, l.arrive(t, b, m.column).words)
	case len(b.pieces) == 1:
		return b.pieces[0].column(c)
	default:
		arrived.column = concat(arrived.column, b.pieces, c, b.rows)
	}
	arrived.isCurrent = true
	return arrived.column
}

// gather sets c to the given rows of src.
func (c *column) gather(src column, rows []int32) {
	c.words = radix.Gather(c.words, src.words, rows)
	c.nulls = c.nulls[:0]
	if len(src.nulls) > 0 {
		c.nulls = radix.Gather(c.nulls, src.nulls, rows)
	}
}
