package array

import (
	"math"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerSearching(r *function.Registry) {
	r.Scalar("@>", args(anyArray, anyArray), types.Bool, inclusion(0, true))
	r.Scalar("<@", args(anyArray, anyArray), types.Bool, inclusion(1, true))
	r.Scalar("&&", args(anyArray, anyArray), types.Bool, inclusion(1, false))
	r.Scalar("width_bucket", args(compatible, compatibleArray), integer, function.Lift(widthBucket))

	add := func(name string, result *types.Type, f func(*function.Call, int, search) error, others ...*types.Type) {
		r.Scalar(name, append(args(compatibleArray, compatible), others...), result, searching(f)).CalledOnNull = true
	}
	add("array_position", integer, position)
	add("array_position", integer, position, integer)
	add("array_positions", integer.Array, positions)
	add("array_remove", compatibleArray, remove)
	add("array_replace", compatibleArray, replace, compatible)
}

// elementKeys unpacks an argument, and returns also its elements in a form that vector.Compare orders.
func elementKeys(c *function.Call, arg, row int) (*types.Array, *vector.Vector, error) {
	elem := c.ArgTypes[arg].Elem
	if elem.Unordered {
		return nil, nil, types.ErrNotComparable(elem, true)
	}
	array := unpack(c, arg, row)
	return array, elem.Comparable(&array.Elems, &function.Scratch[scratch](c).keys[arg]), nil
}

// valueKey is elementKeys for an argument that is one element.
func valueKey(c *function.Call, arg, row int) *vector.Vector {
	s := function.Scratch[scratch](c)
	s.single.View(c.Args[arg], row, row+1)
	return c.ArgTypes[arg].Comparable(&s.single, &s.keys[arg])
}

// inclusion tests whether all, or any, of the elements of one argument are in the other, the whole.
func inclusion(wholeArg int, all bool) function.Kernel {
	return func(c *function.Call) error {
		var whole elementSet
		return function.Lift(func(c *function.Call, row int) (bool, error) {
			_, parts, err := elementKeys(c, 1-wholeArg, row)
			if err == nil && (whole.keys == nil || !c.Args[wholeArg].Constant) {
				whole.index = nil
				_, whole.keys, err = elementKeys(c, wholeArg, row)
			}
			for i := 0; err == nil && i < parts.Len(); i++ {
				if whole.has(parts, i) != all {
					return !all, nil
				}
			}
			return all, err
		})(c)
	}
}

// elementSet is searched from end to end, unless both sides are long. NULL is in no set.
type elementSet struct {
	keys  *vector.Vector
	index map[string]bool
	key   []byte
}

func (s *elementSet) has(v *vector.Vector, row int) bool {
	const short = 16
	if v.IsNull(row) {
		return false
	}
	if s.index == nil && min(s.keys.Len(), v.Len()) > short {
		s.index = make(map[string]bool, s.keys.Len())
		for i := range s.keys.Len() {
			s.key = s.keys.AppendKey(s.key[:0], i, vector.Direction{})
			s.index[string(s.key)] = true
		}
	}
	if s.index != nil {
		s.key = v.AppendKey(s.key[:0], row, vector.Direction{})
		return s.index[string(s.key)]
	}
	for i := range s.keys.Len() {
		if !s.keys.IsNull(i) && vector.Compare(s.keys, i, v, row) == 0 {
			return true
		}
	}
	return false
}

// search is an array and a value to look for in it. NULL finds NULL.
type search struct {
	*types.Array
	keys, wanted *vector.Vector
}

func (s search) finds(i int) bool { return vector.Direction{}.Compare(s.keys, i, s.wanted, 0) == 0 }

func searching(f func(*function.Call, int, search) error) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		if c.NullIfAnyNull(row, 0) {
			return nil
		}
		array, keys, err := elementKeys(c, 0, row)
		if err != nil {
			return err
		}
		return f(c, row, search{array, keys, valueKey(c, 1, row)})
	})
}

var errSearchDims = pgerr.Unsupported("searching for elements in multidimensional arrays")

func position(c *function.Call, row int, s search) error {
	if len(s.Dims) > 1 {
		return errSearchDims
	}
	from := int64(math.MinInt64)
	if len(c.Args) == 3 && len(s.Dims) > 0 {
		if c.Args[2].IsNull(row) {
			return pgerr.New(pgerr.NullValueNotAllowed, "initial position must not be null")
		}
		from = c.Args[2].Ints[row]
	}
	for i := range s.Elems.Len() {
		if subscript := int64(s.Dims[0].Lower) + int64(i); subscript >= from && s.finds(i) {
			c.Out.AppendInt(subscript)
			return nil
		}
	}
	c.Out.AppendNull()
	return nil
}

func positions(c *function.Call, _ int, s search) error {
	if len(s.Dims) > 1 {
		return errSearchDims
	}
	found := vector.New(vector.Int)
	for i := range s.Elems.Len() {
		if s.finds(i) {
			found.AppendInt(int64(s.Dims[0].Lower) + int64(i))
		}
	}
	return c.EndValue(types.PackArray(c.Out.BeginBytes(), found))
}

func remove(c *function.Call, _ int, s search) error {
	if len(s.Dims) > 1 {
		return pgerr.Unsupported("removing elements from multidimensional arrays")
	}
	kept := &function.Scratch[scratch](c).packed
	*kept = (*kept)[:0]
	for i := range s.Elems.Len() {
		if s.finds(i) {
			s.Dims[0].Length--
		} else {
			*kept = s.Elems.Pack(*kept, i)
		}
	}
	return put(c, s.Dims, *kept)
}

func replace(c *function.Call, row int, s search) error {
	data := types.PackDims(c.Out.BeginBytes(), s.Dims...)
	for i, limit := 0, len(data)+types.MaxValueBytes; i < s.Elems.Len() && len(data) <= limit; i++ {
		if s.finds(i) {
			data = c.Args[2].Pack(data, row)
		} else {
			data = s.Elems.Pack(data, i)
		}
	}
	return c.EndValue(data)
}

// widthBucket counts, by bisection, the sorted thresholds that are not above a value.
func widthBucket(c *function.Call, row int) (int64, error) {
	thresholds, keys, err := elementKeys(c, 1, row)
	switch {
	case err != nil:
		return 0, types.ErrNotComparable(c.ArgTypes[0], false)
	case len(thresholds.Dims) > 1:
		return 0, pgerr.New(pgerr.ArraySubscriptError, "thresholds must be one-dimensional array")
	case keys.MayHaveNulls():
		return 0, pgerr.New(pgerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
	}
	value, lo, hi := valueKey(c, 0, row), 0, keys.Len()
	for lo < hi {
		if middle := (lo + hi) / 2; vector.Compare(value, 0, keys, middle) < 0 {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return int64(lo), nil
}
