package eval

import (
	"math"
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// assignSlice replaces a box of elements with the first elements of another array, whatever its shape.
// An array of one dimension grows, with NULLs, to reach the box.
func (c *compiler) assignSlice(elem *types.Type) operation {
	var array, source types.Array
	null := vector.OfNulls(elem.Kind, 1)
	return c.perRow(vector.Bytes, func(args []*vector.Vector, row int, out *vector.Vector) error {
		if anyIsNull(args[2:], row) {
			return pgerr.New(pgerr.NullValueNotAllowed, "array subscript in assignment must not be null")
		}
		packed := types.PackDims(nil)
		if !args[0].IsNull(row) {
			packed = args[0].Bytes(row)
		}
		if args[1].IsNull(row) {
			out.AppendBytes(packed)
			return nil
		}
		array.Unpack(elem, packed)
		source.Unpack(elem, args[1].Bytes(row))
		box, dims, err := sliceBox(array.Dims, args[2:], row)
		if err != nil {
			return err
		}
		count, err := types.CheckDims(dims...)
		if err != nil {
			return err
		}
		if needed, _ := types.CheckDims(box...); source.Elems.Len() < needed { // The box lies within dims.
			return pgerr.New(pgerr.ArraySubscriptError, "source array too small")
		}
		data := types.PackDims(out.BeginBytes(), dims...)
		for position := range count {
			if i := positionIn(box, dims, position); i >= 0 {
				data = source.Elems.Pack(data, i)
			} else if i := positionIn(array.Dims, dims, position); i >= 0 {
				data = array.Elems.Pack(data, i)
			} else {
				data = null.Pack(data, 0)
			}
		}
		out.EndBytes(data)
		return nil
	})
}

// sliceBox returns the box that bounds select of an array, and the array's dimensions once it holds that.
func sliceBox(old []types.Dim, bounds []*vector.Vector, row int) (box, dims []types.Dim, err error) {
	if len(old) > 0 && len(bounds)/2 > len(old) {
		return nil, nil, pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
	}
	for i := range max(len(old), len(bounds)/2) {
		// A bound that is left out stands as an extreme integer.
		lower, upper := int64(math.MinInt32), int64(math.MaxInt32)
		if 2*i < len(bounds) {
			lower, upper = bounds[2*i].Ints[row], bounds[2*i+1].Ints[row]
		}
		if len(old) == 0 && (lower == math.MinInt32 || upper == math.MaxInt32) {
			return nil, nil, pgerr.New(pgerr.ArraySubscriptError, "array slice subscript must provide both boundaries").
				WithDetail("When assigning to a slice of an empty array value, slice boundaries must be fully specified.")
		}
		if lower == math.MinInt32 {
			lower = int64(old[i].Lower)
		}
		if upper == math.MaxInt32 {
			upper = int64(old[i].Upper())
		}
		first, last := lower, upper
		if len(old) > 0 {
			first, last = min(lower, int64(old[i].Lower)), max(upper, int64(old[i].Upper()))
		}
		switch {
		case lower > upper:
			return nil, nil, pgerr.New(pgerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		case len(old) > 1 && last-first+1 > int64(old[i].Length):
			return nil, nil, pgerr.New(pgerr.ArraySubscriptError, "array subscript out of range")
		case last-first >= types.MaxElements:
			return nil, nil, types.ErrArraySize
		}
		box = append(box, types.Dim{Lower: int32(lower), Length: int32(upper - lower + 1)})
		dims = append(dims, types.Dim{Lower: int32(first), Length: int32(last - first + 1)})
	}
	return box, dims, nil
}

// positionIn returns where the element at a position of an array with dims lies in a box within it, or -1.
func positionIn(box, dims []types.Dim, position int) int {
	if len(box) == 0 {
		return -1
	}
	inside, stride := 0, 1
	for i, dim := range slices.Backward(dims) {
		offset := int(dim.Lower) + position%int(dim.Length) - int(box[i].Lower)
		if offset < 0 || offset >= int(box[i].Length) {
			return -1
		}
		inside += offset * stride
		stride *= int(box[i].Length)
		position /= int(dim.Length)
	}
	return inside
}
