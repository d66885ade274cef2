package types

import (
	"encoding/binary"
	"math"

	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

func arrayOf(elem *Type, oid OID) *Type {
	array := &Type{
		OID: oid, Schema: elem.Schema, Name: string(ClipName([]byte("_" + elem.Name))), SQLName: elem.SQLName + "[]",
		Category: CategoryArray, Size: -1, Kind: vector.Bytes, Elem: elem, Unordered: elem.Unordered,
		Codec: arrayCodec{elem}, SortKey: arrayCodec{elem}.appendKey, Collation: elem.Collation,
	}
	if elem.Modifier != nil {
		array.Modifier = arrayModifier{elem}
	}
	return array
}

// The limits of an array.
const (
	MaxDims     = 6
	MaxElements = 1<<27 - 1
)

// CheckDims returns the number of elements of an array with these dimensions,
// or an error if there can be no such array.
func CheckDims(dims ...Dim) (elements int, err error) {
	if len(dims) > MaxDims {
		return 0, ErrTooManyDims(len(dims))
	}
	elements = min(len(dims), 1)
	for _, dim := range dims {
		if elements *= int(dim.Length); dim.Length < 0 || elements > MaxElements {
			return 0, ErrArraySize
		}
	}
	for _, dim := range dims {
		if int64(dim.Lower)+int64(dim.Length) > math.MaxInt32 {
			return 0, pgerr.New(pgerr.ProgramLimitExceeded, "array lower bound is too large: %d", dim.Lower)
		}
	}
	return elements, nil
}

// ErrArraySize refuses an array of more than MaxElements.
var ErrArraySize = pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxElements)

// ErrTooManyDims refuses an array of more than MaxDims.
func ErrTooManyDims(dims int) error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)", dims, MaxDims)
}

// Dim is one dimension of an array.
type Dim struct{ Length, Lower int32 }

// Upper returns the last subscript.
func (d Dim) Upper() int32 { return d.Lower + d.Length - 1 }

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
	pgerr.Check(overflow.AffordCopyOf(data))
	a.Elems.Kind = elem.Kind
	a.Elems.Reset()
	for a.Dims, data = UnpackDims(a.Dims[:0], data); len(data) > 0; {
		data = a.Elems.Unpack(data)
	}
}

// UnpackDims appends the dimensions of a packed array to dst, and returns its packed elements.
func UnpackDims(dst []Dim, data []byte) (dims []Dim, elems []byte) {
	count, data := int(data[0]), data[1:]
	for range count {
		length, n := binary.Varint(data)
		lower, m := binary.Varint(data[n:])
		dst, data = append(dst, Dim{int32(length), int32(lower)}), data[n+m:]
	}
	return dst, data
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
