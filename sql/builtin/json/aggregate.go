package json

import (
	"encoding/binary"
	"unsafe"

	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerAggregates(r *function.Registry, t *types.Type) {
	for suffix, skipsNulls := range map[string]bool{"": false, "_strict": true} {
		add := func(name string, kind jsondoc.Kind, list ...*types.Type) {
			newStates := func(call *function.AggregateCall) function.States {
				return &collection{call: call, kind: kind, skipsNulls: skipsNulls, writer: writer{env: call.Env}}
			}
			r.Add(&function.Function{
				Name: t.Name + name + suffix, Args: list, Result: t, CalledOnNull: true, Volatility: function.Stable,
				Aggregate: &function.Aggregate{NewStates: newStates, Collects: true},
			})
		}
		add("_agg", jsondoc.Array, types.AnyElement)
		add("_object_agg", jsondoc.Object, types.Any, types.Any)
	}
}

// collection is the states of an aggregate that builds an array or an object.
type collection struct {
	call       *function.AggregateCall
	kind       jsondoc.Kind
	skipsNulls bool
	// A state is keys and values in turn, each after its length. Values are in the result's form.
	// It is nil before the first row.
	states [][]byte
	held   int

	writer  writer
	builder jsondoc.Builder
	item    []byte
	value   []byte
}

func (c *collection) Grow(n int) {
	c.states = append(c.states, make([][]byte, max(n-len(c.states), 0))...)
}

func (c *collection) Clear(slot int) {
	c.held -= overflow.Footprint(c.call.Buffers, c.states[slot])
	c.states[slot] = nil
}

func (c *collection) extend(slot int, items []byte) error {
	state := c.states[slot]
	if len(state)+len(items) > types.MaxValueBytes {
		return function.ErrTooLarge
	}
	if state == nil {
		state = []byte{}
	}
	before := overflow.Footprint(c.call.Buffers, state)
	state, err := overflow.Grow(c.call.Buffers, state, len(items))
	if err != nil {
		return err
	}
	c.states[slot] = append(state, items...)
	c.held += overflow.Footprint(c.call.Buffers, state) - before
	return nil
}

func (c *collection) Add(slots []int32, args []*vector.Vector) error {
	for row, slot := range slots {
		if err := c.AddRange(int(slot), args, row, row+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *collection) AddRange(slot int, args []*vector.Vector, lo, hi int) (err error) {
	for row := lo; row < hi && err == nil; row++ {
		if c.item, err = c.appendItem(c.item[:0], args, row); err == nil {
			err = c.extend(slot, c.item)
		}
	}
	return err
}

func (c *collection) appendItem(dst []byte, args []*vector.Vector, row int) (item []byte, err error) {
	var key []byte
	switch {
	case c.kind == jsondoc.Array:
	case !args[0].IsNull(row):
		key, err = c.writer.key(function.Operand{Type: c.call.ArgTypes[0], Vector: args[0], Row: row})
	case c.call.Result == jsonb:
		err = errInvalid("field name must not be null")
	default:
		err = errNullKey
	}
	last := len(args) - 1
	if err != nil || c.skipsNulls && args[last].IsNull(row) {
		return dst, err
	}
	dst = appendSized(dst, key)
	value := function.Operand{Type: c.call.ArgTypes[last], Vector: args[last], Row: row}
	c.value, err = c.writer.appendAs(c.call.Result, c.value[:0], value, &c.builder)
	return appendSized(dst, c.value), err
}

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

func cutSized(state []byte) (data, rest []byte) {
	size, n := binary.Uvarint(state)
	return state[n:][:size], state[n:][size:]
}

func (c *collection) Merge(slot int, from function.States, fromSlot int) error {
	if items := from.(*collection).states[fromSlot]; items != nil {
		return c.extend(slot, items)
	}
	return nil
}

func (c *collection) Result(slot int, out *vector.Vector) error {
	state := c.states[slot]
	if state == nil {
		out.AppendNull()
		return nil
	}
	items, size := c.measure(state)
	if c.call.Result == jsonb {
		if err := c.builder.Reserve(c.call.Buffers, c.kind, items, size); err != nil {
			return err
		}
	}
	return c.call.Buffers.AppendResult(out, size, func(dst []byte) ([]byte, error) { return c.appendContainer(dst, state) })
}

// measure counts the items of a state, and bounds the size of its container.
func (c *collection) measure(state []byte) (items, size int) {
	// An item brings separators, or the ends of its key and its value.
	const perContainer, perItem = 8, 8
	for size = perContainer; len(state) > 0; items++ {
		key, rest := cutSized(state)
		value, rest := cutSized(rest)
		if c.kind == jsondoc.Object && c.call.Result != jsonb {
			c.item = jsondoc.AppendQuoted(c.item[:0], key)
			key = c.item
		}
		state, size = rest, size+len(key)+len(value)+perItem
	}
	return items, size
}

func (c *collection) appendContainer(dst, state []byte) ([]byte, error) {
	result := beginContainer(c.call.Result, c.kind, dst, &c.builder)
	// As text, an object has spaces inside its braces, and each row or array starts a line.
	spaced := !result.binary && c.kind == jsondoc.Object
	breaksLines := c.kind == jsondoc.Array && isStructured(c.call.ArgTypes[0])
	if spaced {
		result.dst = append(result.dst, ' ')
	}
	for len(state) > 0 {
		key, rest := cutSized(state)
		value, rest := cutSized(rest)
		if state = rest; result.binary {
			c.builder.Item(key, value)
			continue
		}
		if result.next(key); breaksLines && result.count > 1 && string(value) != "null" {
			result.dst = append(result.dst, "\n "...)
		}
		result.dst = append(result.dst, value...)
	}
	if spaced {
		result.dst = append(result.dst, ' ')
	}
	return result.end()
}

func (c *collection) Footprint() int { return cap(c.states)*int(unsafe.Sizeof(c.item)) + c.held }
