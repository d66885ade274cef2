package eval

import (
	"bytes"

	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// unpackedArray holds the array that was read last, so that one which many rows have is unpacked once.
type unpackedArray struct {
	types.Array
	elem *types.Type
	// packed is a copy of what was unpacked.
	packed []byte
	// source is where that was last seen, in a vector with the given origin. Within one batch, or one
	// origin, the same address means the same bytes, which then need not be compared.
	source []byte
	origin uint64
	// repeats counts the rows that have had this array since it was unpacked.
	repeats int
}

// beginBatch must come before the first load from a vector.
func (a *unpackedArray) beginBatch(v *vector.Vector) {
	if v.Origin == 0 || v.Origin != a.origin {
		a.source, a.origin = nil, v.Origin
	}
}

// load makes a hold the array in a row that is not NULL.
func (a *unpackedArray) load(v *vector.Vector, row int) {
	packed := v.Bytes(row)
	sameAddress := len(packed) == len(a.source) && &packed[0] == &a.source[0]
	a.source = packed
	if sameAddress || bytes.Equal(packed, a.packed) {
		a.repeats++
		return
	}
	a.Unpack(a.elem, packed)
	a.packed, a.repeats = append(a.packed[:0], packed...), 0
}

// indexedArray gives the elements of an array by their positions. One that lies in a file is not unpacked,
// but read up to the element, from the one before if that is possible.
type indexedArray struct {
	unpacked unpackedArray
	dims     []types.Dim
	// inFile is the array if it lies in a file, and read counts the elements that reader has had of it.
	inFile []byte
	reader types.ArrayReader
	read   int
}

func (a *indexedArray) load(v *vector.Vector, row int) {
	packed := v.Bytes(row)
	if !overflow.Holds(packed) {
		a.unpacked.load(v, row)
		a.dims, a.inFile = a.unpacked.Dims, nil
		return
	}
	if a.inFile == nil || &packed[0] != &a.inFile[0] {
		a.inFile = packed
		a.rewind()
	}
	a.dims = a.reader.Dims
}

func (a *indexedArray) rewind() {
	a.reader.Open(a.unpacked.elem, a.inFile)
	a.read = 0
}

// at returns where an element is until the next call.
func (a *indexedArray) at(position int) (elems *vector.Vector, row int) {
	if a.inFile == nil {
		return &a.unpacked.Elems, position
	}
	if position < a.read-1 {
		a.rewind()
	}
	for ; a.read <= position; a.read++ {
		a.reader.Next()
	}
	return &a.reader.Element, 0
}

// perArrayRow is perRow for an operation whose first argument is an array. That is loaded into array,
// and the result is NULL if any argument is.
func (c *compiler) perArrayRow(kind vector.Kind, array *indexedArray, f rowFunc) operation {
	each := c.perRow(kind, func(args []*vector.Vector, row int, out *vector.Vector) error {
		if anyIsNull(args, row) {
			out.AppendNull()
			return nil
		}
		array.load(args[0], row)
		return f(args, row, out)
	})
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		array.unpacked.beginBatch(args[0])
		return each(args, rows)
	}
}
