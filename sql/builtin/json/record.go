package json

import (
	"fmt"
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// registerRecords adds the functions that read objects as records. Those that populate take a record
// first, which has the shape of the result, and the values for missing keys.
func (r reader[D]) registerRecords() {
	for verb, list := range map[string][]*types.Type{"_to": {r.t}, "_populate": {types.AnyElement, r.t}} {
		name := r.t.Name + verb + "_record"
		add := func(f *function.Function) {
			f.Args, f.Result = list, types.Record
			f.Volatility = function.Stable
			if len(list) > 1 {
				f.Result = types.AnyElement
				f.CalledOnNull, f.YieldsFields = true, true
			}
			r.Add(f)
		}
		add(&function.Function{Name: name, Scalar: r.toRecord(name)})
		add(&function.Function{Name: name + "set", Set: r.toRecordSet(name + "set")})
	}
}

func errNoColumns(name string, t *types.Type) error {
	switch {
	case !t.Underlying().IsRow():
		return pgerr.New(pgerr.DatatypeMismatch, "first argument of %s must be a row type", name)
	case t.Base != nil:
		return pgerr.Unsupported("%s on a domain", name)
	}
	return pgerr.New(pgerr.FeatureNotSupported, "could not determine row type for result of %s", name).
		WithHint("Provide a non-null record argument, or call the function in the FROM clause using a column definition list.")
}

func (r reader[D]) toRecord(name string) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		document := c.Args[len(c.Args)-1]
		switch {
		case len(c.Columns) == 0 || !c.Result.IsRow():
			return errNoColumns(name, c.Result)
		case document.IsNull(row):
			c.Out.AppendRow(c.Args[0], row)
			return nil
		}
		object, err := r.open(document.Bytes(row))
		if err != nil {
			return err
		}
		err = cannotCall("populate_composite", "a scalar", "an array").check(object.Kind(), jsondoc.Object)
		if err != nil {
			return err
		}
		value, dst := &function.Scratch[scratch](c).value, c.Out.BeginBytes()
		base, err := baseRecord(c, row)
		for i := 0; err == nil && i < len(c.Columns); i++ {
			value.Kind = c.Columns[i].Type.Kind
			value.Reset()
			if err = r.populate(c, i, object, base, value); err == nil {
				dst = c.Result.PackField(dst, c.Columns[i], value, 0)
			}
		}
		if err != nil {
			return err
		}
		return c.EndValue(dst)
	})
}

func (r reader[D]) toRecordSet(name string) function.SetKernel {
	refuse := cannotCall(name, "a scalar", "an object")
	if r.t == jsonb {
		refuse = cannotCall(name, "a non-array", "a non-array")
	}
	return function.Yielding(func(c *function.Call, row int, w *function.SetWriter) error {
		document := c.Args[len(c.Args)-1]
		switch {
		case len(c.Columns) == 0 || !c.Result.IsRow():
			return errNoColumns(name, c.Result)
		case document.IsNull(row):
			return nil
		}
		array, err := r.open(document.Bytes(row))
		if err != nil {
			return err
		}
		if err := refuse.check(array.Kind(), jsondoc.Array); err != nil {
			return err
		}
		base, err := baseRecord(c, row)
		if err != nil {
			return err
		}
		for _, object := range array.Items() {
			if object.Kind() != jsondoc.Object {
				return errInvalid("argument of %s must be an array of objects", name)
			}
			for i, out := range w.Columns {
				if err := r.populate(c, i, object, base, out); err != nil {
					return err
				}
			}
			if err := w.EndRow(); err != nil {
				return err
			}
		}
		return nil
	})
}

// baseRecord returns the values for missing keys, or nil.
func baseRecord(c *function.Call, row int) ([]vector.Vector, error) {
	if len(c.Args) == 1 || c.Args[0].IsNull(row) {
		return nil, nil
	}
	base := &function.Scratch[scratch](c).record
	base.Unpack(c.Result, c.Args[0].Bytes(row))
	if !slices.EqualFunc(base.Fields, c.Columns, func(a, b types.Field) bool { return a.Type.OID == b.Type.OID }) {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "function return row and query-specified return row do not match")
	}
	return base.Values, nil
}

// populate appends the value of one column.
func (r reader[D]) populate(c *function.Call, column int, object D, base []vector.Vector, out *vector.Vector) error {
	value := object.Field([]byte(c.Columns[column].Name))
	if value == nil && base != nil {
		out.AppendRow(&base[column], 0)
		return nil
	}
	return r.convert(c, c.Columns[column], value, out)
}

// convert appends a value, which may be missing, as the type of a column.
func (r reader[D]) convert(c *function.Call, column types.Field, value D, out *vector.Vector) error {
	s := function.Scratch[scratch](c)
	switch t := column.Type; {
	case value == nil || value.Kind() == jsondoc.Null:
		return t.AppendNull(c.Env, out)
	case t.Base != nil:
		base := types.Field{Name: column.Name, Type: t.Underlying(), Mod: t.BaseMod}
		if err := r.convert(c, base, value, out); err != nil {
			return err
		}
		return c.Env.Domains.CheckDomain(t, out.Slice(out.Len()-1, out.Len()))
	case t.IsRow() && t != types.Record && value.Kind() != jsondoc.String:
		return r.convertObject(c, t, value, out)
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
	return column.Type.Codec.Parse(c.Env, s.text, column.Mod, out)
}

// convertObject appends an object as a value of a composite type.
func (r reader[D]) convertObject(c *function.Call, t *types.Type, object D, out *vector.Vector) error {
	err := cannotCall("populate_composite", "a scalar", "an array").check(object.Kind(), jsondoc.Object)
	if err != nil {
		return err
	}
	var packed []byte
	for _, field := range t.Fields {
		value := vector.New(field.Type.Kind)
		if err := r.convert(c, field, object.Field([]byte(field.Name)), value); err != nil {
			return err
		}
		packed = t.PackField(packed, field, value, 0)
	}
	out.AppendBytes(packed)
	return nil
}

// convertArray takes the number of dimensions, and their lengths, from the first elements.
func (r reader[D]) convertArray(c *function.Call, column types.Field, value D, out *vector.Vector) error {
	var dims []types.Dim
	for first := value; first != nil && first.Kind() == jsondoc.Array; first = first.Index(0) {
		dims = append(dims, types.Dim{Length: int32(first.Len()), Lower: 1})
	}
	notArray := pgerr.New(pgerr.InvalidTextRepresentation, "expected JSON array")
	if len(dims) == 0 && column.Name == "" {
		return notArray
	}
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
			return r.convert(c, types.Field{Name: column.Name, Type: column.Type.Elem, Mod: column.Mod}, value, elems)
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
