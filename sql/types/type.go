// Package types describes each SQL type in one place: its identity, its text and binary forms,
// its modifier and its order.
package types

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/vector"
)

// OID identifies a type or another catalog object. Built-in types keep PostgreSQL's numbers.
type OID uint32

// Category is pg_type.typcategory, which steers the resolution of overloads and common types.
type Category byte

// The categories.
const (
	CategoryArray     Category = 'A'
	CategoryBoolean   Category = 'B'
	CategoryComposite Category = 'C'
	CategoryDateTime  Category = 'D'
	CategoryEnum      Category = 'E'
	CategoryNetwork   Category = 'I'
	CategoryNumeric   Category = 'N'
	CategoryPseudo    Category = 'P'
	CategoryRange     Category = 'R'
	CategoryString    Category = 'S'
	CategoryTimespan  Category = 'T'
	CategoryUser      Category = 'U'
	CategoryBitString Category = 'V'
	CategoryUnknown   Category = 'X'
	CategoryInternal  Category = 'Z'
)

// Mod is a type modifier, such as the (12,2) of a numeric, packed as PostgreSQL packs it.
type Mod int32

// NoMod is the absence of a modifier.
const NoMod Mod = -1

// Type is a SQL type. Types compare by pointer: there is one instance of each built-in type, and the
// catalog keeps one for each version of a user's.
type Type struct {
	OID OID
	// Schema is empty for a type of pg_catalog.
	Schema string
	// Name is the name in the catalog (int4), and SQLName the one in messages (integer).
	Name, SQLName string
	Category      Category
	Preferred     bool
	// Size is pg_type.typlen: -1 if it varies.
	Size int16
	Kind vector.Kind

	// Elem is set for an array type, and Array for a type that has one.
	Elem, Array *Type

	Codec Codec
	// Modifier is nil for a type that takes none.
	Modifier Modifier

	// Unordered types, such as json, have neither order nor equality.
	Unordered bool
	// OnlyEquality is set for a type, such as xid, that can be grouped but not sorted.
	OnlyEquality bool
	// SortKey is set for a type of kind Bytes that does not order by its bytes.
	// It appends bytes that order, and are equal, as the values are.
	SortKey func(dst, value []byte) []byte
	// Collation is set where the type itself has one: for name, a domain, or the result of Collated.
	Collation *collation.Collation

	// Base is set for a domain, with the modifier that its values have.
	Base    *Type
	BaseMod Mod
	// Labels are the values of an enum, in order.
	Labels []Label
	// Fields are those of a composite type, and Relation is what it is the row type of.
	Fields   []Field
	Relation OID
	// Ranges is set for a range type and for its multirange type.
	Ranges *RangeFamily

	// uncollated is set for the result of Collated, and variants holds those results by collation.
	uncollated *Type
	variants   sync.Map
	// handle stands for the type inside a record, unless the OID does.
	handle atomic.Uint64
}

// Codec converts between a type's values and their forms on the wire. It never sees a NULL.
type Codec interface {
	// Parse appends the value that text spells to out, fitted to mod as an assignment would.
	Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error
	// Format appends the text form of a row to dst.
	Format(env *Env, dst []byte, v *vector.Vector, row int) []byte
	// Decode is Parse for the binary form.
	Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error
	// Encode is Format for the binary form.
	Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte
}

// Modifier gives meaning to a type's Mod.
type Modifier interface {
	// Pack checks the arguments that the grammar found after the type's name.
	Pack(args []int32) (Mod, error)
	// Name returns the type's SQL name with the modifier, as format_type prints it.
	Name(mod Mod) string
	// Apply fills the empty vector out with the rows of in, fitted to mod.
	// An explicit cast may truncate where an assignment fails.
	Apply(in *vector.Vector, mod Mod, explicit bool, out *vector.Vector) error
}

// Env holds the session's settings that values depend on. It is read-only while a statement runs.
type Env struct {
	Time             datetime.Settings
	ExtraFloatDigits int
	// ByteaEscape selects the escape format for bytea output, in place of hex.
	ByteaEscape bool
	// Objects serves regclass and its relatives.
	Objects ObjectNames
	// Domains knows the constraints of domains.
	Domains DomainChecker
}

// ObjectNames translates between the OIDs and names of catalog objects.
// class is one of the reg types. Workers call it concurrently.
type ObjectNames interface {
	ObjectOID(class *Type, name string) (OID, error)
	ObjectName(class *Type, oid OID) (name string, found bool)
}

var (
	byOID  = map[OID]*Type{}
	byName = map[string]*Type{}
)

// define registers a type and, unless arrayOID is 0, its array type.
func define(t *Type, arrayOID OID) *Type {
	t.SQLName = cmp.Or(t.SQLName, t.Name)
	byOID[t.OID], byName[t.Name] = t, t
	if arrayOID != 0 {
		t.Array = arrayOf(t, arrayOID)
		byOID[arrayOID], byName[t.Array.Name] = t.Array, t.Array
	}
	return t
}

// defineUnlisted is define for a type that has no name in pg_catalog.
func defineUnlisted(t *Type, arrayOID OID) *Type {
	define(t, arrayOID)
	delete(byName, t.Name)
	delete(byName, t.Array.Name)
	return t
}

// ByOID returns the built-in type with this OID, or nil. The catalog knows the others too.
func ByOID(oid OID) *Type { return byOID[oid] }

// ByName returns the built-in type with this catalog name, or nil.
func ByName(name string) *Type { return byName[name] }

// All returns every type of pg_catalog, in order of OID.
func All() []*Type {
	return slices.SortedFunc(maps.Values(byName), func(a, b *Type) int { return cmp.Compare(a.OID, b.OID) })
}

func (t *Type) String() string { return t.SQLName }

// NameWith returns the SQL name of t with a modifier.
func (t *Type) NameWith(mod Mod) string {
	if mod == NoMod || t.Modifier == nil {
		return t.SQLName
	}
	return t.Modifier.Name(mod)
}

// Comparable returns a vector whose natural order and equality (vector.Compare, AppendKey) are
// those of t: v itself, or its sort keys, built in scratch.
func (t *Type) Comparable(v, scratch *vector.Vector) *vector.Vector {
	if t.SortKey == nil {
		return v
	}
	scratch.Kind = vector.Bytes
	scratch.Reset()
	if len(v.Codes) > 2*len(v.Offsets) {
		return t.dictionaryKeys(v, scratch)
	}
	for row := range v.Len() {
		if v.IsNull(row) {
			scratch.AppendNull()
		} else {
			scratch.EndBytes(t.SortKey(scratch.BeginBytes(), v.Bytes(row)))
		}
	}
	return scratch
}

// dictionaryKeys makes the key of each entry in use only once.
func (t *Type) dictionaryKeys(v, keys *vector.Vector) *vector.Vector {
	made := make([][]byte, len(v.Offsets))
	for row, code := range v.Codes {
		if v.IsNull(row) {
			keys.AppendNull()
			continue
		}
		if made[code] == nil {
			made[code] = t.SortKey([]byte{}, v.Entry(int(code)))
		}
		keys.AppendBytes(made[code])
	}
	return keys
}

// Kinds returns the kind of each type.
func Kinds(list []*Type) []vector.Kind {
	kinds := make([]vector.Kind, len(list))
	for i, t := range list {
		kinds[i] = t.Kind
	}
	return kinds
}
