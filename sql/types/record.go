package types

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Field names and types one part of a record or a composite value, or one column of a result.
type Field struct {
	Name string
	Type *Type
	// Collation orders the field, if it is text.
	Collation *collation.Collation
	// The rest is known to the planner only: a record's value does not keep it.
	Mod Mod
	// ID is the attnum of a composite type's field.
	ID int
	// OldName is what stored SQL calls the field, if that is a column which has been renamed since.
	OldName string
}

// NameInText returns the name by which the SQL being analysed knows the field.
func (f Field) NameInText() string { return cmp.Or(f.OldName, f.Name) }

// Ordered returns the type by which the field's values are compared.
func (f Field) Ordered() *Type { return f.Type.Collated(f.Collation) }

// IsRow reports whether the values of t have fields: whether it is record or a composite type.
func (t *Type) IsRow() bool { return t == Record || t.Category == CategoryComposite && t.Base == nil }

// PackField appends one field of a record. A record describes itself: it is its fields one after
// another, each a uvarint handle of its type, a uvarint length, that much name, and a packed value.
// Records are never stored beyond the life of the process.
func PackField(dst []byte, field Field, v *vector.Vector, row int) []byte {
	dst = binary.AppendUvarint(dst, handleOf(field.Ordered()))
	dst = append(binary.AppendUvarint(dst, uint64(len(field.Name))), field.Name...)
	return v.Pack(dst, row)
}

// handles numbers the types, other than built-in ones, that have been fields of records. It lets a
// record be read with no catalog at hand, as it is when it is sorted.
var handles struct {
	last  atomic.Uint64
	types sync.Map
}

// firstHandle lies above all OIDs, which are the handles of built-in types.
const firstHandle = 1 << 32

func handleOf(t *Type) uint64 {
	if handle := t.handle.Load(); handle != 0 {
		return handle
	}
	handle := uint64(t.OID)
	if !t.IsBuiltin() {
		handle = firstHandle + handles.last.Add(1)
		handles.types.Store(handle, t)
	}
	t.handle.CompareAndSwap(0, handle)
	return t.handle.Load()
}

func typeOfHandle(handle uint64) *Type {
	if handle < firstHandle {
		return ByOID(OID(handle))
	}
	t, _ := handles.types.Load(handle)
	return t.(*Type)
}

// Row is a record or a composite value, unpacked. Each of Values has one row.
type Row struct {
	Fields []Field
	Values []vector.Vector
}

// add makes room for one more field, whose value is empty. The caller sets the field.
func (r *Row) add(kind vector.Kind) (*Field, *vector.Vector) {
	last := len(r.Fields)
	r.Fields = slices.Grow(r.Fields, 1)[:last+1]
	r.Values = slices.Grow(r.Values, 1)[:last+1]
	value := &r.Values[last]
	value.Kind = kind
	value.Reset()
	return &r.Fields[last], value
}

// Unpack resets r to a value of t, which is record or a composite type, reusing its memory.
func (r *Row) Unpack(t *Type, data []byte) {
	pgerr.Check(overflow.AffordCopyOf(data))
	r.Fields, r.Values = r.Fields[:0], r.Values[:0]
	if t != Record {
		r.unpackComposite(t, data)
		return
	}
	for len(data) > 0 {
		handle, n := binary.Uvarint(data)
		length, m := binary.Uvarint(data[n:])
		name, rest := data[n+m:][:length], data[n+m+int(length):]
		ordered := typeOfHandle(handle)
		field, value := r.add(ordered.Kind)
		if field.Name != string(name) {
			field.Name = string(name)
		}
		field.Type, field.Collation = ordered.Uncollated(), nil
		if ordered.uncollated != nil {
			field.Collation = ordered.Collation
		}
		data = value.Unpack(rest)
	}
}
