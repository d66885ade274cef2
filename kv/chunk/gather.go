package chunk

import (
	"slices"

	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// sparseShare is the share of rows below which picking each one out of its packed block is faster
// than unpacking the whole range with vector instructions.
const sparseShare = 3

// Picker decodes chosen rows of a chunk. It holds the buffers of one vector.
type Picker struct {
	decoder Decoder
	// decoded is the range that decoder holds, if it is not nil.
	decoded *vector.Vector
	chunk   *Chunk
	lo, hi  int

	out     vector.Vector
	offsets []int
	text    []byte
	words   []int64
}

// Pick returns those of rows [lo, hi) of c that are at the given distances from lo, which ascend and
// are not empty. They are valid until the next call.
func (p *Picker) Pick(c *Chunk, lo, hi int, rows []int32) *vector.Vector {
	if p.decoded == nil || p.chunk != c || p.lo != lo || p.hi != hi {
		if len(rows)*sparseShare < hi-lo && c.Kind != vector.Interval && c.Kind != vector.Bool {
			p.pickEach(c, lo, rows)
			return p.out.TrimNulls()
		}
		p.decoded, p.chunk = p.decoder.Decode(c, lo, hi), c
		p.lo, p.hi = lo, hi
	}
	if len(rows) == hi-lo {
		return p.decoded
	}
	p.out.Gather(p.decoded, rows)
	return p.out.TrimNulls()
}

func (p *Picker) pickEach(c *Chunk, lo int, rows []int32) {
	out := &p.out
	out.Kind = c.Kind
	switch {
	case c.encoding == plain:
		p.text, p.offsets = p.text[:0], append(p.offsets[:0], 0)
		for _, row := range rows {
			at := lo + int(row)
			p.text = append(p.text, c.text[c.values.at(at):c.values.at(at+1)]...)
			p.offsets = append(p.offsets, len(p.text))
		}
		out.SetEntries(p.text, p.offsets)
	case c.encoding == dictionary:
		out.Resize(len(rows))
		out.Data, out.Offsets = c.text, c.entries
		out.Freeze()
		pick(&c.values, lo, rows, out.Codes)
	case c.Kind == vector.Float:
		out.Resize(len(rows))
		p.words = sized(p.words, len(rows))
		pick(&c.values, lo, rows, p.words)
		toFloats(c.encoding, c.scale, p.words, out.Floats)
	default:
		out.Resize(len(rows))
		out.Scale = c.scale
		pick(&c.values, lo, rows, out.Ints)
	}
	if c.nulls != nil {
		out.Nulls = sized(out.Nulls, len(rows))
		simd.PickBits(out.Nulls, c.nulls, lo, rows)
	}
}

// pick sets out to the values at ascending distances from row lo.
func pick[T integer](s *ints, lo int, rows []int32, out []T) {
	for len(rows) > 0 {
		index := (lo + int(rows[0])) / blockRows
		first := int32(index*blockRows - lo)
		n, _ := slices.BinarySearch(rows, first+blockRows)
		pickInBlock(s, &s.blocks[index], first, rows[:n], out[:n])
		rows, out = rows[n:], out[n:]
	}
}

// pickInBlock is pick for rows of one block, which starts at the distance first.
func pickInBlock[T integer](s *ints, b *block, first int32, rows []int32, out []T) {
	data, width := s.data[b.offset:], b.width
	base, mask := b.base, uint64(1)<<width-1
	out = out[:len(rows)]
	if b.step == 0 && s.factor == 1 {
		if words, ok := any(out).([]int64); ok {
			done := simd.Pick(words, rows, first, data, width, base)
			rows, out = rows[done:], out[done:]
		}
		for i, row := range rows {
			out[i] = T(base + int64(load(data, uint(row-first)*width)&mask))
		}
		return
	}
	for i, row := range rows {
		at := uint(row - first)
		out[i] = T(base + b.step*int64(at) + s.factor*int64(load(data, at*width)&mask))
	}
}
