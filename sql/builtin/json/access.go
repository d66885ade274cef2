package json

import (
	"bytes"
	"strconv"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (r reader[D]) registerAccess() {
	for _, form := range []struct {
		arrow, suffix string
		result        *types.Type
	}{{">", "", r.t}, {">>", "_text", text}} {
		r.Scalar("-"+form.arrow, args(r.t, text), form.result, r.extracting(r.field))
		r.Scalar("-"+form.arrow, args(r.t, types.Int4), form.result, r.extracting(r.element))
		r.Scalar("#"+form.arrow, args(r.t, texts), form.result, r.extracting(r.atPath))
		r.Scalar(r.t.Name+"_extract_path"+form.suffix, args(r.t, text), form.result, r.extracting(r.atPath)).Variadic = true
	}
	r.Scalar(r.t.Name+"_typeof", args(r.t), text, function.Lift1(func(data []byte) (string, error) {
		return r.outline(data).Kind().String(), nil
	}))
	r.Scalar(r.t.Name+"_array_length", args(r.t), types.Int4, function.Lift1(r.arrayLength))
}

// outline is open for a function that looks at no string.
func (r reader[D]) outline(data []byte) D {
	if r.t == types.JSON {
		return D(jsondoc.TrimText(data))
	}
	return data
}

// appendValue appends a value, which may be missing, as it is or as text.
func (r reader[D]) appendValue(out *vector.Vector, t *types.Type, value D) {
	switch {
	case value == nil || t == text && value.Kind() == jsondoc.Null:
		out.AppendNull()
	case t == text:
		out.EndBytes(value.AppendPlain(out.BeginBytes()))
	default:
		out.AppendBytes(value)
	}
}

func (r reader[D]) extracting(pick func(c *function.Call, row int, from D) D) function.Kernel {
	return function.PerEntry(function.PerRow(func(c *function.Call, row int) error {
		from, err := r.open(c.Args[0].Bytes(row))
		if err == nil {
			r.appendValue(c.Out, c.Result, pick(c, row, from))
		}
		return err
	}))
}

func (reader[D]) field(c *function.Call, row int, from D) D { return from.Field(c.Args[1].Bytes(row)) }

func (r reader[D]) element(c *function.Call, row int, from D) D {
	i := c.Args[1].Ints[row]
	if r.t == jsonb && from.Kind().IsScalar() && (i == 0 || i == -1) {
		return from // PostgreSQL keeps a scalar as an array of one, and here that shows.
	}
	return from.Index(int(i))
}

func (reader[D]) atPath(c *function.Call, row int, from D) D {
	step := func(name *vector.Vector, i int) {
		if from == nil || name.IsNull(i) {
			from = nil
		} else if from.Kind() == jsondoc.Object {
			from = from.Field(name.Bytes(i))
		} else if index, ok := parseIndex(name.Bytes(i)); ok {
			from = from.Index(index)
		} else {
			from = nil
		}
	}
	if c.ArgTypes[1] != texts {
		for _, name := range c.Args[1:] {
			step(name, row)
		}
		return from
	}
	path := &textArray(c, 1, row).Elems
	for i := range path.Len() {
		step(path, i)
	}
	return from
}

func parseIndex(step []byte) (index int, ok bool) {
	n, err := strconv.ParseInt(string(bytes.TrimLeft(step, " \t\n\r\v\f")), 10, 32)
	return int(n), err == nil
}

func (r reader[D]) arrayLength(data []byte) (int64, error) {
	switch array := r.outline(data); array.Kind() {
	case jsondoc.Array:
		return int64(array.Len()), nil
	case jsondoc.Object:
		return 0, errInvalid("cannot get array length of a non-array")
	default:
		return 0, errInvalid("cannot get array length of a scalar")
	}
}

func registerTests(r *function.Registry) {
	add := func(operator, name string, right *types.Type, test func(c *function.Call, row int, left jsondoc.Binary) bool) {
		kernel := function.PerEntry(function.Lift(func(c *function.Call, row int) (bool, error) {
			return test(c, row, c.Args[0].Bytes(row)), nil
		}))
		r.Scalar(operator, args(jsonb, right), types.Bool, kernel).Total = true
		r.Scalar(name, args(jsonb, right), types.Bool, kernel).Total = true
	}
	add("@>", "jsonb_contains", jsonb, func(c *function.Call, row int, left jsondoc.Binary) bool {
		return left.Contains(c.Args[1].Bytes(row))
	})
	add("<@", "jsonb_contained", jsonb, func(c *function.Call, row int, left jsondoc.Binary) bool {
		return jsondoc.Binary(c.Args[1].Bytes(row)).Contains(left)
	})
	add("?", "jsonb_exists", text, func(c *function.Call, row int, left jsondoc.Binary) bool {
		return left.Has(c.Args[1].Bytes(row))
	})
	add("?|", "jsonb_exists_any", texts, hasKeys(false))
	add("?&", "jsonb_exists_all", texts, hasKeys(true))
}

func hasKeys(all bool) func(*function.Call, int, jsondoc.Binary) bool {
	return func(c *function.Call, row int, value jsondoc.Binary) bool {
		keys := &textArray(c, 1, row).Elems
		for i := range keys.Len() {
			if !keys.IsNull(i) && value.Has(keys.Bytes(i)) != all {
				return !all
			}
		}
		return all
	}
}
