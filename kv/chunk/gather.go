package chunk

import "github.com/orieldb/oriel/sql/vector"

// sparseShare is the share of rows below which picking each one out of its packed block is faster
// than unpacking the whole range with vector instructions.
const sparseShare = 8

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
		values := make([]int64, len(rows))
		pick(&c.values, lo, rows, values)
		toFloats(c.encoding, c.scale, values, out.Floats)
	default:
		out.Resize(len(rows))
		out.Scale = c.scale
		pick(&c.values, lo, rows, out.Ints)
	}
	if c.nulls != nil {
		nulls := out.NullMask()
		for i, row := range rows {
			at := uint(lo + int(row))
			nulls[i] = c.nulls[at/8]>>(at%8)&1 != 0
		}
	}
}

func pick[T integer](s *ints, lo int, rows []int32, out []T) {
	out = out[:len(rows)]
	for i, row := range rows {
		out[i] = T(s.at(lo + int(row)))
	}
}
