package eval

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// PostgreSQL's limits on arrays.
const (
	maxDims     = 6
	maxElements = 1<<27 - 1
)

func (c *compiler) makeArray(e *plan.Form) operation {
	if len(e.Args) > 0 && e.Args[0].Type() == e.Result {
		stack := Stack{Elem: e.Result.Elem}
		return c.perRow(vector.Bytes, func(args []*vector.Vector, row int, out *vector.Vector) error {
			stack.Reset()
			for _, arg := range args {
				if err := stack.Add(arg, row); err != nil {
					return err
				}
			}
			stack.AppendTo(out)
			return nil
		})
	}
	return c.perRow(vector.Bytes, func(args []*vector.Vector, row int, out *vector.Vector) error {
		data := types.PackDims(out.BeginBytes(), types.Dim{Length: int32(len(args)), Lower: 1})
		for _, arg := range args {
			data = arg.Pack(data, row)
		}
		out.EndBytes(data)
		return nil
	})
}

// Stack builds an array of one more dimension from arrays of one shape.
type Stack struct {
	Elem  *types.Type
	next  types.Array
	dims  []types.Dim
	elems vector.Vector
}

// Reset starts a new array.
func (s *Stack) Reset() {
	s.dims, s.elems.Kind = s.dims[:0], s.Elem.Kind
	s.elems.Reset()
}

// Add adds the array in one row of v. A NULL counts as an empty array.
func (s *Stack) Add(v *vector.Vector, row int) error {
	packed := []byte{0}
	if !v.IsNull(row) {
		packed = v.Bytes(row)
	}
	s.next.Unpack(s.Elem, packed)
	if len(s.dims) == 0 {
		s.dims = append(append(s.dims, types.Dim{Lower: 1}), s.next.Dims...)
	}
	if len(s.dims) > maxDims {
		return pgerr.New(pgerr.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", len(s.dims), maxDims)
	}
	if !slices.Equal(s.dims[1:], s.next.Dims) {
		return pgerr.New(pgerr.ArraySubscriptError,
			"multidimensional arrays must have array expressions with matching dimensions")
	}
	s.dims[0].Length++
	s.elems.Append(&s.next.Elems, 0, s.next.Elems.Len())
	return nil
}

// AppendTo appends the finished array to out.
func (s *Stack) AppendTo(out *vector.Vector) {
	if s.elems.Len() == 0 {
		s.dims = s.dims[:0]
	}
	out.EndBytes(types.PackArray(out.BeginBytes(), &s.elems, s.dims...))
}

func anyIsNull(args []*vector.Vector, row int) bool {
	return slices.ContainsFunc(args, func(v *vector.Vector) bool { return v.IsNull(row) })
}

// elementAt returns the position of the element that indexes select, or -1.
func elementAt(dims []types.Dim, indexes []*vector.Vector, row int) int {
	if len(dims) != len(indexes) {
		return -1
	}
	position := int64(0)
	for i, dim := range dims {
		index := indexes[i].Ints[row] - int64(dim.Lower)
		if index < 0 || index >= int64(dim.Length) {
			return -1
		}
		position = position*int64(dim.Length) + index
	}
	return int(position)
}

func (c *compiler) subscript(elem *types.Type) operation {
	array := &indexedArray{unpacked: unpackedArray{elem: elem}}
	return c.perArrayRow(elem.Kind, array, func(args []*vector.Vector, row int, out *vector.Vector) error {
		if position := elementAt(array.dims, args[1:], row); position >= 0 {
			out.AppendRow(array.at(position))
		} else {
			out.AppendNull()
		}
		return nil
	})
}

func (c *compiler) slice(elem *types.Type) operation {
	array := &indexedArray{unpacked: unpackedArray{elem: elem}}
	return c.perArrayRow(vector.Bytes, array, func(args []*vector.Vector, row int, out *vector.Vector) error {
		bounds := args[1:]
		if len(bounds)/2 > len(array.dims) {
			out.AppendBytes([]byte{0})
			return nil
		}
		dims, firsts := make([]types.Dim, len(array.dims)), make([]int, len(array.dims))
		for i, dim := range array.dims {
			lower, upper := int64(dim.Lower), int64(dim.Lower)+int64(dim.Length)-1
			if 2*i < len(bounds) {
				lower, upper = max(lower, bounds[2*i].Ints[row]), min(upper, bounds[2*i+1].Ints[row])
			}
			dims[i], firsts[i] = types.Dim{Length: int32(max(upper-lower+1, 0)), Lower: 1}, int(lower)-int(dim.Lower)
		}
		data := types.PackDims(out.BeginBytes(), dims...)
		var copyBox func(depth, position int)
		copyBox = func(depth, position int) {
			if depth == len(dims) {
				elems, at := array.at(position)
				data = elems.Pack(data, at)
				return
			}
			for i := range int(dims[depth].Length) {
				copyBox(depth+1, position*int(array.dims[depth].Length)+firsts[depth]+i)
			}
		}
		copyBox(0, 0)
		out.EndBytes(data)
		return nil
	})
}

// assignElement replaces an element. An array of one dimension grows, with NULLs, to reach it.
func (c *compiler) assignElement(elem *types.Type) operation {
	var array types.Array
	return c.perRow(vector.Bytes, func(args []*vector.Vector, row int, out *vector.Vector) error {
		indexes := args[2:]
		if anyIsNull(indexes, row) {
			return pgerr.New(pgerr.NullValueNotAllowed, "array subscript in assignment must not be null")
		}
		array.Unpack(elem, []byte{0})
		if !args[0].IsNull(row) {
			array.Unpack(elem, args[0].Bytes(row))
		}
		dims, shift := slices.Clone(array.Dims), 0
		switch {
		case len(dims) == 0:
			for _, index := range indexes {
				dims = append(dims, types.Dim{Length: 1, Lower: int32(index.Ints[row])})
			}
		case len(dims) != len(indexes):
			return pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
		case len(dims) == 1:
			index, first := indexes[0].Ints[row], int64(dims[0].Lower)
			lower, end := min(first, index), max(first+int64(dims[0].Length), index+1)
			if end-lower > maxElements {
				return pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxElements)
			}
			dims[0], shift = types.Dim{Length: int32(end - lower), Lower: int32(lower)}, int(first-lower)
		}
		target := elementAt(dims, indexes, row)
		if target < 0 {
			return pgerr.New(pgerr.ArraySubscriptError, "array subscript out of range")
		}
		data, null := types.PackDims(out.BeginBytes(), dims...), vector.OfNulls(elem.Kind, 1)
		for i := range max(array.Elems.Len()+shift, target+1) {
			switch old := i - shift; {
			case i == target:
				data = args[1].Pack(data, row)
			case old >= 0 && old < array.Elems.Len():
				data = array.Elems.Pack(data, old)
			default:
				data = null.Pack(data, 0)
			}
		}
		out.EndBytes(data)
		return nil
	})
}
