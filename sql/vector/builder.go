package vector

import "github.com/orieldb/oriel/internal/alloc"

// Builder collects the rows of many batches into one. Unlike Batch.Append it keeps dictionaries: an entry
// is copied once and not once for each row, and whoever reads the result can work on each entry once too.
type Builder struct {
	columns []columnBuilder
	rows    int
}

type columnBuilder struct {
	// values has the rows or, once there are codes, the entries, with an empty one for NULL.
	values Vector
	codes  []uint32
	nulls  []bool
	coded  bool
	// copied has, for each entry of the source's dictionary, its number in values plus one.
	copied EntryCache[uint32]
}

// NewBuilder returns a builder for columns of the given kinds.
func NewBuilder(kinds ...Kind) *Builder {
	b := &Builder{columns: make([]columnBuilder, len(kinds))}
	for i, kind := range kinds {
		b.columns[i].values.Kind = kind
	}
	return b
}

// Len returns the number of rows.
func (b *Builder) Len() int { return b.rows }

// Append adds a copy of the rows of src.
func (b *Builder) Append(src *Batch) {
	for i := range b.columns {
		b.columns[i].append(src.Columns[i], b.rows, src.Rows)
	}
	b.rows += src.Rows
}

func (c *columnBuilder) append(src *Vector, before, rows int) {
	var copied []uint32
	if src.Kind == Bytes && (src.frozen || src.Constant) {
		copied = c.copied.For(src)
	}
	if copied == nil && !c.coded {
		c.values.Append(src, 0, rows)
		return
	}
	if !c.coded {
		c.coded = true
		c.nulls, c.values.Nulls = c.values.Nulls, nil
		c.appendCodes(0, before)
	}
	if src.MayHaveNulls() || len(c.nulls) > 0 {
		c.nulls = append(c.nulls, make([]bool, before+rows-len(c.nulls))...)
		copy(c.nulls[before:], src.Nulls)
	}
	if copied == nil {
		c.appendCodes(c.values.Len(), rows)
		c.values.Append(src, 0, rows)
		c.values.Nulls = nil
		return
	}
	c.codes = alloc.Grow(c.codes, rows)
	for _, code := range src.Codes[:rows] {
		if copied[code] == 0 {
			entry := src.Entry(int(code))
			c.values.EndBytes(append(alloc.Grow(c.values.BeginBytes(), len(entry)), entry...))
			copied[code] = uint32(c.values.Len())
		}
		c.codes = append(c.codes, copied[code]-1)
	}
}

// appendCodes adds rows that each have an entry of their own, from first on.
func (c *columnBuilder) appendCodes(first, rows int) {
	c.codes = alloc.Grow(c.codes, rows)
	for i := range rows {
		c.codes = append(c.codes, uint32(first+i))
	}
}

// Batch returns a read-only view of the rows so far. It stays valid while more are appended.
func (b *Builder) Batch() *Batch {
	out := &Batch{Columns: make([]*Vector, len(b.columns)), Rows: b.rows}
	for i := range b.columns {
		c := &b.columns[i]
		v := c.values.Slice(0, c.values.Len())
		if c.coded {
			v.Codes, v.Nulls = c.codes, c.nulls
			v.rows = b.rows
		}
		v.frozen = v.Kind == Bytes
		out.Columns[i] = v
	}
	return out
}

// Footprint returns the bytes of memory that b keeps alive.
func (b *Builder) Footprint() int {
	total := 0
	for i := range b.columns {
		c := &b.columns[i]
		total += c.values.Footprint() + cap(c.nulls) + 4*(cap(c.codes)+cap(c.copied.slots))
	}
	return total
}
