package block

import (
	"bytes"
	"encoding/binary"
	"math"
	"sort"
	"unsafe"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
)

// Marks is a set of rows of the span, numbered in order: the first rows of peer groups, say,
// or the rows that are not NULL. It turns positions into numbers and back in constant time: the
// rank and select of a bit vector.
type Marks struct {
	cursor *Cursor
	blocks *Cache[Marked]
	// before has the number of marks before each block, and then their total.
	before      *Summary[int32]
	flags       []bool
	visitor     Visitor
	blockStarts []int32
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
		m.flags = alloc.Resize(m.flags, int(hi-lo))
		clear(m.flags)
		mark(m.flags, block)
		return m.flags
	}
	m.blocks = NewCache(c, func(marked *Marked, block int) int {
		lo, _ := c.Bounds(block)
		marked.index(flagsOf(block), lo)
		return 8 * len(marked.Before)
	})
	countIn := func(block int) int32 { return int32(countSet(flagsOf(block))) }
	m.before = NewSummary(c, countIn, func(counts []int32) []int32 {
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
	positions, before := alloc.Resize(m.Positions, len(flags)), alloc.Resize(m.Before, len(flags)+1)
	count := len(flags)
	if bytes.IndexByte(asBytes(flags), 0) < 0 {
		simd.Ramp(positions, first, 1, 0, math.MaxInt32)
		simd.Ramp(before, 0, 1, 0, math.MaxInt32)
	} else {
		count = 0
		for i, flag := range flags {
			positions[count], before[i] = first+int32(i), int32(count)
			count += Bit(flag)
		}
		before[len(flags)] = int32(count)
	}
	m.Positions, m.Before = positions[:count], before
}

// asBytes lets the vector instructions behind package bytes search flags.
func asBytes(flags []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags))
}

func countSet(flags []bool) int { return bytes.Count(asBytes(flags), []byte{1}) }

// positionsOf returns the indexes of the flags that are set, in the memory of dst.
func positionsOf(dst []int32, flags []bool) []int32 {
	count := countSet(flags)
	dst = alloc.Resize(dst, count+1)
	if count < len(flags)/32 {
		at := -1
		for i := range count {
			at += 1 + bytes.IndexByte(asBytes(flags[at+1:]), 1)
			dst[i] = int32(at)
		}
		return dst[:count]
	}
	count = 0
	for i, flag := range flags {
		dst[count] = int32(i)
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
	dst = alloc.Resize(dst, len(positions))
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
	m.blockStarts = alloc.Resize(m.blockStarts, len(numbers))
	for i, number := range numbers {
		m.blockStarts[i] = -1
		if number >= before[len(before)-1] {
			numbers[i] = c.End()
		} else if number >= 0 {
			if number < before[block] || number >= before[block+1] {
				block = sort.Search(len(before), func(b int) bool { return before[b] > number }) - 1
			}
			m.blockStarts[i] = int32(block << c.shift)
		}
	}
	for block, indexes := range m.visitor.Visit(c, m.blockStarts) {
		marked, first := m.In(block)
		for _, i := range indexes {
			numbers[i] = marked.Positions[numbers[i]-first]
		}
	}
}

// Unrejected sets flags to the opposite of a mask, which may be empty.
func Unrejected(flags, rejected []bool) {
	clear(flags[copy(flags, rejected):])
	octets := asBytes(flags)
	for ; len(octets) >= 8; octets = octets[8:] {
		binary.LittleEndian.PutUint64(octets, binary.LittleEndian.Uint64(octets)^0x0101010101010101)
	}
	for i := range octets {
		octets[i] ^= 1
	}
}

// NotNull returns the rows where an operand is not NULL. A row that failed may be anything.
func NotNull(c *Cursor, op Operand) *Marks {
	return NewMarks(c, func(flags []bool, block int) {
		values := c.Values(op, block)
		Unrejected(flags, values.Nulls)
		if op.Faults != nil {
			codes := c.Values(*op.Faults, block)
			for i := range flags {
				flags[i] = flags[i] || !codes.IsNull(i)
			}
		}
	})
}
