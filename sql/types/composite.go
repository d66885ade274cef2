package types

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/orieldb/oriel/sql/vector"
)

// A composite value is stored, so its form is fixed. It is its fields that are not NULL, in order:
//
//	uvarint  the field's ID
//	uvarint  the OID of the Storage of the field's type
//	packed   the value
//
// So the form holds no name, a field that was added later reads as NULL, and one that was dropped
// can be skipped.

// storedComposite is the Storage of all composite types.
var storedComposite = defineUnlisted(&Type{
	OID: 16376, Name: "stored composite", Category: CategoryInternal, Size: -1, Kind: vector.Bytes,
	Codec: valuelessCodec{name: "record"}, SortKey: appendStoredCompositeKey,
}, 16377)

// NewComposite returns a type whose values have these fields, whose IDs ascend.
func NewComposite(id Identity, relation OID, fields []Field) *Type {
	t := &Type{Category: CategoryComposite, Size: -1, Kind: vector.Bytes, Fields: fields, Relation: relation}
	t.Unordered = slices.ContainsFunc(fields, func(field Field) bool { return field.Type.Unordered })
	t.Codec = rowCodec{t}
	t.SortKey = rowCodec{t}.appendKey
	return id.named(t)
}

// PackField appends one field of a value of t, which is record or a composite type.
func (t *Type) PackField(dst []byte, field Field, v *vector.Vector, row int) []byte {
	switch {
	case t == Record:
		return PackField(dst, field, v, row)
	case v.IsNull(row):
		return dst
	}
	dst = binary.AppendUvarint(dst, uint64(field.ID))
	dst = binary.AppendUvarint(dst, uint64(field.Type.Storage().OID))
	return v.Pack(dst, row)
}

// cutField reads the head of the first field of a composite value, and returns its packed value and all after it.
func cutField(data []byte) (id int, storage *Type, rest []byte) {
	number, n := binary.Uvarint(data)
	oid, m := binary.Uvarint(data[n:])
	return int(number), ByOID(OID(oid)), data[n+m:]
}

func (r *Row) unpackComposite(t *Type, data []byte) {
	for _, wanted := range t.Fields {
		field, value := r.add(wanted.Type.Kind)
		*field = wanted
		for len(data) > 0 && value.Len() == 0 {
			id, storage, rest := cutField(data)
			if id > wanted.ID {
				break
			}
			if id == wanted.ID {
				data = value.Unpack(rest)
			} else {
				data = vector.New(storage.Kind).Unpack(rest)
			}
		}
		if value.Len() == 0 {
			value.AppendNull()
		}
	}
}

// appendStoredCompositeKey orders as the composite type itself does, and gives the same key after the
// type has gained a field. Where a field is NULL a higher ID comes next, so NULL sorts last.
func appendStoredCompositeKey(dst, data []byte) []byte {
	var value, scratch vector.Vector
	for len(data) > 0 {
		id, storage, rest := cutField(data)
		value.Kind = storage.Kind
		value.Reset()
		data = value.Unpack(rest)
		dst = binary.BigEndian.AppendUint16(dst, uint16(id))
		dst = storage.Comparable(&value, &scratch).AppendKey(dst, 0, vector.Direction{})
	}
	return binary.BigEndian.AppendUint16(dst, math.MaxUint16)
}
