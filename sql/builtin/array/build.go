package array

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func registerBuilding(r *function.Registry) {
	add := func(name string, list []*types.Type, f func(*function.Call, int) error) {
		r.Scalar(name, list, compatibleArray, function.PerRow(f)).CalledOnNull = true
		r.Scalar("||", list, compatibleArray, function.PerRow(f)).CalledOnNull = true
	}
	add("array_append", args(compatibleArray, compatible), func(c *function.Call, row int) error { return extend(c, row, 0) })
	add("array_prepend", args(compatible, compatibleArray), func(c *function.Call, row int) error { return extend(c, row, 1) })
	add("array_cat", args(compatibleArray, compatibleArray), concatenate)
	r.Scalar("array_fill", args(types.AnyElement, integer.Array), anyArray, function.PerRow(fill)).CalledOnNull = true
	r.Scalar("array_fill", args(types.AnyElement, integer.Array, integer.Array), anyArray, function.PerRow(fill)).CalledOnNull = true
}

// extend joins an element and an array, which is the given one of the two arguments.
func extend(c *function.Call, row, arrayArg int) error {
	dims, elems := peek(c, arrayArg, row)
	dim := types.Dim{Lower: 1}
	if len(dims) > 1 {
		return pgerr.New(pgerr.DataException, "argument must be empty or one-dimensional array")
	} else if len(dims) == 1 {
		dim = dims[0]
	}
	dim.Length++
	s := function.Scratch[scratch](c)
	s.packed = c.Args[1-arrayArg].Pack(s.packed[:0], row)
	if arrayArg == 0 {
		return put(c, []types.Dim{dim}, elems, s.packed)
	}
	return put(c, []types.Dim{dim}, s.packed, elems)
}

func concatenate(c *function.Call, row int) error {
	if c.Args[0].IsNull(row) && c.NullIfAnyNull(row, 1) {
		return nil
	}
	incompatible := func(detail string, args ...any) error {
		return pgerr.New(pgerr.ArraySubscriptError, "cannot concatenate incompatible arrays").
			WithDetail("Arrays "+detail+" dimensions are not compatible for concatenation.", args...)
	}
	left, leftElems := peek(c, 0, row)
	right, rightElems := peek(c, 1, row)
	outer, inner := left, right
	if len(left) < len(right) {
		outer, inner = right, left
	}
	switch {
	case len(inner) == 0:
	case len(outer) > len(inner)+1:
		return incompatible("of %d and %d", len(left), len(right))
	case len(outer) > len(inner):
		if !slices.Equal(outer[1:], inner) {
			return incompatible("with differing")
		}
		outer[0].Length++
	case !slices.Equal(outer[1:], inner[1:]):
		return incompatible("with differing element")
	default:
		outer[0].Length += inner[0].Length
	}
	return put(c, outer, leftElems, rightElems)
}

func fill(c *function.Call, row int) error {
	misshapen := pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
	var dims []types.Dim
	for arg := 1; arg < len(c.Args); arg++ {
		if c.Args[arg].IsNull(row) {
			return pgerr.New(pgerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
		}
		list := unpack(c, arg, row)
		switch {
		case len(list.Dims) > 1:
			return misshapen.WithDetail("Dimension array must be one dimensional.")
		case list.Elems.MayHaveNulls():
			return pgerr.New(pgerr.NullValueNotAllowed, "dimension values cannot be null")
		case arg == 2 && list.Elems.Len() != len(dims):
			return misshapen.WithDetail("Low bound array has different size than dimensions array.")
		}
		for i, n := range list.Elems.Ints {
			if arg == 1 {
				dims = append(dims, types.Dim{Length: int32(n), Lower: 1})
			} else {
				dims[i].Lower = int32(n)
			}
		}
	}
	count, err := types.CheckDims(dims...)
	if err != nil {
		return err
	}
	element := c.Args[0].Pack(nil, row)
	if err := c.Afford(count * len(element)); err != nil {
		return err
	}
	return put(c, dims, bytes.Repeat(element, count))
}
