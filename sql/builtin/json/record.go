package json

import (
	"fmt"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (r reader[D]) registerRecords() {
	r.Scalar(r.t.Name+"_to_record", args(r.t), types.Record, function.Appending(r.toRecord)).Volatility = function.Stable

	name := r.t.Name + "_to_recordset"
	refuse := cannotCall(name, "a scalar", "an object")
	if r.t == jsonb {
		refuse = cannotCall(name, "a non-array", "a non-array")
	}
	r.addSet(name, types.Record, jsondoc.Array, refuse, func(c *function.Call, w *function.SetWriter, _ []byte, object D) error {
		if len(c.Columns) == 0 {
			return errNoColumns(name)
		}
		if object.Kind() != jsondoc.Object {
			return errInvalid("argument of %s must be an array of objects", name)
		}
		for i, column := range c.Columns {
			if err := r.convert(c, column, object.Field([]byte(column.Name)), w.Columns[i]); err != nil {
				return err
			}
		}
		return nil
	}).Volatility = function.Stable
}

func errNoColumns(name string) error {
	return pgerr.New(pgerr.FeatureNotSupported, "could not determine row type for result of %s", name).
		WithHint("Provide a non-null record argument, or call the function in the FROM clause using a column definition list.")
}

func (r reader[D]) toRecord(c *function.Call, row int, dst []byte) ([]byte, error) {
	if len(c.Columns) == 0 {
		return nil, errNoColumns(r.t.Name + "_to_record")
	}
	object, err := r.open(c.Args[0].Bytes(row))
	if err != nil {
		return nil, err
	}
	if err := cannotCall("populate_composite", "a scalar", "an array").check(object.Kind(), jsondoc.Object); err != nil {
		return nil, err
	}
	value := &function.Scratch[scratch](c).value
	for _, column := range c.Columns {
		value.Kind = column.Type.Kind
		value.Reset()
		if err := r.convert(c, column, object.Field([]byte(column.Name)), value); err != nil {
			return nil, err
		}
		dst = types.PackField(dst, column, value, 0)
	}
	return dst, nil
}

// convert appends a value, which may be missing, as the type of a column.
func (r reader[D]) convert(c *function.Call, column types.Field, value D, out *vector.Vector) error {
	s := function.Scratch[scratch](c)
	switch t := column.Type; {
	case value == nil || value.Kind() == jsondoc.Null:
		out.AppendNull()
		return nil
	case t == r.t:
		out.AppendBytes(value)
		return nil
	case t.Elem != nil && value.Kind() != jsondoc.String:
		return r.convertArray(c, column, value, out)
	case t == jsonb:
		s.text = append(s.text[:0], value...)
	case t == types.JSON:
		s.text = jsondoc.Binary(value).AppendText(s.text[:0])
	default:
		s.text = value.AppendPlain(s.text[:0])
	}
	return column.Type.Codec.Parse(c.Env, s.text, types.NoMod, out)
}

// convertArray takes the number of dimensions, and their lengths, from the first elements.
func (r reader[D]) convertArray(c *function.Call, column types.Field, value D, out *vector.Vector) error {
	var dims []types.Dim
	for first := value; first != nil && first.Kind() == jsondoc.Array; first = first.Index(0) {
		dims = append(dims, types.Dim{Length: int32(first.Len()), Lower: 1})
	}
	notArray := pgerr.New(pgerr.InvalidTextRepresentation, "expected JSON array")
	if len(dims) == 0 {
		return notArray.WithHint(`See the value of key "%s".`, column.Name)
	}
	if _, err := types.CheckDims(dims...); err != nil {
		return err
	}
	elems, path := vector.New(column.Type.Elem.Kind), make([]int, 0, len(dims))
	var visit func(value D, path []int) error
	visit = func(value D, path []int) error {
		switch {
		case len(path) == len(dims):
			return r.convert(c, types.Field{Name: column.Name, Type: column.Type.Elem}, value, elems)
		case value.Kind() != jsondoc.Array:
			var subscripts []byte
			for _, i := range path {
				subscripts = fmt.Appendf(subscripts, "[%d]", i)
			}
			return notArray.WithHint(`See the array element %s of key "%s".`, subscripts, column.Name)
		case value.Len() != int(dims[len(path)].Length):
			return pgerr.New(pgerr.InvalidTextRepresentation, "malformed JSON array").
				WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions.")
		}
		path = append(path, 0)
		for _, item := range value.Items() {
			if err := visit(item, path); err != nil {
				return err
			}
			path[len(path)-1]++
		}
		return nil
	}
	if err := visit(value, path); err != nil {
		return err
	}
	out.EndBytes(types.PackArray(out.BeginBytes(), elems, dims...))
	return nil
}
