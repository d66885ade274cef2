package vector

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/orieldb/oriel/sql/numeric"
)

// Direction says how one sort key orders its values.
type Direction struct {
	Descending bool
	NullsFirst bool
}

// FloatKey maps a float to an integer that orders as PostgreSQL orders floats:
// -0 equals 0, and NaN equals itself and lies above infinity.
func FloatKey(f float64) int64 {
	if math.IsNaN(f) {
		return math.MaxInt64
	}
	bits := int64(math.Float64bits(f))
	if bits < 0 {
		return math.MinInt64 - bits
	}
	return bits
}

// Compare orders row i of a and row j of b, neither NULL, by the natural order of their kind.
func Compare(a *Vector, i int, b *Vector, j int) int {
	switch a.Kind {
	case Bool:
		return int(boolByte(a.Bools[i])) - int(boolByte(b.Bools[j]))
	case Float:
		return cmp.Compare(FloatKey(a.Floats[i]), FloatKey(b.Floats[j]))
	case Interval:
		return a.Intervals[i].Compare(b.Intervals[j])
	case Bytes:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case Numeric:
		if a.Scale != b.Scale || a.Scale == MixedScale {
			return numeric.Compare(a.Numeric(i), b.Numeric(j))
		}
	case Int:
	}
	return cmp.Compare(a.Ints[i], b.Ints[j])
}

// Compare orders two rows, either of which may be NULL, in this direction.
func (d Direction) Compare(a *Vector, i int, b *Vector, j int) int {
	aNull, bNull := a.IsNull(i), b.IsNull(j)
	switch {
	case aNull && bNull:
		return 0
	case aNull || bNull:
		if aNull == d.NullsFirst {
			return -1
		}
		return 1
	case d.Descending:
		return Compare(b, j, a, i)
	default:
		return Compare(a, i, b, j)
	}
}

// AppendKey appends self-delimiting bytes that order, and are equal, as the rows do under
// Direction.Compare. Keys of several columns can be concatenated.
func (v *Vector) AppendKey(dst []byte, row int, d Direction) []byte {
	if v.IsNull(row) {
		return append(dst, 2*boolByte(!d.NullsFirst))
	}
	dst = append(dst, 1)
	start := len(dst)
	switch v.Kind {
	case Bool:
		dst = append(dst, boolByte(v.Bools[row]))
	case Int:
		dst = appendIntKey(dst, v.Ints[row])
	case Float:
		dst = appendIntKey(dst, FloatKey(v.Floats[row]))
	case Numeric:
		dst = v.Numeric(row).AppendKey(dst)
	case Interval:
		days, micros := v.Intervals[row].Span()
		dst = appendIntKey(appendIntKey(dst, days), micros)
	case Bytes:
		dst = appendBytesKey(dst, v.Bytes(row))
	}
	if d.Descending {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func appendIntKey(dst []byte, value int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(value)^1<<63)
}

// appendBytesKey ends the value with 00 00, and writes a zero inside it as 00 FF.
func appendBytesKey(dst, value []byte) []byte {
	for {
		before, after, found := bytes.Cut(value, []byte{0})
		dst = append(dst, before...)
		if !found {
			return append(dst, 0, 0)
		}
		dst, value = append(dst, 0, 0xFF), after
	}
}

func boolByte(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// NumericKey returns a word that is the same for exactly those rows of Numeric vectors that are equal.
// Its low six bits are never all set. It fails for values of over 17 digits, and for all that equal them.
func (v *Vector) NumericKey(row int) (key int64, ok bool) {
	const scaleBits = 6
	value := v.Numeric(row)
	coefficient, scale, ok := value.Scaled()
	if !ok && value.IsFinite() {
		coefficient, scale, ok = value.Trunc(value.MinScale()).Scaled()
	}
	if !ok {
		return 0, false
	}
	for scale > 0 && coefficient%10 == 0 {
		coefficient /= 10
		scale--
	}
	fits := coefficient<<scaleBits>>scaleBits == coefficient && scale < 1<<scaleBits-1
	return coefficient<<scaleBits | int64(scale), fits
}
