package chunk

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// Encoder holds scratch space for encoding. The zero value is ready.
type Encoder struct {
	buffer []byte
	ints   []int64
	// slots is a hash table of dictionary codes plus one, and firsts the first row of each code.
	slots, firsts []int32
}

// Encode returns v as a chunk that shares nothing with it.
func (e *Encoder) Encode(v *vector.Vector) *Chunk {
	e.buffer = e.Append(e.buffer[:0], v)
	c, err := Parse(bytes.Clone(e.buffer))
	if err != nil {
		panic("a chunk that was just encoded does not parse")
	}
	return c
}

// Append appends the encoded form of v, which must not be empty.
func (e *Encoder) Append(dst []byte, v *vector.Vector) []byte {
	start := len(dst)
	dst = appendNulls(binary.AppendUvarint(append(dst, byte(v.Kind), 0), uint64(v.Len())), v)
	e.ints = sized(e.ints, v.Len()+1)
	values, chosen := e.ints[:v.Len()], integers
	switch v.Layout() {
	case vector.Bool:
		for i, value := range v.Bools {
			values[i] = 0
			if value {
				values[i] = 1
			}
		}
		dst = appendValues(dst, values, v)
	case vector.Float:
		chosen, dst = appendFloats(dst, values, v)
	case vector.Interval:
		chosen, dst = intervals, appendIntervals(dst, values, v)
	case vector.Bytes:
		chosen, dst = e.appendText(dst, v)
	default:
		if v.Kind == vector.Numeric {
			chosen, dst = scaled, binary.AppendUvarint(dst, uint64(v.Scale))
		}
		if v.MayHaveNulls() {
			copy(values, v.Ints)
			dst = appendValues(dst, values, v)
		} else {
			dst = appendInts(dst, v.Ints)
		}
	}
	dst[start+1] = byte(chosen)
	return append(dst, make([]byte, padding)...)
}

func appendNulls(dst []byte, v *vector.Vector) []byte {
	if simd.IndexTrue(v.Nulls) < 0 {
		return append(dst, 0)
	}
	return simd.AppendBits(append(dst, 1), v.Nulls)
}

// appendValues packs values after giving each NULL row of v its neighbour's, which costs no bits.
func appendValues(dst []byte, values []int64, v *vector.Vector) []byte {
	var filler int64
	if first := slices.Index(v.Nulls, false); first >= 0 {
		filler = values[first]
	}
	for row, null := range v.Nulls {
		if value := values[row]; !null { // Written so, it compiles to no branch.
			filler = value
		}
		values[row] = filler
	}
	return appendInts(dst, values)
}

func appendIntervals(dst []byte, values []int64, v *vector.Vector) []byte {
	for i, value := range v.Intervals {
		values[i] = value.Micros
	}
	dst = appendValues(dst, values, v)
	for i, value := range v.Intervals {
		values[i] = int64(value.Days)
	}
	dst = appendValues(dst, values, v)
	for i, value := range v.Intervals {
		values[i] = int64(value.Months)
	}
	return appendValues(dst, values, v)
}

func appendFloats(dst []byte, values []int64, v *vector.Vector) (encoding, []byte) {
	const mostDecimals = 10
	for scale := range mostDecimals + 1 {
		if scaleFloats(values, v, math.Pow10(scale)) {
			return scaled, appendValues(binary.AppendUvarint(dst, uint64(scale)), values, v)
		}
	}
	for i, value := range v.Floats {
		values[i] = int64(math.Float64bits(value))
	}
	return floatBits, appendValues(dst, values, v)
}

// scaleFloats reports whether every float comes back, to the bit, as an integer over power.
func scaleFloats(values []int64, v *vector.Vector, power float64) bool {
	for i, value := range v.Floats {
		rounded := math.RoundToEven(value * power)
		values[i] = int64(rounded)
		exact := math.Abs(rounded) < 1<<53 && math.Float64bits(float64(values[i])/power) == math.Float64bits(value)
		if !exact && !v.IsNull(i) {
			return false
		}
	}
	return true
}

// textOf returns a row, or nothing for a NULL, whose bytes may be anything.
func textOf(v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return nil
	}
	return v.Bytes(row)
}

func (e *Encoder) appendText(dst []byte, v *vector.Vector) (encoding, []byte) {
	if v.Kind == vector.Bytes && e.assignCodes(v) {
		dst = appendInts(binary.AppendUvarint(dst, uint64(len(e.firsts))), e.ints[:v.Len()])
		return dictionary, e.appendEntries(dst, len(e.firsts), func(i int) []byte {
			return textOf(v, int(e.firsts[i]))
		})
	}
	return plain, e.appendEntries(dst, v.Len(), func(i int) []byte { return textOf(v, i) })
}

func (e *Encoder) appendEntries(dst []byte, n int, entry func(int) []byte) []byte {
	offsets := e.ints[:n+1]
	offsets[0] = 0
	for i := range n {
		offsets[i+1] = offsets[i] + int64(len(entry(i)))
	}
	dst = slices.Grow(appendInts(dst, offsets), int(offsets[n])+padding)
	for i := range n {
		dst = append(dst, entry(i)...)
	}
	return dst
}

var seed = maphash.MakeSeed()

// assignCodes numbers the distinct values of v. It gives up once they are over half of the rows.
func (e *Encoder) assignCodes(v *vector.Vector) bool {
	e.slots, e.firsts = sized(e.slots, 1<<bits.Len(uint(v.Len()-1))), e.firsts[:0]
	clear(e.slots)
	mask := uint64(len(e.slots) - 1)
	for row := range v.Len() {
		value := textOf(v, row)
		slot := maphash.Bytes(seed, value) & mask
		for e.slots[slot] != 0 && !bytes.Equal(value, textOf(v, int(e.firsts[e.slots[slot]-1]))) {
			slot = (slot + 1) & mask
		}
		if e.slots[slot] == 0 {
			if len(e.firsts) >= v.Len()/2 {
				return false
			}
			e.firsts = append(e.firsts, int32(row))
			e.slots[slot] = int32(len(e.firsts))
		}
		e.ints[row] = int64(e.slots[slot] - 1)
	}
	return true
}
