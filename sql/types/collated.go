package types

import (
	"cmp"

	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/vector"
)

// Collatable reports whether the order of t's values depends on a collation.
func (t *Type) Collatable() bool {
	t = t.Underlying()
	if t.Elem != nil {
		return t.Elem.Collatable()
	}
	return t.Category == CategoryString
}

// Collated returns a type with the values of t, without any domain, that orders them by a collation.
// It returns t if that changes nothing. No column has such a type: the planner relabels a value with
// it just where a collation matters, and so operators that sort or compare need to know of no collation.
func (t *Type) Collated(c *collation.Collation) *Type {
	if c.ActsAsC() || !t.Collatable() {
		return t
	}
	t = t.Underlying().Uncollated()
	known, ok := t.variants.Load(c)
	if !ok {
		known, _ = t.variants.LoadOrStore(c, t.newVariant(c))
	}
	return known.(*Type)
}

func (t *Type) newVariant(c *collation.Collation) *Type {
	v := &Type{
		OID: t.OID, Schema: t.Schema, Name: t.Name, SQLName: t.SQLName, Category: t.Category, Size: t.Size,
		Kind: t.Kind, Codec: t.Codec, Modifier: t.Modifier, SortKey: t.SortKey, Collation: c, uncollated: t,
	}
	switch {
	case t.Elem != nil:
		v.Elem = t.Elem.Collated(c)
		v.SortKey = arrayCodec{v.Elem}.appendKey
	case c.OrdersByBytes():
	case t.SortKey != nil: // It leaves out the padding of character(n), or the case of citext.
		v.SortKey = func(dst, value []byte) []byte { return c.AppendKey(dst, t.SortKey(nil, value)) }
	default:
		v.SortKey = c.AppendKey
	}
	return v
}

// Uncollated undoes Collated.
func (t *Type) Uncollated() *Type { return cmp.Or(t.uncollated, t) }

// Citext is text that compares without regard to the case of ASCII letters, and UnicodeCitext to that
// of any. The extension citext gives a database the one that fits its locale, under that name.
var (
	Citext        = defineCitext(16380, collation.C)
	UnicodeCitext = defineCitext(16382, collation.Named("pg_c_utf8"))
)

func defineCitext(oid OID, letters *collation.Collation) *Type {
	return defineUnlisted(&Type{
		OID: oid, Name: "citext", Category: CategoryString, Size: -1, Kind: vector.Bytes,
		Codec: textCodec{}, SortKey: letters.AppendLower,
	}, oid+1)
}

// IsCitext reports whether t is one of the two forms of citext.
func (t *Type) IsCitext() bool { return t.OID == Citext.OID || t.OID == UnicodeCitext.OID }
