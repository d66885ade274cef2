package block

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/vector"
)

// Positions that name no row.
const (
	Null    = -1
	Default = -2
)

// Fetcher reads an operand at arbitrary positions. The zero Fetcher is ready for use.
type Fetcher struct {
	visitor         Visitor
	rows, sources   []int32
	part, pool, out vector.Vector
	faults          *Fetcher
}

// Fetch returns, for each row of the current block, the operand's value at a position, and raises
// the faults that it meets. Where the position is Default, it returns the row's own fallback.
func (f *Fetcher) Fetch(c *Cursor, op Operand, positions []int32, fallback Operand) *vector.Vector {
	if op.Faults != nil {
		if f.faults == nil {
			f.faults = new(Fetcher)
		}
		codes := f.faults.Fetch(c, *op.Faults, positions, Operand{})
		for i, code := range codes.Ints {
			if !codes.IsNull(i) {
				c.Fail(i, c.Fault(code))
			}
		}
	}
	c.Use(fallback, func(i int) bool { return positions[i] == Default })

	// pool gets the rows to choose from, and sources the place in it for each row of the result.
	pool := &f.pool
	f.sources = alloc.Resize(f.sources, len(positions))
	sources, lowest := f.sources[:len(positions)], int32(0)
	for i, position := range positions {
		sources[i], lowest = max(position, 0), min(lowest, position)
	}
	hasDefaults := lowest == Default && fallback.Present()
	pool.Kind = op.Type.Kind
	pool.Reset()
	switch {
	case c.Long():
		f.collect(c, op, positions)
	case hasDefaults:
		pool.Append(c.Values(op, 0), 0, c.Len())
	default:
		pool = c.Values(op, 0)
	}
	if hasDefaults {
		f.addDefaults(c, positions, fallback)
	}
	f.out.Gather(pool, sources)
	f.out.Constant = false
	if lowest < 0 && (!hasDefaults || slices.Contains(positions, Null)) {
		nulls, nullFrom := f.out.NullMask()[:len(positions)], int32(Default+Bit(hasDefaults))
		for i, position := range positions {
			nulls[i] = Bit(nulls[i])|Bit(uint32(position) >= uint32(nullFrom)) != 0
		}
	}
	return &f.out
}

func (f *Fetcher) collect(c *Cursor, op Operand, positions []int32) {
	clear(f.sources)
	for block, indexes := range f.visitor.Visit(c, positions) {
		lo, _ := c.Bounds(block)
		f.rows = alloc.Resize(f.rows, len(indexes))
		first := int32(f.pool.Len())
		for n, i := range indexes {
			f.rows[n], f.sources[i] = positions[i]-lo, first+int32(n)
		}
		f.part.Gather(c.Values(op, block), f.rows)
		f.pool.Append(&f.part, 0, len(indexes))
	}
	if f.pool.Len() == 0 {
		f.pool.AppendNull()
	}
}

func (f *Fetcher) addDefaults(c *Cursor, positions []int32, fallback Operand) {
	first, step := int32(f.pool.Len()), int32(0)
	if fallback.Constant != nil {
		f.pool.AppendRow(fallback.Constant, 0)
	} else {
		f.pool.Append(c.Values(fallback, c.Block), 0, len(positions))
		step = 1
	}
	for i, position := range positions {
		if position == Default {
			f.sources[i] = first + step*int32(i)
		}
	}
}
