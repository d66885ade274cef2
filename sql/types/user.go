package types

import (
	"cmp"
	"slices"
)

// Identity is how the catalog knows a user's type.
type Identity struct {
	OID, ArrayOID OID
	Schema, Name  string
	// SQLName is the name in messages.
	SQLName string
}

// named completes a user's type with its identity and its array type.
func (id Identity) named(t *Type) *Type {
	t.OID = id.OID
	t.Schema, t.Name = id.Schema, id.Name
	t.SQLName = id.SQLName
	t.Array = arrayOf(t, id.ArrayOID)
	return t
}

// IsArray reports whether t is the array type of its elements. int2vector, which has elements too, is not.
func (t *Type) IsArray() bool { return t.Elem != nil && t.Elem.Array == t }

// IsBuiltin reports whether t is the same in every database, so that ByOID finds it.
func (t *Type) IsBuiltin() bool { return byOID[t.OID] == t }

// Storage returns the built-in type under which the store keeps values of t, as it has no catalog.
// That type has the same kind and, if CanIndex, the same equality and order.
func (t *Type) Storage() *Type {
	switch {
	case t.IsBuiltin():
		return t
	case t.Base != nil:
		return t.Base.Storage()
	case t.Elem != nil:
		return cmp.Or(t.Elem.Storage().Array, Bytea)
	case t.Category == CategoryEnum:
		return Int8
	case t.Category == CategoryComposite:
		return storedComposite
	case t.Ranges != nil:
		return storedRange
	}
	return t.Uncollated()
}

// CanIndex reports whether the store can tell equal values of t, as it must for the key of an index.
// It cannot for an array of a domain over an array.
func (t *Type) CanIndex() bool {
	return !t.Contains(func(part *Type) bool { return part.Elem != nil && part.Storage() == Bytea })
}

// Parts returns the types whose values stand directly inside a value of t.
func (t *Type) Parts() (parts []*Type) {
	switch {
	case t.Base != nil:
		return []*Type{t.Base}
	case t.Elem != nil:
		return []*Type{t.Elem}
	case t.IsRange():
		return []*Type{t.Ranges.Subtype}
	case t.IsMultirange():
		return []*Type{t.Ranges.Range}
	}
	for _, field := range t.Fields {
		parts = append(parts, field.Type)
	}
	return parts
}

// Contains reports whether match holds for t, or for a type at any depth inside it.
func (t *Type) Contains(match func(*Type) bool) bool {
	return match(t) || slices.ContainsFunc(t.Parts(), func(part *Type) bool { return part.Contains(match) })
}
