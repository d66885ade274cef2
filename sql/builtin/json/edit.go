package json

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/types"
)

func registerEdits(r *function.Registry) {
	r.Scalar("||", args(jsonb, jsonb), jsonb, editing(concatenate))
	r.Scalar("jsonb_concat", args(jsonb, jsonb), jsonb, editing(concatenate))
	r.Scalar("-", args(jsonb, text), jsonb, editing(deleteKeys))
	r.Scalar("-", args(jsonb, texts), jsonb, editing(deleteKeys))
	r.Scalar("-", args(jsonb, types.Int4), jsonb, editing(deleteElement))
	r.Scalar("jsonb_pretty", args(jsonb), text, function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		return jsondoc.Binary(c.Args[0].Bytes(row)).AppendPretty(dst), nil
	}))
	for t, kernel := range map[*types.Type]function.Kernel{jsonb: editing(stripBinary), types.JSON: function.Appending(stripText)} {
		f := r.Scalar(t.Name+"_strip_nulls", args(t, types.Bool), t, kernel)
		f.ArgNames, f.Defaults = []string{"target", "strip_in_arrays"}, []string{"false"}
	}
	registerPathEdits(r)
}

// edit builds a changed copy of a row's first argument.
type edit func(c *function.Call, row int, target jsondoc.Binary, b *jsondoc.Builder) error

func (f edit) apply(c *function.Call, row int) error {
	b := &function.Scratch[scratch](c).builder
	b.Reset(c.Out.BeginBytes())
	if err := f(c, row, c.Args[0].Bytes(row), b); err != nil {
		return err
	}
	data, err := b.Finish()
	if err != nil {
		return err
	}
	return c.EndValue(data)
}

func editing(f edit) function.Kernel { return function.PerRow(f.apply) }

// concatenate merges two objects. Otherwise it joins arrays, and takes anything else for an element.
func concatenate(c *function.Call, row int, left jsondoc.Binary, b *jsondoc.Builder) error {
	right, kind := jsondoc.Binary(c.Args[1].Bytes(row)), jsondoc.Array
	if left.Kind() == jsondoc.Object && right.Kind() == jsondoc.Object {
		kind = jsondoc.Object
	}
	b.Begin(kind)
	for _, side := range [...]jsondoc.Binary{left, right} {
		if side.Kind() != kind {
			b.Value(side)
			continue
		}
		for key, item := range side.Items() {
			b.Item(key, item)
		}
	}
	b.End()
	return nil
}

var errDeleteFromScalar = errInvalid("cannot delete from scalar")

// copyWithout copies a container without the items that unwanted picks.
func copyWithout(b *jsondoc.Builder, from jsondoc.Binary, unwanted func(i int, key []byte, item jsondoc.Binary) bool) error {
	if from.Kind().IsScalar() {
		return errDeleteFromScalar
	}
	b.Begin(from.Kind())
	i := 0
	for key, item := range from.Items() {
		if !unwanted(i, key, item) {
			b.Item(key, item)
		}
		i++
	}
	b.End()
	return nil
}

func deleteKeys(c *function.Call, row int, target jsondoc.Binary, b *jsondoc.Builder) error {
	names := append(make([][]byte, 0, 8), c.Args[1].Bytes(row))
	if c.ArgTypes[1] == texts {
		list := textArray(c, 1, row)
		if len(list.Dims) > 1 {
			return errSubscripts
		}
		names = names[:0]
		for i := range list.Elems.Len() {
			if !list.Elems.IsNull(i) {
				names = append(names, list.Elems.Bytes(i))
			}
		}
	}
	return copyWithout(b, target, func(_ int, key []byte, item jsondoc.Binary) bool {
		if target.Kind() == jsondoc.Array {
			return slices.ContainsFunc(names, item.IsString)
		}
		return slices.ContainsFunc(names, func(name []byte) bool { return bytes.Equal(name, key) })
	})
}

func deleteElement(c *function.Call, row int, target jsondoc.Binary, b *jsondoc.Builder) error {
	if target.Kind() == jsondoc.Object {
		return errInvalid("cannot delete from object using integer index")
	}
	index := int(c.Args[1].Ints[row])
	return copyWithout(b, target, func(i int, _ []byte, _ jsondoc.Binary) bool { return i == index || i-target.Len() == index })
}

func isStripped(container, item jsondoc.Kind, inArrays bool) bool {
	return item == jsondoc.Null && (inArrays || container == jsondoc.Object)
}

func stripBinary(c *function.Call, row int, value jsondoc.Binary, b *jsondoc.Builder) error {
	copyStripped(b, value, c.Args[1].Bools[row])
	return nil
}

func copyStripped(b *jsondoc.Builder, value jsondoc.Binary, inArrays bool) {
	if value.Kind().IsScalar() {
		b.Value(value)
		return
	}
	b.Begin(value.Kind())
	for key, item := range value.Items() {
		if !isStripped(value.Kind(), item.Kind(), inArrays) {
			b.Key(key)
			copyStripped(b, item, inArrays)
		}
	}
	b.End()
}

func stripText(c *function.Call, row int, dst []byte) ([]byte, error) {
	value, err := jsondoc.AsText(c.Args[0].Bytes(row))
	if err != nil {
		return nil, err
	}
	return appendStripped(dst, value, c.Args[1].Bools[row]), nil
}

func appendStripped(dst []byte, value jsondoc.Text, inArrays bool) []byte {
	if value.Kind() == jsondoc.String {
		return jsondoc.AppendQuoted(dst, value.Chars())
	} else if value.Kind().IsScalar() {
		return append(dst, value...)
	}
	dst = append(dst, value[0])
	separator := ""
	for key, item := range value.Items() {
		if isStripped(value.Kind(), item.Kind(), inArrays) {
			continue
		}
		if dst, separator = append(dst, separator...), ","; value.Kind() == jsondoc.Object {
			dst = append(jsondoc.AppendQuoted(dst, key), ':')
		}
		dst = appendStripped(dst, item, inArrays)
	}
	return append(dst, value[len(value)-1])
}
