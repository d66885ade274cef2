package aggregate

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"reflect"
	"sync"
	"unsafe"

	"github.com/orieldb/oriel/sql/numeric"
)

// A state is packed field by field, so a new aggregate is portable with no code of its own, provided that
// its state is made of numbers, Booleans, byte slices and numerics. The packed form is never stored.

// stateField packs and unpacks the field at an offset.
type stateField struct {
	offset uintptr
	pack   func(dst []byte, field unsafe.Pointer) []byte
	unpack func(data []byte, field unsafe.Pointer) (rest []byte)
}

// stateLayout is the fields of a state, or nil if one of them cannot be packed.
type stateLayout []stateField

var stateLayouts sync.Map

func layoutOf[S any]() stateLayout {
	t := reflect.TypeFor[S]()
	known, ok := stateLayouts.Load(t)
	if !ok {
		known, _ = stateLayouts.LoadOrStore(t, fieldsOf(t, 0))
	}
	return known.(stateLayout)
}

func fieldsOf(t reflect.Type, offset uintptr) (layout stateLayout) {
	switch t {
	case reflect.TypeFor[numeric.Value]():
		return fieldAt(offset, packNumeric, unpackNumeric)
	case reflect.TypeFor[*numeric.Value]():
		return fieldAt(offset, packOptionalNumeric, unpackOptionalNumeric)
	case reflect.TypeFor[[]byte]():
		return fieldAt(offset, packBytes, unpackBytes)
	}
	switch t.Kind() {
	case reflect.Bool, reflect.Uint8:
		return integerAt[int8](offset)
	case reflect.Int32, reflect.Float32:
		return integerAt[int32](offset)
	case reflect.Int64, reflect.Uint64:
		return integerAt[int64](offset)
	case reflect.Float64:
		return fieldAt(offset, packFloatBits, unpackFloatBits)
	case reflect.Struct:
		for field := range t.Fields() {
			inner := fieldsOf(field.Type, offset+field.Offset)
			if inner == nil {
				return nil
			}
			layout = append(layout, inner...)
		}
	}
	return layout
}

func fieldAt[T any](offset uintptr, pack func([]byte, T) []byte, unpack func([]byte) (T, []byte)) stateLayout {
	return stateLayout{{
		offset: offset,
		pack:   func(dst []byte, field unsafe.Pointer) []byte { return pack(dst, *(*T)(field)) },
		unpack: func(data []byte, field unsafe.Pointer) (rest []byte) {
			*(*T)(field), rest = unpack(data)
			return rest
		},
	}}
}

// integerAt serves any field of the size of T, by its bits.
func integerAt[T int8 | int32 | int64](offset uintptr) stateLayout {
	pack := func(dst []byte, value T) []byte { return binary.AppendVarint(dst, int64(value)) }
	return fieldAt(offset, pack, func(data []byte) (T, []byte) {
		value, n := binary.Varint(data)
		return T(value), data[n:]
	})
}

// packFloatBits reverses the bytes, as those that are zero in a round number come last.
func packFloatBits(dst []byte, word uint64) []byte {
	return binary.AppendUvarint(dst, bits.ReverseBytes64(word))
}

func unpackFloatBits(data []byte) (uint64, []byte) {
	word, n := binary.Uvarint(data)
	return bits.ReverseBytes64(word), data[n:]
}

// packBytes writes 0 for nil, which some states tell from an empty slice, and otherwise the length plus 1.
func packBytes(dst, value []byte) []byte {
	if value == nil {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(value)+1)), value...)
}

func unpackBytes(data []byte) (value, rest []byte) {
	length, n := binary.Uvarint(data)
	if length == 0 {
		return nil, data[n:]
	}
	end := n + int(length) - 1
	return bytes.Clone(data[n:end]), data[end:]
}

func packNumeric(dst []byte, value numeric.Value) []byte {
	var buffer [32]byte
	return packBytes(dst, value.AppendStored(buffer[:0]))
}

func unpackNumeric(data []byte) (numeric.Value, []byte) {
	stored, rest := unpackBytes(data)
	return numeric.FromStored(stored), rest
}

func packOptionalNumeric(dst []byte, value *numeric.Value) []byte {
	if value == nil {
		return packBytes(dst, nil)
	}
	return packNumeric(dst, *value)
}

func unpackOptionalNumeric(data []byte) (*numeric.Value, []byte) {
	stored, rest := unpackBytes(data)
	if stored == nil {
		return nil, rest
	}
	return new(numeric.FromStored(stored)), rest
}

func packState[S any](dst []byte, state *S) []byte {
	for _, field := range layoutOf[S]() {
		dst = field.pack(dst, unsafe.Add(unsafe.Pointer(state), field.offset))
	}
	return dst
}

func unpackState[S any](packed []byte, state *S) {
	for _, field := range layoutOf[S]() {
		packed = field.unpack(packed, unsafe.Add(unsafe.Pointer(state), field.offset))
	}
}

func (c *states[S]) IsPortable() bool { return layoutOf[S]() != nil }

func (c *states[S]) AppendState(dst []byte, slot int) []byte { return packState(dst, &c.slots[slot]) }

func (c *states[S]) SetState(slot int, packed []byte) {
	before := c.heldBy(slot)
	unpackState(packed, &c.slots[slot])
	c.heldBytes += c.heldBy(slot) - before
}

func (c *wordPicks) IsPortable() bool { return layoutOf[wordPick]() != nil }

func (c *wordPicks) AppendState(dst []byte, slot int) []byte { return packState(dst, &c.slots[slot]) }

func (c *wordPicks) SetState(slot int, packed []byte) {
	c.Clear(slot)
	unpackState(packed, &c.slots[slot])
}
