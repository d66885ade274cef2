// Package array holds the operators and functions of arrays. It is a part of the server, not an API.
package array

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// The types of most signatures here.
var (
	anyArray        = types.AnyArray
	compatible      = types.AnyCompatible
	compatibleArray = types.AnyCompatibleArray
	integer         = types.Int4
	args            = function.Args
)

// Register adds the family to r.
func Register(r *function.Registry) {
	registerShapes(r)
	registerBuilding(r)
	registerOrdering(r)
	registerSearching(r)
}

// scratch has room for a call site's array arguments, unpacked.
type scratch struct {
	arrays [3]types.Array
	// keys has the sort keys of the elements of arrays, or of the other arguments.
	keys   [3]vector.Vector
	single vector.Vector
	reader types.ArrayReader
	dims   [2][]types.Dim
	order  []int
	packed []byte
}

// unpack returns an array argument that is not NULL.
func unpack(c *function.Call, arg, row int) *types.Array {
	array := &function.Scratch[scratch](c).arrays[arg]
	array.Unpack(c.ArgTypes[arg].Elem, c.Args[arg].Bytes(row))
	return array
}

// peek returns the dimensions of one of the first two arguments, and its elements still packed.
// It takes NULL for an empty array.
func peek(c *function.Call, arg, row int) (dims []types.Dim, elems []byte) {
	if c.Args[arg].IsNull(row) {
		return nil, nil
	}
	kept := &function.Scratch[scratch](c).dims[arg]
	*kept, elems = types.UnpackDims((*kept)[:0], c.Args[arg].Bytes(row))
	return *kept, elems
}

// put adds to the result an array of dimensions, which it checks, and of packed elements.
func put(c *function.Call, dims []types.Dim, packed ...[]byte) error {
	if _, err := types.CheckDims(dims...); err != nil {
		return err
	}
	data := types.PackDims(c.Out.BeginBytes(), dims...)
	for _, elems := range packed {
		data = append(data, elems...)
	}
	return c.EndValue(data)
}
