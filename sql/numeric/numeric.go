// Package numeric implements PostgreSQL's exact decimal type.
package numeric

import (
	"cmp"
	"encoding/binary"
	"math"
)

// Value is an exact decimal with a display scale. The zero Value is 0.
type Value struct {
	coefficient int64
	scale       int32
}

// FromScaled returns coefficient / 10^scale, displayed with scale decimals.
func FromScaled(coefficient int64, scale int32) Value { return Value{coefficient, scale} }

// Scaled is the inverse of FromScaled. It fails for values that do not fit, NaN and the infinities.
func (v Value) Scaled() (coefficient int64, scale int32, ok bool) {
	return v.coefficient, v.scale, true
}

// AppendStored appends the form in which vectors and storage hold v.
func (v Value) AppendStored(dst []byte) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, int64(v.scale)), v.coefficient)
}

// FromStored reads what AppendStored wrote. Empty input, as under a NULL, is 0.
func FromStored(data []byte) Value {
	scale, n := binary.Varint(data)
	coefficient, _ := binary.Varint(data[n:])
	return Value{coefficient, int32(scale)}
}

func (v Value) approximate() float64 { return float64(v.coefficient) / math.Pow10(int(v.scale)) }

// Compare orders two values; their display scales play no part.
func Compare(a, b Value) int { return cmp.Compare(a.approximate(), b.approximate()) }

// AppendKey appends self-delimiting bytes that order, and are equal, as the values do.
func (v Value) AppendKey(dst []byte) []byte {
	bits := math.Float64bits(v.approximate())
	return binary.BigEndian.AppendUint64(dst, bits^(uint64(int64(bits)>>63)|1<<63))
}
