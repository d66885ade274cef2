// Package chunk encodes one column of one segment. It is a part of the server, not an API.
//
// Every encoding gives any row in constant time, so a key lookup decodes one row and a scan decodes
// one cache-sized batch at a time. A chunk is
//
//	kind      1 byte, a vector.Kind
//	encoding  1 byte
//	rows      uvarint
//	nulls     00, or 01 and a bit for each row, lowest first
//	values    by encoding, where "ints" is a packed sequence of integers (see ints.go):
//	  0 integers    ints: booleans as 0 and 1
//	  1 scaled      uvarint scale, ints: numerics, or floats that equal integer / 10^scale
//	  2 float bits  ints: IEEE 754
//	  3 intervals   ints of microseconds, of days, of months
//	  4 plain       ints: rows+1 offsets; then the bytes (numerics: their stored forms)
//	  5 dictionary  uvarint entries, ints: a code for each row, ints: entries+1 offsets; then the bytes
//	padding   8 zero bytes, so that any packed integer can be read with one 64-bit load
package chunk

import (
	"encoding/binary"
	"math"

	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

type encoding byte

const (
	integers encoding = iota
	scaled
	floatBits
	intervals
	plain
	dictionary
)

const padding = 8

// Chunk is a parsed chunk. It is immutable, and refers to the bytes that it was parsed from.
type Chunk struct {
	Kind vector.Kind
	Rows int

	encoded  []byte
	encoding encoding
	nulls    []byte
	scale    int32
	// values holds the integers, offsets or codes; days and months complete an interval.
	values, days, months ints
	text                 []byte
	// entries are the offsets of a dictionary, which entryOffsets has packed.
	entries      []int
	entryOffsets ints
}

// Parse reads the structure of a chunk.
func Parse(data []byte) (*Chunk, error) {
	in := NewReader(data)
	c := &Chunk{encoded: data, Kind: vector.Kind(in.Byte()), encoding: encoding(in.Byte()), Rows: in.Count()}
	if in.Byte() != 0 {
		c.nulls = in.Take((c.Rows + 7) / 8)
	}
	switch c.encoding {
	case integers, floatBits:
		c.values = parseInts(in, c.Rows)
	case scaled:
		c.scale = int32(in.Count())
		c.values = parseInts(in, c.Rows)
	case intervals:
		c.values = parseInts(in, c.Rows)
		c.days = parseInts(in, c.Rows)
		c.months = parseInts(in, c.Rows)
	case plain:
		c.values = parseInts(in, c.Rows+1)
		c.text = in.Take(len(in.rest) - padding)
	case dictionary:
		count := in.Count()
		c.values = parseInts(in, c.Rows)
		c.entryOffsets = parseInts(in, count+1)
		c.text = in.Take(len(in.rest) - padding)
		if in.Err() == nil {
			c.entries = make([]int, count+1)
			unpack(&c.entryOffsets, 0, c.entries)
		}
	default:
		return nil, pgerr.New(pgerr.DataCorrupted, "stored column has the unknown encoding %d", c.encoding)
	}
	in.Take(padding)
	return c, in.Err()
}

// Bytes returns the encoded chunk.
func (c *Chunk) Bytes() []byte { return c.encoded }

// Footprint returns the bytes of memory that c keeps alive.
func (c *Chunk) Footprint() int {
	return fixedFootprint + cap(c.encoded) + 8*len(c.entries) + blockFootprint*len(c.values.blocks)
}

// These are the sizes of a Chunk and of a block.
const (
	fixedFootprint = 384
	blockFootprint = 32
)

// Int returns one row of a chunk of integers.
func (c *Chunk) Int(row int) int64 { return c.values.at(row) }

// Dictionary returns the distinct values of a chunk that is stored as codes, or else nil.
func (c *Chunk) Dictionary() *vector.Vector {
	if c.encoding != dictionary {
		return nil
	}
	entries := vector.New(c.Kind)
	entries.SetEntries(c.text, c.entries)
	return entries
}

// Decoder holds the buffers of one decoded vector.
type Decoder struct {
	out     vector.Vector
	ints    []int64
	offsets []int
	nulls   []bool
}

// Decode returns rows [lo, hi) of c, which must not be empty. They are valid until the next call;
// their text is not copied, and stays valid for good.
func (d *Decoder) Decode(c *Chunk, lo, hi int) *vector.Vector {
	out, n := &d.out, hi-lo
	out.Kind = c.Kind
	if c.encoding == plain {
		d.offsets = sized(d.offsets, n+1)
		unpack(&c.values, lo, d.offsets)
		out.SetEntries(c.text, d.offsets)
	} else {
		out.Resize(n)
		d.decodeValues(c, lo, n)
	}
	if c.nulls != nil {
		d.nulls = sized(d.nulls, n)
		simd.ExpandBits(d.nulls, c.nulls, lo)
		out.Nulls = d.nulls
	}
	return out
}

func (d *Decoder) decodeValues(c *Chunk, lo, n int) {
	out := &d.out
	switch c.Kind {
	case vector.Int, vector.Numeric:
		out.Scale = c.scale
		unpack(&c.values, lo, out.Ints)
	case vector.Bytes:
		out.Data, out.Offsets = c.text, c.entries
		out.Freeze()
		unpack(&c.values, lo, out.Codes)
	case vector.Bool:
		for i, value := range d.unpacked(&c.values, lo, n) {
			out.Bools[i] = value != 0
		}
	case vector.Float:
		for done := 0; done < n; done += blockRows {
			values := d.unpacked(&c.values, lo+done, min(blockRows, n-done))
			toFloats(c.encoding, c.scale, values, out.Floats[done:][:len(values)])
		}
	case vector.Interval:
		for i, value := range d.unpacked(&c.values, lo, n) {
			out.Intervals[i].Micros = value
		}
		for i, value := range d.unpacked(&c.days, lo, n) {
			out.Intervals[i].Days = int32(value)
		}
		for i, value := range d.unpacked(&c.months, lo, n) {
			out.Intervals[i].Months = int32(value)
		}
	}
}

func (d *Decoder) unpacked(from *ints, lo, n int) []int64 {
	d.ints = sized(d.ints, n)
	unpack(from, lo, d.ints)
	return d.ints
}

func toFloats(e encoding, scale int32, values []int64, out []float64) {
	out = out[:len(values)]
	if e == floatBits {
		for i, value := range values {
			out[i] = math.Float64frombits(uint64(value))
		}
		return
	}
	simd.Divide(out, values, math.Pow10(int(scale)))
}

func sized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

// AppendField appends data after its length, for Reader.Field.
func AppendField(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}
