package types

import (
	"encoding/binary"

	"github.com/orieldb/oriel/sql/vector"
)

func arrayOf(elem *Type, oid OID) *Type {
	return &Type{
		OID: oid, Name: "_" + elem.Name, SQLName: elem.SQLName + "[]",
		Category: CategoryArray, Size: -1, Kind: vector.Bytes, Elem: elem, Unordered: elem.Unordered,
	}
}

// Dim is one dimension of an array.
type Dim struct{ Length, Lower int32 }

// Array is an array value, unpacked. An empty array has no dimensions.
//
// Packed, it is the number of dimensions in a byte, the length and lower bound of each as
// varints, and then the elements as packed values, the last dimension varying fastest.
type Array struct {
	Dims  []Dim
	Elems vector.Vector
}

// Unpack resets a to the packed array in data, reusing its memory.
func (a *Array) Unpack(elem *Type, data []byte) {
	a.Dims, a.Elems.Kind = a.Dims[:0], elem.Kind
	a.Elems.Reset()
	dims, data := int(data[0]), data[1:]
	for range dims {
		length, n := binary.Varint(data)
		lower, m := binary.Varint(data[n:])
		a.Dims, data = append(a.Dims, Dim{int32(length), int32(lower)}), data[n+m:]
	}
	for len(data) > 0 {
		data = a.Elems.Unpack(data)
	}
}

// PackDims starts a packed array. The caller appends the elements with Vector.Pack.
func PackDims(dst []byte, dims ...Dim) []byte {
	for _, dim := range dims {
		if dim.Length == 0 {
			return append(dst, 0)
		}
	}
	dst = append(dst, byte(len(dims)))
	for _, dim := range dims {
		dst = binary.AppendVarint(binary.AppendVarint(dst, int64(dim.Length)), int64(dim.Lower))
	}
	return dst
}

// PackArray appends the array of all of elems: with the given dimensions, or else with one from 1.
func PackArray(dst []byte, elems *vector.Vector, dims ...Dim) []byte {
	if len(dims) == 0 {
		dst = PackDims(dst, Dim{Length: int32(elems.Len()), Lower: 1})
	} else {
		dst = PackDims(dst, dims...)
	}
	for row := range elems.Len() {
		dst = elems.Pack(dst, row)
	}
	return dst
}
