package position

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

type lead struct {
	cursor                  *block.Cursor
	value, offset, fallback block.Operand
	// sign is 1 for lead and -1 for lag.
	sign int64
	// notNull is set for IGNORE NULLS.
	notNull   *block.Marks
	positions []int32
	fetcher   block.Fetcher
	// stretch and shifted are the buffers of shift.
	stretch, shifted vector.Vector
}

// Lead evaluates lead, or lag if backwards is set. args are the value, the offset and the default.
func Lead(c *block.Cursor, args []block.Operand, backwards, ignoreNulls bool) Evaluator {
	all := [3]block.Operand{1: {Constant: vector.OfInts(1)}}
	copy(all[:], args)
	l := &lead{cursor: c, value: all[0], offset: all[1], fallback: all[2], sign: int64(1 - 2*block.Bit(backwards))}
	if ignoreNulls {
		l.notNull = block.NotNull(c, l.value)
	}
	c.RandomAccess = c.RandomAccess || l.offset.Constant == nil
	return l.evaluate
}

func (l *lead) evaluate() *vector.Vector {
	c := l.cursor
	if offset := l.offset.Constant; offset != nil && !offset.IsNull(0) && l.notNull == nil {
		if out := l.shift(l.sign * offset.Ints[0]); out != nil {
			return out
		}
	}
	c.Use(l.offset, nil)
	offsets := c.Values(l.offset, c.Block)
	l.positions = alloc.Resize(l.positions, c.Len())
	if l.notNull == nil && l.offset.Constant != nil {
		l.stepAll(l.sign * offsets.Ints[0])
	} else {
		l.stepEach(offsets.Ints)
	}
	for i, null := range offsets.Nulls {
		if null {
			l.positions[i] = block.Null
		}
	}
	return l.fetcher.Fetch(c, l.value, l.positions, l.fallback)
}

func (l *lead) stepAll(step int64) {
	c := l.cursor
	for _, part := range c.Parts {
		// Rows [lo, hi) reach a row of their partition.
		lo := min(max(int64(part.Start)-step, int64(part.Lo)), int64(part.Hi))
		hi := min(max(int64(part.End)-step, lo), int64(part.Hi))
		own := l.positions[part.Lo-c.Lo : part.Hi-c.Lo]
		simd.Ramp(own, block.Default, 0, block.Default, 0)
		simd.Ramp(own[int32(lo)-part.Lo:int32(hi)-part.Lo], int32(lo+step), 1, 0, part.End)
	}
}

func (l *lead) stepEach(offsets []int64) {
	c := l.cursor
	if l.notNull != nil {
		l.stepOverNulls(offsets)
	}
	for _, part := range c.Parts {
		positions := l.positions[part.Lo-c.Lo : part.Hi-c.Lo]
		for i, step := range offsets[part.Lo-c.Lo : part.Hi-c.Lo] {
			position := int64(part.Lo) + int64(i) + l.sign*step
			if l.notNull != nil && step != 0 {
				position = int64(positions[i])
			}
			if uint64(position-int64(part.Start)) >= uint64(part.End-part.Start) {
				position = block.Default
			}
			positions[i] = int32(position)
		}
	}
}

// stepOverNulls finds the rows that lie so many values away, whatever their partition.
func (l *lead) stepOverNulls(offsets []int64) {
	c := l.cursor
	marked, first := l.notNull.In(c.Block)
	for i, offset := range offsets {
		step := l.sign * offset
		number := int64(first+marked.Before[i]) + step
		if step > 0 {
			number = int64(first+marked.Before[i+1]) + step - 1
		}
		l.positions[i] = int32(min(max(number, -1), int64(c.End())))
	}
	l.notNull.Locate(l.positions)
}
