package types

import (
	"cmp"
	"encoding/binary"

	"github.com/orieldb/oriel/sql/vector"
)

// Field names and types one part of a record, or one column of a result.
type Field struct {
	Name string
	Type *Type
	// The rest is known to the planner only: a record's value does not keep it.
	Mod Mod
	// OldName is what stored SQL calls the field, if that is a column which has been renamed since.
	OldName string
}

// NameInText returns the name by which the SQL being analysed knows the field.
func (f Field) NameInText() string { return cmp.Or(f.OldName, f.Name) }

// PackField appends one field of a record. A record describes itself: it is its fields one after
// another, each a uvarint type OID, a uvarint length, that much name, and a packed value.
func PackField(dst []byte, field Field, v *vector.Vector, row int) []byte {
	dst = binary.AppendUvarint(dst, uint64(field.Type.OID))
	dst = append(binary.AppendUvarint(dst, uint64(len(field.Name))), field.Name...)
	return v.Pack(dst, row)
}

// Row is a record value, unpacked. Each of Values has one row.
type Row struct {
	Fields []Field
	Values []vector.Vector
}

// Unpack resets r to the packed record in data, reusing its memory.
func (r *Row) Unpack(data []byte) {
	fields, values := r.Fields[:cap(r.Fields)], r.Values[:cap(r.Values)]
	count := 0
	for ; len(data) > 0; count++ {
		if count == len(fields) {
			fields = append(fields, Field{})
		}
		if count == len(values) {
			values = append(values, vector.Vector{})
		}
		oid, n := binary.Uvarint(data)
		length, m := binary.Uvarint(data[n:])
		name, rest := data[n+m:][:length], data[n+m+int(length):]
		field, value := &fields[count], &values[count]
		if field.Name != string(name) {
			field.Name = string(name)
		}
		field.Type = ByOID(OID(oid))
		value.Kind = field.Type.Kind
		value.Reset()
		data = value.Unpack(rest)
	}
	r.Fields, r.Values = fields[:count], values[:count]
}
