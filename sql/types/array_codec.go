package types

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

var (
	arrayPool  = sync.Pool{New: func() any { return new(Array) }}
	readerPool = sync.Pool{New: func() any { return new(ArrayReader) }}
)

// emptyArray is the packed array without elements.
var emptyArray = []byte{0}

func borrowArray(elem *Type, data []byte) *Array {
	array := arrayPool.Get().(*Array)
	array.Unpack(elem, data)
	return array
}

func borrowReader(elem *Type, data []byte) *ArrayReader {
	reader := readerPool.Get().(*ArrayReader)
	reader.Open(elem, data)
	return reader
}

type arrayCodec struct{ elem *Type }

// AppendDims appends dimensions as [1:2][0:3].
func AppendDims(dst []byte, dims []Dim) []byte {
	for _, dim := range dims {
		dst = fmt.Appendf(dst, "[%d:%d]", dim.Lower, dim.Upper())
	}
	return dst
}

func (c arrayCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	array := borrowReader(c.elem, v.Bytes(row))
	defer readerPool.Put(array)
	if len(array.Dims) == 0 {
		return append(dst, "{}"...)
	}
	if slices.ContainsFunc(array.Dims, func(dim Dim) bool { return dim.Lower != 1 }) {
		dst = append(AppendDims(dst, array.Dims), '=')
	}
	return c.formatLevel(env, dst, array.Dims, array)
}

// formatLevel appends as many of the next elements as fill dims.
func (c arrayCodec) formatLevel(env *Env, dst []byte, dims []Dim, array *ArrayReader) []byte {
	if len(dims) == 0 {
		array.Next()
		return c.formatElement(env, dst, &array.Element, 0)
	}
	separator := byte('{')
	for range dims[0].Length {
		dst = c.formatLevel(env, append(dst, separator), dims[1:], array)
		separator = ','
	}
	return append(dst, '}')
}

func (c arrayCodec) formatElement(env *Env, dst []byte, elems *vector.Vector, i int) []byte {
	if elems.IsNull(i) {
		return append(dst, "NULL"...)
	}
	start := len(dst)
	dst = c.elem.Codec.Format(env, dst, elems, i)
	if text := dst[start:]; len(text) == 0 || spellsNull(text) || bytes.ContainsAny(text, `"\{},`+blanks) {
		return quoteTail(dst, start, '\\')
	}
	return dst
}

func spellsNull(text []byte) bool { return len(text) == 4 && bytes.EqualFold(text, []byte("null")) }

func (c arrayCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	array := borrowReader(c.elem, v.Bytes(row))
	defer readerPool.Put(array)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(array.Dims)))
	hasNulls := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, 0)
	dst = binary.BigEndian.AppendUint32(dst, uint32(c.elem.OID))
	for _, dim := range array.Dims {
		dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, uint32(dim.Length)), uint32(dim.Lower))
	}
	for array.Next() {
		if array.Element.IsNull(0) {
			binary.BigEndian.PutUint32(dst[hasNulls:], 1)
		}
		dst = encodeNested(env, dst, c.elem, &array.Element, 0)
	}
	return dst
}

func int32At(data []byte, offset int) int32 { return int32(binary.BigEndian.Uint32(data[offset:])) }

func errBinaryArray(format string, args ...any) error {
	return pgerr.New(pgerr.InvalidBinaryRepresentation, format, args...)
}

func (c arrayCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	array := borrowArray(c.elem, emptyArray)
	defer arrayPool.Put(array)
	data, err := c.decodeHeader(data, array)
	if err != nil {
		return err
	}
	count, err := CheckDims(array.Dims...)
	if err != nil {
		return err
	}
	for i := range count {
		if len(data) < 4 {
			return errBinaryShort
		}
		length := int(int32At(data, 0))
		if data = data[4:]; length == -1 {
			if err := c.elem.AppendNull(env, &array.Elems); err != nil {
				return err
			}
			continue
		}
		if length < 0 || length > len(data) {
			return errBinaryArray("insufficient data left in message")
		}
		if err := c.elem.Codec.Decode(env, data[:length], mod, &array.Elems); errors.Is(err, errBinaryLong) {
			return errBinaryArray("improper binary format in array element %d", i+1)
		} else if err != nil {
			return err
		}
		data = data[length:]
	}
	if len(data) > 0 {
		return errBinaryLong
	}
	out.EndBytes(PackArray(out.BeginBytes(), &array.Elems, array.Dims...))
	return nil
}

func (c arrayCodec) decodeHeader(data []byte, array *Array) (rest []byte, err error) {
	if len(data) < 12 {
		return nil, errBinaryShort
	}
	dims, flags, oid := int(int32At(data, 0)), int32At(data, 4), OID(int32At(data, 8))
	switch {
	case dims < 0:
		return nil, errBinaryArray("invalid number of dimensions: %d", dims)
	case dims > MaxDims:
		return nil, ErrTooManyDims(dims)
	case flags != 0 && flags != 1:
		return nil, errBinaryArray("invalid array flags")
	case clashes(oid, c.elem):
		return nil, pgerr.New(pgerr.DatatypeMismatch,
			"binary data has array element type %d (%s) instead of expected %d (%s)", oid, builtinName(oid), c.elem.OID,
			c.elem)
	case len(data) < 12+8*dims:
		return nil, errBinaryShort
	}
	for data = data[12:]; dims > 0; dims, data = dims-1, data[8:] {
		array.Dims = append(array.Dims, Dim{Length: int32At(data, 0), Lower: int32At(data, 4)})
	}
	return data, nil
}

// appendKey orders arrays by their elements, with NULL last, and then by their shapes.
func (c arrayCodec) appendKey(dst, value []byte) []byte {
	array := borrowArray(c.elem, value)
	defer arrayPool.Put(array)
	elems := &array.Elems
	if c.elem.SortKey != nil {
		elems = c.elem.Comparable(elems, new(vector.Vector))
	}
	for i := range elems.Len() {
		dst = elems.AppendKey(dst, i, vector.Direction{})
	}
	dst = append(dst, 0, byte(len(array.Dims)))
	for _, dim := range array.Dims {
		dst = binary.BigEndian.AppendUint32(dst, uint32(dim.Length))
	}
	for _, dim := range array.Dims {
		dst = binary.BigEndian.AppendUint32(dst, uint32(dim.Lower)^1<<31)
	}
	return dst
}

// arrayModifier applies the modifier of the element type to each element.
type arrayModifier struct{ elem *Type }

func (m arrayModifier) Pack(args []int32) (Mod, error) { return m.elem.Modifier.Pack(args) }

func (m arrayModifier) Name(mod Mod) string { return m.elem.Modifier.Name(mod) + "[]" }

func (m arrayModifier) Apply(in *vector.Vector, mod Mod, explicit bool, out *vector.Vector) error {
	var array Array
	fitted := vector.New(m.elem.Kind)
	for row := range in.Len() {
		if in.IsNull(row) {
			out.AppendNull()
			continue
		}
		array.Unpack(m.elem, in.Bytes(row))
		fitted.Reset()
		if err := m.elem.Modifier.Apply(&array.Elems, mod, explicit, fitted); err != nil {
			return err
		}
		out.EndBytes(PackArray(out.BeginBytes(), fitted, array.Dims...))
	}
	return nil
}
