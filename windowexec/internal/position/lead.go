package position

import (
	"github.com/orieldb/oriel/sql/radix"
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
}

// Lead evaluates lead, or lag if backwards is set. args are the value, the offset and the default.
func Lead(c *block.Cursor, args []block.Operand, backwards, ignoreNulls bool) Evaluator {
	all := [3]block.Operand{1: {Constant: vector.OfInts(1)}}
	copy(all[:], args)
	l := &lead{cursor: c, value: all[0], offset: all[1], fallback: all[2], sign: int64(1 - 2*block.Bit(backwards))}
	if ignoreNulls {
		l.notNull = block.NotNull(c, l.value)
	}
	c.Scattered = c.Scattered || l.offset.Constant == nil
	return l.evaluate
}

func (l *lead) evaluate() *vector.Vector {
	c := l.cursor
	c.Use(l.offset, nil)
	offsets := c.Values(l.offset, c.Block)
	l.positions = radix.Resized(l.positions, c.Len())
	if l.notNull != nil {
		l.stepOverNulls(offsets.Ints)
	}
	for _, part := range c.Parts {
		positions, steps := l.positions[part.Lo-c.Lo:part.Hi-c.Lo], offsets.Ints[part.Lo-c.Lo:part.Hi-c.Lo]
		for i, step := range steps {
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
	for i, null := range offsets.Nulls {
		if null {
			l.positions[i] = block.Null
		}
	}
	return l.fetcher.Fetch(c, l.value, l.positions, l.fallback)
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
