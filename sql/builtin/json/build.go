package json

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

var errNullKey = pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")

func registerBuilders(r *function.Registry, t *types.Type) {
	r.Scalar("to_"+t.Name, args(types.AnyElement), t, function.Appending(toJSON)).Volatility = function.Stable
	for name, kind := range map[string]jsondoc.Kind{"_build_array": jsondoc.Array, "_build_object": jsondoc.Object} {
		for _, list := range [][]*types.Type{nil, {types.Any}} {
			// The strict forms, which leave NULLs out, serve ABSENT ON NULL.
			for suffix, skipsNulls := range map[string]bool{"": false, "_strict": true} {
				r.Add(&function.Function{
					Name: t.Name + name + suffix, Args: list, Result: t, Variadic: list != nil,
					CalledOnNull: true, Volatility: function.Stable, Scalar: building(kind, skipsNulls),
					Private: skipsNulls,
				})
			}
		}
	}
	r.Scalar(t.Name+"_object", args(texts), t, function.Appending(objectOfPairs))
	r.Scalar(t.Name+"_object", args(texts, texts), t, function.Appending(objectOfColumns))
	if t == types.JSON {
		for name, from := range map[string]*types.Type{"row_to_json": types.Record, "array_to_json": types.AnyArray} {
			r.Scalar(name, args(from), t, function.Appending(toJSON)).Volatility = function.Stable
			r.Scalar(name, args(from, types.Bool), t, function.Appending(toJSON)).Volatility = function.Stable
		}
	}
}

func scratchFor(c *function.Call) *scratch {
	s := function.Scratch[scratch](c)
	s.writer.env = c.Env
	return s
}

func toJSON(c *function.Call, row int, dst []byte) ([]byte, error) {
	s, value := scratchFor(c), function.Operand{Type: c.ArgTypes[0], Vector: c.Args[0], Row: row}
	if len(c.Args) == 2 && c.Args[1].Bools[row] {
		return s.writer.appendText(dst, value, ",\n "), nil
	}
	return s.writer.appendAs(c.Result, dst, value, &s.builder)
}

func building(kind jsondoc.Kind, skipsNulls bool) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		s := scratchFor(c)
		operands, ok := s.variadic.Operands(c, 0, row)
		if !ok {
			c.Out.AppendNull()
			return nil
		}
		if kind == jsondoc.Object && len(operands)%2 != 0 {
			return errInvalid("argument list must have even number of elements").
				WithHint("The arguments of %s_build_object() must consist of alternating keys and values.", c.Result)
		}
		out := beginContainer(c.Result, kind, c.Out.BeginBytes(), &s.builder)
		for i := 0; i < len(operands); i++ {
			var key []byte
			var err error
			switch {
			case kind == jsondoc.Array:
			case !operands[i].IsNull():
				key, err = s.writer.key(operands[i])
				i++
			case c.Result == jsonb:
				err = errInvalid("argument %d: key must not be null", i+1)
			default:
				err = errNullKey
			}
			if err == nil && (!skipsNulls || !operands[i].IsNull()) {
				err = out.add(&s.writer, key, operands[i])
			}
			if err != nil {
				return err
			}
		}
		data, err := out.end()
		if err != nil {
			return err
		}
		return c.EndValue(data)
	})
}

func objectOfPairs(c *function.Call, row int, dst []byte) ([]byte, error) {
	pairs := textArray(c, 0, row)
	switch dims := pairs.Dims; {
	case len(dims) > 2:
		return nil, errSubscripts
	case len(dims) == 2 && dims[1].Length != 2:
		return nil, pgerr.New(pgerr.ArraySubscriptError, "array must have two columns")
	case pairs.Elems.Len()%2 != 0:
		return nil, pgerr.New(pgerr.ArraySubscriptError, "array must have even number of elements")
	}
	return appendObject(c, dst, pairs, pairs, 2)
}

func objectOfColumns(c *function.Call, row int, dst []byte) ([]byte, error) {
	keys, values := textArray(c, 0, row), textArray(c, 1, row)
	switch {
	case len(keys.Dims) > 1 || len(keys.Dims) != len(values.Dims):
		return nil, errSubscripts
	case keys.Elems.Len() != values.Elems.Len():
		return nil, pgerr.New(pgerr.ArraySubscriptError, "mismatched array dimensions")
	}
	return appendObject(c, dst, keys, values, 1)
}

// appendObject pairs the first of every stride keys with the last of every stride values.
func appendObject(c *function.Call, dst []byte, keys, values *types.Array, stride int) ([]byte, error) {
	s := scratchFor(c)
	out := beginContainer(c.Result, jsondoc.Object, dst, &s.builder)
	for i := 0; i < keys.Elems.Len(); i += stride {
		if keys.Elems.IsNull(i) {
			return nil, errNullKey
		}
		if err := out.add(&s.writer, keys.Elems.Bytes(i), function.Operand{Type: text, Vector: &values.Elems, Row: i + stride - 1}); err != nil {
			return nil, err
		}
	}
	return out.end()
}
