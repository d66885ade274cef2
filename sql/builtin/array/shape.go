package array

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerShapes(r *function.Registry) {
	r.Scalar("array_length", args(anyArray, integer), integer, ofDimension(func(d types.Dim) int32 { return d.Length }))
	r.Scalar("array_lower", args(anyArray, integer), integer, ofDimension(func(d types.Dim) int32 { return d.Lower }))
	r.Scalar("array_upper", args(anyArray, integer), integer, ofDimension(types.Dim.Upper))
	r.Scalar("array_ndims", args(anyArray), integer, ofShape(func(dims []types.Dim, out *vector.Vector) {
		out.AppendInt(int64(len(dims)))
	}))
	r.Scalar("array_dims", args(anyArray), types.Text, ofShape(func(dims []types.Dim, out *vector.Vector) {
		out.EndBytes(types.AppendDims(out.BeginBytes(), dims))
	}))
	r.Scalar("cardinality", args(anyArray), integer, function.Lift(cardinality))

	r.Add(&function.Function{Name: "unnest", Args: args(anyArray), Result: types.AnyElement, Set: wholeElements(function.Yielding(unnest))})
	for _, list := range [][]*types.Type{{anyArray, integer}, {anyArray, integer, types.Bool}} {
		r.Add(&function.Function{Name: "generate_subscripts", Args: list, Result: integer, Set: function.Yielding(subscripts)})
	}
	for _, list := range [][]*types.Type{{anyArray, types.Text}, {anyArray, types.Text, types.Text}} {
		f := r.Scalar("array_to_string", list, types.Text, function.PerRow(join))
		f.Volatility, f.CalledOnNull = function.Stable, len(list) == 3
	}
}

// dimension returns the dimension that the second argument numbers, if there is one.
func dimension(c *function.Call, row int) (types.Dim, bool) {
	dims, _ := peek(c, 0, row)
	if n := c.Args[1].Ints[row]; 1 <= n && n <= int64(len(dims)) {
		return dims[n-1], true
	}
	return types.Dim{}, false
}

func ofDimension(f func(types.Dim) int32) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		if dim, ok := dimension(c, row); ok {
			c.Out.AppendInt(int64(f(dim)))
		} else {
			c.Out.AppendNull()
		}
		return nil
	})
}

// ofShape gives NULL for an empty array.
func ofShape(f func(dims []types.Dim, out *vector.Vector)) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		if dims, _ := peek(c, 0, row); len(dims) > 0 {
			f(dims, c.Out)
		} else {
			c.Out.AppendNull()
		}
		return nil
	})
}

func cardinality(c *function.Call, row int) (int64, error) {
	dims, _ := peek(c, 0, row)
	count, err := types.CheckDims(dims...)
	return int64(count), err
}

// wholeElements keeps elements that are records in one column, although their fields are known.
func wholeElements(kernel function.SetKernel) function.SetKernel {
	return func(c *function.Call, row int, emit func(*vector.Batch) error) error {
		c.Columns = nil
		return kernel(c, row, emit)
	}
}

func unnest(c *function.Call, row int, w *function.SetWriter) (err error) {
	for _, elems := peek(c, 0, row); len(elems) > 0 && err == nil; err = w.EndRow() {
		elems = w.Columns[0].Unpack(elems)
	}
	return err
}

func subscripts(c *function.Call, row int, w *function.SetWriter) error {
	dim, _ := dimension(c, row)
	next, step := int64(dim.Lower), int64(1)
	if len(c.Args) == 3 && c.Args[2].Bools[row] {
		next, step = int64(dim.Upper()), -1
	}
	for range dim.Length {
		w.Columns[0].AppendInt(next)
		if err := w.EndRow(); err != nil {
			return err
		}
		next += step
	}
	return nil
}

// join leaves out the NULLs, unless a third argument spells them.
func join(c *function.Call, row int) error {
	if c.NullIfAnyNull(row, 0, 1) {
		return nil
	}
	array, elem := &function.Scratch[scratch](c).reader, c.ArgTypes[0].Elem
	array.Open(elem, c.Args[0].Bytes(row))
	text := c.Out.BeginBytes()
	var separator []byte
	for limit := len(text) + types.MaxValueBytes; len(text) <= limit && array.Next(); {
		switch {
		case !array.Element.IsNull(0):
			text = elem.Codec.Format(c.Env, append(text, separator...), &array.Element, 0)
		case len(c.Args) == 3 && !c.Args[2].IsNull(row):
			text = append(append(text, separator...), c.Args[2].Bytes(row)...)
		default:
			continue
		}
		separator = c.Args[1].Bytes(row)
	}
	return c.EndValue(text)
}
