package types

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Codecs are shared by all workers, so they borrow their scratch space.
var rowPool = sync.Pool{New: func() any { return new(Row) }}

func borrowRow(data []byte) *Row {
	row := rowPool.Get().(*Row)
	row.Unpack(data)
	return row
}

type recordCodec struct{}

func (recordCodec) Parse(*Env, []byte, Mod, *vector.Vector) error {
	return pgerr.New(pgerr.FeatureNotSupported, "input of anonymous composite types is not implemented")
}

func (c recordCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return c.Parse(env, data, mod, out)
}

func (recordCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	record := borrowRow(v.Bytes(row))
	defer rowPool.Put(record)
	dst = append(dst, '(')
	for i, field := range record.Fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		if value := &record.Values[i]; !value.IsNull(0) {
			start := len(dst)
			dst = field.Type.Codec.Format(env, dst, value, 0)
			if len(dst) == start || bytes.ContainsAny(dst[start:], `"\(),`+blanks) {
				dst = quoteTail(dst, start, '"')
			}
		}
	}
	return append(dst, ')')
}

func (recordCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	record := borrowRow(v.Bytes(row))
	defer rowPool.Put(record)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(record.Fields)))
	for i, field := range record.Fields {
		dst = binary.BigEndian.AppendUint32(dst, uint32(field.Type.OID))
		dst = encodeNested(env, dst, field.Type, &record.Values[i], 0)
	}
	return dst
}

// appendRecordKey orders records field by field, with NULL last.
func appendRecordKey(dst, value []byte) []byte {
	record := borrowRow(value)
	defer rowPool.Put(record)
	var scratch vector.Vector
	for i, field := range record.Fields {
		dst = field.Type.Comparable(&record.Values[i], &scratch).AppendKey(dst, 0, vector.Direction{})
	}
	return dst
}

// quoteTail puts dst[start:] in double quotes. Inside, a backslash is doubled,
// and a double quote gets quoteEscape before it.
func quoteTail(dst []byte, start int, quoteEscape byte) []byte {
	end := len(dst)
	if end-start > MaxValueBytes/2 { // Each level of nesting doubles the quotes, and Format cannot return an error.
		panic(pgerr.New(pgerr.ProgramLimitExceeded, "the text of a nested value is too long"))
	}
	dst = append(dst, '"')
	for _, c := range dst[start:end] {
		switch c {
		case '"':
			dst = append(dst, quoteEscape)
		case '\\':
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(append(dst[:start], dst[end:]...), '"')
}

// encodeNested appends the binary form of a field or an element after its length, -1 for NULL.
func encodeNested(env *Env, dst []byte, t *Type, v *vector.Vector, row int) []byte {
	dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF)
	if start := len(dst); !v.IsNull(row) {
		dst = t.Codec.Encode(env, dst, v, row)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}
