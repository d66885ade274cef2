package eval

import (
	"bytes"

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
	a.packed, a.repeats = append(a.packed[:0], packed...), 0
	a.Unpack(a.elem, packed)
}

// perArrayRow is perRow for an operation whose first argument is an array. That is loaded into array,
// and the result is NULL if any argument is.
func (c *compiler) perArrayRow(kind vector.Kind, array *unpackedArray, f rowFunc) operation {
	each := c.perRow(kind, func(args []*vector.Vector, row int, out *vector.Vector) error {
		if anyIsNull(args, row) {
			out.AppendNull()
			return nil
		}
		array.load(args[0], row)
		return f(args, row, out)
	})
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		array.beginBatch(args[0])
		return each(args, rows)
	}
}
