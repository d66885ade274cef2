package array

import (
	"math/rand/v2"
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerOrdering(r *function.Registry) {
	r.Scalar("array_reverse", args(anyArray), anyArray, rearranging(reverse, false))
	r.Scalar("trim_array", args(anyArray, integer), anyArray, rearranging(trim, true))
	r.Scalar("array_shuffle", args(anyArray), anyArray, rearranging(sample, false)).Volatility = function.Volatile
	r.Scalar("array_sample", args(anyArray, integer), anyArray, rearranging(sample, true)).Volatility = function.Volatile
	for count := 1; count <= 3; count++ {
		f := r.Scalar("array_sort", args(anyArray, types.Bool, types.Bool)[:count], anyArray, rearranging(sort, false))
		f.ArgNames, f.Collates = []string{"array", "descending", "nulls_first"}[:count], true
	}
}

// items is an array seen along its first dimension. Each item is width elements.
type items struct {
	elems *vector.Vector
	width int
	// order lists the items of the result, and starts as all of them.
	order []int
}

// rearranging makes a kernel of a function that picks the items of the result.
func rearranging(pick func(c *function.Call, row int, it *items) error, countFromOne bool) function.Kernel {
	return function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		array, s := unpack(c, 0, row), function.Scratch[scratch](c)
		it := items{elems: &array.Elems, order: s.order[:0]}
		if len(array.Dims) == 0 {
			array.Dims = append(array.Dims, types.Dim{})
		}
		for i := range int(array.Dims[0].Length) {
			it.order = append(it.order, i)
		}
		s.order, it.width = it.order, it.elems.Len()/max(len(it.order), 1)
		if err := pick(c, row, &it); err != nil {
			return nil, err
		}
		if array.Dims[0].Length = int32(len(it.order)); countFromOne {
			array.Dims[0].Lower = 1
		}
		dst = types.PackDims(dst, array.Dims...)
		for _, item := range it.order {
			for i := range it.width {
				dst = it.elems.Pack(dst, item*it.width+i)
			}
		}
		return dst, nil
	})
}

func reverse(_ *function.Call, _ int, it *items) error {
	slices.Reverse(it.order)
	return nil
}

func trim(c *function.Call, row int, it *items) error {
	count := int(c.Args[1].Ints[row])
	if count < 0 || count > len(it.order) {
		return pgerr.New(pgerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", len(it.order))
	}
	it.order = it.order[:len(it.order)-count]
	return nil
}

func sample(c *function.Call, row int, it *items) error {
	count := len(it.order)
	if len(c.Args) == 2 {
		count = int(c.Args[1].Ints[row])
	}
	if count < 0 || count > len(it.order) {
		return pgerr.New(pgerr.InvalidParameterValue, "sample size must be between 0 and %d", len(it.order))
	}
	rand.Shuffle(len(it.order), func(i, j int) { it.order[i], it.order[j] = it.order[j], it.order[i] })
	it.order = it.order[:count]
	return nil
}

func sort(c *function.Call, row int, it *items) error {
	elem := c.ArgTypes[0].Elem
	if (elem.Unordered || elem.OnlyEquality) && len(it.order) > 1 {
		return pgerr.New(pgerr.FeatureNotSupported, "could not identify a comparison function for type %s", elem)
	}
	var direction vector.Direction
	if len(c.Args) > 1 {
		direction = vector.Direction{Descending: c.Args[1].Bools[row], NullsFirst: c.Args[len(c.Args)-1].Bools[row]}
	}
	if s := function.Scratch[scratch](c); len(s.arrays[0].Dims) > 1 { // Within a sub-array, NULL is the largest value.
		direction.NullsFirst = direction.Descending
	}
	keys := elem.Comparable(it.elems, &function.Scratch[scratch](c).keys[0])
	slices.SortStableFunc(it.order, func(a, b int) (order int) {
		for i := 0; i < it.width && order == 0; i++ {
			order = direction.Compare(keys, a*it.width+i, keys, b*it.width+i)
		}
		return order
	})
	return nil
}
