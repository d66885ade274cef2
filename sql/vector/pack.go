package vector

import (
	"encoding/binary"
	"math"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
)

// A packed value is how one row nests inside an array or a record. It is stored, so it is fixed:
//
//	NULL      00
//	Bool      01, 00 or 01
//	Int       01, varint
//	Float     01, 8 bytes, little-endian
//	Interval  01, varint microseconds, varint days, varint months
//	Numeric   01, uvarint length, stored form
//	Bytes     01, uvarint length, bytes

// Pack appends a row as a packed value.
func (v *Vector) Pack(dst []byte, row int) []byte {
	if v.IsNull(row) {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	switch v.Kind {
	case Bool:
		return append(dst, boolByte(v.Bools[row]))
	case Int:
		return binary.AppendVarint(dst, v.Ints[row])
	case Float:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[row]))
	case Interval:
		iv := v.Intervals[row]
		dst = binary.AppendVarint(dst, iv.Micros)
		return binary.AppendVarint(binary.AppendVarint(dst, int64(iv.Days)), int64(iv.Months))
	case Numeric:
		var buffer [32]byte
		return packBytes(dst, v.Numeric(row).AppendStored(buffer[:0]))
	default:
		return packBytes(dst, v.Bytes(row))
	}
}

// PackedSizeAtMost bounds what Pack appends for a row.
func (v *Vector) PackedSizeAtMost(row int) int {
	// An interval takes up to 21 bytes, and a numeric that is held as an integer less than this.
	const fixed = 32
	if v.Layout() == Bytes {
		return 1 + binary.MaxVarintLen32 + len(v.Bytes(row))
	}
	if v.Kind == Numeric || v.Kind == Interval {
		return fixed
	}
	return 1 + binary.MaxVarintLen64
}

// Unpack adds the packed value at the start of data as a row, and returns what follows it.
func (v *Vector) Unpack(data []byte) []byte {
	present, data := data[0] != 0, data[1:]
	if !present {
		v.AppendNull()
		return data
	}
	switch v.Kind {
	case Bool:
		v.AppendBool(data[0] != 0)
		return data[1:]
	case Int:
		value, rest := unpackInt(data)
		v.AppendInt(value)
		return rest
	case Float:
		v.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(data)))
		return data[8:]
	case Interval:
		micros, rest := unpackInt(data)
		days, rest := unpackInt(rest)
		months, rest := unpackInt(rest)
		v.AppendInterval(datetime.Interval{Micros: micros, Days: int32(days), Months: int32(months)})
		return rest
	case Numeric:
		value, rest := unpackBytes(data)
		v.AppendNumeric(numeric.FromStored(value))
		return rest
	default:
		value, rest := unpackBytes(data)
		v.AppendBytes(value)
		return rest
	}
}

func packBytes(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

func unpackBytes(data []byte) (value, rest []byte) {
	length, n := binary.Uvarint(data)
	return data[n : n+int(length)], data[n+int(length):]
}

func unpackInt(data []byte) (value int64, rest []byte) {
	value, n := binary.Varint(data)
	return value, data[n:]
}
