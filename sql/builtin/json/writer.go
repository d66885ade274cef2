package json

import (
	"strconv"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// writer turns SQL values into JSON.
type writer struct {
	env           *types.Env
	chars, nested []byte
}

// plain returns a type without what JSON does not show: its domains and its collation.
func plain(t *types.Type) *types.Type { return t.Underlying().Uncollated() }

func isStructured(t *types.Type) bool { return plain(t).Elem != nil || plain(t).IsRow() }

func isNumber(t *types.Type) bool {
	return t.Kind == vector.Float || t == types.Int2 || t == types.Int4 || t == types.Int8 || t == types.Numeric
}

// scalar returns the text of a value that is not NULL, structured or JSON, and whether JSON takes it
// without quotes. The text is valid until the next call.
func (w *writer) scalar(o function.Operand) (chars []byte, bare bool) {
	switch o.Type {
	case text, types.Varchar:
		return o.Vector.Bytes(o.Row), false
	case types.Bool:
		w.chars, bare = strconv.AppendBool(w.chars[:0], o.Vector.Bools[o.Row]), true
	case types.Date:
		w.chars = new(datetime.Settings).AppendDate(w.chars[:0], o.Vector.Ints[o.Row])
	case types.Timestamp:
		w.chars = datetime.AppendXSD(w.chars[:0], o.Vector.Ints[o.Row], nil)
	case types.TimestampTZ:
		w.chars = datetime.AppendXSD(w.chars[:0], o.Vector.Ints[o.Row], w.env.Time.TimeZone())
	default:
		w.chars = o.AppendText(w.env, w.chars[:0])
		bare = isNumber(o.Type) && w.chars[len(w.chars)-1] <= '9' // NaN and Infinity end in letters.
	}
	return w.chars, bare
}

// key returns the characters of an object's key, given a value that is not NULL.
func (w *writer) key(o function.Operand) ([]byte, error) {
	o.Type = plain(o.Type)
	if isStructured(o.Type) || o.Type == types.JSON || o.Type == jsonb {
		return nil, errInvalid("key value must be scalar, not array, composite, or json")
	}
	chars, _ := w.scalar(o)
	return chars, nil
}

// appendText appends a value as json. separator goes between the items of its outermost level.
func (w *writer) appendText(dst []byte, o function.Operand, separator string) []byte {
	o.Type = plain(o.Type)
	switch {
	case o.IsNull():
		return append(dst, "null"...)
	case o.Type == types.JSON || o.Type == jsonb:
		return o.AppendText(w.env, dst)
	case o.Type.IsRow():
		return w.appendRecord(dst, o.Type, o.Vector.Bytes(o.Row), separator)
	case o.Type.Elem != nil:
		var array types.Array
		if array.Unpack(o.Type.Elem, o.Vector.Bytes(o.Row)); len(array.Dims) == 0 {
			return append(dst, "[]"...)
		}
		return w.appendLevel(dst, array.Dims, &function.Operand{Type: o.Type.Elem, Vector: &array.Elems}, separator)
	}
	chars, bare := w.scalar(o)
	if bare {
		return append(dst, chars...)
	}
	return jsondoc.AppendQuoted(dst, chars)
}

func (w *writer) appendRecord(dst []byte, t *types.Type, packed []byte, separator string) []byte {
	var record types.Row
	record.Unpack(t, packed)
	dst = append(dst, '{')
	for i, field := range record.Fields {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = append(jsondoc.AppendQuoted(dst, []byte(field.Name)), ':')
		dst = w.appendText(dst, function.Operand{Type: field.Type, Vector: &record.Values[i]}, ",")
	}
	return append(dst, '}')
}

// appendLevel appends the elements from next on that fill dims, and moves next past them.
func (w *writer) appendLevel(dst []byte, dims []types.Dim, next *function.Operand, separator string) []byte {
	if len(dims) == 0 {
		dst = w.appendText(dst, *next, ",")
		next.Row++
		return dst
	}
	dst = append(dst, '[')
	for i := range dims[0].Length {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = w.appendLevel(dst, dims[1:], next, ",")
	}
	return append(dst, ']')
}

// build adds a value as jsonb.
func (w *writer) build(b *jsondoc.Builder, o function.Operand) error {
	o.Type = plain(o.Type)
	switch {
	case o.IsNull():
		b.Null()
	case o.Type == jsonb:
		b.Value(o.Vector.Bytes(o.Row))
	case o.Type == text:
		b.String(o.Vector.Bytes(o.Row))
	case o.Type == types.Bool:
		b.Bool(o.Vector.Bools[o.Row])
	case o.Type.Kind == vector.Int && isNumber(o.Type):
		b.Number(numeric.FromInt(o.Vector.Ints[o.Row]))
	default:
		w.nested = w.appendText(w.nested[:0], o, ",")
		return b.Text(w.nested)
	}
	return nil
}

// appendAs appends a value as json or as jsonb.
func (w *writer) appendAs(t *types.Type, dst []byte, o function.Operand, b *jsondoc.Builder) ([]byte, error) {
	if t == types.JSON {
		return w.appendText(dst, o, ","), nil
	}
	b.Reset(dst)
	if err := w.build(b, o); err != nil {
		return nil, err
	}
	return b.Finish()
}

// container appends an array or an object, as json or as jsonb.
type container struct {
	builder *jsondoc.Builder
	binary  bool
	kind    jsondoc.Kind
	dst     []byte
	count   int
}

func beginContainer(t *types.Type, kind jsondoc.Kind, dst []byte, b *jsondoc.Builder) container {
	c := container{builder: b, binary: t == jsonb, kind: kind}
	switch {
	case c.binary:
		b.Reset(dst)
		b.Begin(kind)
	case kind == jsondoc.Array:
		c.dst = append(dst, '[')
	default:
		c.dst = append(dst, '{')
	}
	return c
}

// next starts an item. The key matters only in an object.
func (c *container) next(key []byte) {
	if c.count++; c.binary {
		c.builder.Key(key)
		return
	}
	if c.count > 1 {
		c.dst = append(c.dst, ", "...)
	}
	if c.kind == jsondoc.Object {
		c.dst = append(jsondoc.AppendQuoted(c.dst, key), " : "...)
	}
}

// add adds an item from a SQL value.
func (c *container) add(w *writer, key []byte, value function.Operand) error {
	if c.next(key); c.binary {
		return w.build(c.builder, value)
	}
	c.dst = w.appendText(c.dst, value, ",")
	return nil
}

func (c *container) end() ([]byte, error) {
	switch {
	case c.binary:
		c.builder.End()
		return c.builder.Finish()
	case c.kind == jsondoc.Array:
		return append(c.dst, ']'), nil
	default:
		return append(c.dst, '}'), nil
	}
}
