package vector

import "github.com/orieldb/oriel/internal/tuning"

// BatchRows is the usual height of a batch: a few columns of it stay in the second-level cache.
// It is a target, not a limit; consumers accept any height.
var BatchRows = tuning.Size("vector.BatchRows", 4096, 2)

// Batch is a set of columns of equal height. It can have rows and no columns.
type Batch struct {
	Columns []*Vector
	Rows    int
}

// NewBatch returns an empty batch with columns of the given kinds.
func NewBatch(kinds ...Kind) *Batch {
	b := &Batch{Columns: make([]*Vector, len(kinds))}
	for i, kind := range kinds {
		b.Columns[i] = New(kind)
	}
	return b
}

// Reset empties b and keeps its memory.
func (b *Batch) Reset() {
	for _, column := range b.Columns {
		column.Reset()
	}
	b.Rows = 0
}

// shapeLike gives a batch that has no columns yet those of src.
func (b *Batch) shapeLike(src *Batch) {
	for _, column := range src.Columns[len(b.Columns):] {
		b.Columns = append(b.Columns, New(column.Kind))
	}
}

// Append adds a copy of rows [lo, hi) of src. A zero Batch takes on the columns of src.
func (b *Batch) Append(src *Batch, lo, hi int) {
	b.shapeLike(src)
	for i, column := range b.Columns {
		column.Append(src.Columns[i], lo, hi)
	}
	b.Rows += hi - lo
}

// Gather resets b to the given rows of src, as Vector.Gather does.
func (b *Batch) Gather(src *Batch, rows []int32) {
	b.shapeLike(src)
	for i, column := range b.Columns {
		column.Gather(src.Columns[i], rows)
	}
	b.Rows = len(rows)
}

// View makes b a read-only view of rows [lo, hi) of src.
func (b *Batch) View(src *Batch, lo, hi int) {
	for len(b.Columns) < len(src.Columns) {
		b.Columns = append(b.Columns, nil)
	}
	for i, column := range src.Columns {
		switch {
		case column == nil: // The input of a sort leaves out columns that are all NULL.
			b.Columns[i] = nil
		case b.Columns[i] == nil:
			b.Columns[i] = column.Slice(lo, hi)
		default:
			b.Columns[i].View(column, lo, hi)
		}
	}
	b.Rows = hi - lo
}

// Slice returns a read-only view of rows [lo, hi).
func (b *Batch) Slice(lo, hi int) *Batch {
	view := new(Batch)
	view.View(b, lo, hi)
	return view
}

// Clone returns a copy of b that shares nothing with it.
func (b *Batch) Clone() *Batch {
	clone := new(Batch)
	clone.Append(b, 0, b.Rows)
	return clone
}

// Footprint returns the bytes of memory that b keeps alive.
func (b *Batch) Footprint() int {
	total := 0
	for _, column := range b.Columns {
		total += column.Footprint()
	}
	return total
}
