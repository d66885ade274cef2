package block

import (
	"sort"

	"github.com/orieldb/oriel/sql/radix"
)

// Marks is a set of rows of the span, numbered in order: the first rows of peer groups, say,
// or the rows that are not NULL. It turns positions into numbers and back in constant time.
type Marks struct {
	cursor *Cursor
	blocks *Cache[Marked]
	// before has the number of marks before each block, and then their total.
	before  *Summary[int32]
	flags   []bool
	visitor Visitor
	homes   []int32
}

// Marked is the marks in one block.
type Marked struct {
	Positions []int32
	// Before[i] counts the marks among the first i rows of the block.
	Before []int32
}

// NewMarks returns the rows for which mark sets a flag. The flags start out false.
func NewMarks(c *Cursor, mark func(flags []bool, block int)) *Marks {
	m := &Marks{cursor: c}
	flagsOf := func(block int) []bool {
		lo, hi := c.Bounds(block)
		m.flags = radix.Resized(m.flags, int(hi-lo))
		clear(m.flags)
		mark(m.flags, block)
		return m.flags
	}
	m.blocks = NewCache(c, func(marked *Marked, block int) int {
		lo, _ := c.Bounds(block)
		marked.index(flagsOf(block), lo)
		return 8 * len(marked.Before)
	})
	m.before = NewSummary(c, func(block int) (count int32) {
		for _, flag := range flagsOf(block) {
			count += int32(Bit(flag))
		}
		return count
	}, func(counts []int32) []int32 {
		before := make([]int32, len(counts)+1)
		for block, count := range counts {
			before[block+1] = before[block] + count
		}
		return before
	})
	return m
}

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(flag bool) int {
	if flag {
		return 1
	}
	return 0
}

func (m *Marked) index(flags []bool, first int32) {
	positions, before := radix.Resized(m.Positions, len(flags)), radix.Resized(m.Before, len(flags)+1)
	count := 0
	for i, flag := range flags {
		positions[count], before[i] = first+int32(i), int32(count)
		count += Bit(flag)
	}
	before[len(flags)] = int32(count)
	m.Positions, m.Before = positions[:count], before
}

// positionsOf returns the indexes of the flags that are set, plus first, in the memory of dst.
func positionsOf(dst []int32, flags []bool, first int32) []int32 {
	dst = radix.Resized(dst, len(flags)+1)
	count := 0
	for i, flag := range flags {
		dst[count] = first + int32(i)
		count += Bit(flag)
	}
	return dst[:count]
}

// In returns the marks of a block, and the number of the first.
func (m *Marks) In(block int) (marked *Marked, first int32) {
	if m.cursor.Long() {
		first = m.before.Get()[block]
	}
	return m.blocks.Get(block), first
}

// Count returns, in the memory of dst, the number of marks before each position.
func (m *Marks) Count(dst, positions []int32) []int32 {
	c := m.cursor
	if !c.Long() {
		return radix.Gather(dst, m.blocks.Get(0).Before, positions)
	}
	dst = radix.Resized(dst, len(positions))
	for block, indexes := range m.visitor.Visit(c, positions) {
		marked, first := m.In(block)
		lo, _ := c.Bounds(block)
		for _, i := range indexes {
			dst[i] = first + marked.Before[positions[i]-lo]
		}
	}
	return dst
}

// Locate replaces the numbers of marks by their positions. A negative number stays as it is,
// and one beyond the last mark becomes the end of the span.
func (m *Marks) Locate(numbers []int32) {
	c := m.cursor
	if !c.Long() {
		positions, end := m.blocks.Get(0).Positions, c.End()
		for i, number := range numbers {
			if int(number) >= len(positions) {
				numbers[i] = end
			} else if number >= 0 {
				numbers[i] = positions[number]
			}
		}
		return
	}
	before, block := m.before.Get(), 0
	m.homes = radix.Resized(m.homes, len(numbers))
	for i, number := range numbers {
		m.homes[i] = -1
		if number >= before[len(before)-1] {
			numbers[i] = c.End()
		} else if number >= 0 {
			if number < before[block] || number >= before[block+1] {
				block = sort.Search(len(before), func(b int) bool { return before[b] > number }) - 1
			}
			m.homes[i] = int32(block << c.shift)
		}
	}
	for block, indexes := range m.visitor.Visit(c, m.homes) {
		marked, first := m.In(block)
		for _, i := range indexes {
			numbers[i] = marked.Positions[numbers[i]-first]
		}
	}
}

// NotNull returns the rows where an operand is not NULL. A row that failed may be anything.
func NotNull(c *Cursor, op Operand) *Marks {
	return NewMarks(c, func(flags []bool, block int) {
		values := c.Values(op, block)
		for i := range flags {
			flags[i] = !values.IsNull(i)
		}
		if op.Faults != nil {
			codes := c.Values(*op.Faults, block)
			for i := range flags {
				flags[i] = flags[i] || !codes.IsNull(i)
			}
		}
	})
}
