package catalog

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// TypeKind is pg_type.typtype.
type TypeKind string

// The kinds. A composite type is a Relation, as it has columns.
const (
	Enum   TypeKind = "e"
	Domain TypeKind = "d"
	Range  TypeKind = "r"
	// Installed gives a name to a built-in type of an extension, and has that type's OID.
	Installed TypeKind = "b"
)

// Type is a user's type. Its array type, and the multirange type of a range, are parts of it.
type Type struct {
	OID     types.OID `json:"oid"`
	Schema  types.OID `json:"schema"`
	Name    string    `json:"name"`
	Kind    TypeKind  `json:"kind"`
	Comment string    `json:"comment,omitempty"`

	// Labels are those of an enum, in order.
	Labels []Label `json:"labels,omitempty"`

	// Base is the type below a domain, or the subtype of a range.
	Base        types.OID       `json:"base,omitempty"`
	Mod         types.Mod       `json:"mod,omitempty"`
	Collation   string          `json:"collation,omitempty"`
	Default     *plan.StoredSQL `json:"default,omitempty"`
	Constraints []Constraint    `json:"constraints,omitempty"`

	MultirangeSchema types.OID `json:"multirangeSchema,omitempty"`
	MultirangeName   string    `json:"multirangeName,omitempty"`
	// SubtypeDiff names a built-in function. It is only remembered, as it serves indexes that Oriel does not build.
	SubtypeDiff string `json:"subtypeDiff,omitempty"`
}

// Label is a value of an enum.
type Label struct {
	OID  types.OID `json:"oid"`
	Name string    `json:"name"`
	// Code is what rows hold: see types.Label. Position is pg_enum.enumsortorder.
	Code     int64   `json:"code"`
	Position float32 `json:"position"`
}

// ID implements Object.
func (t *Type) ID() types.OID { return t.OID }

// Names implements Object.
func (t *Type) Names() []Name {
	names := []Name{{TypeNames, t.Schema, t.Name}}
	if t.Kind == Range {
		names = append(names, Name{TypeNames, t.MultirangeSchema, t.MultirangeName})
	}
	return names
}

// Uses implements Object.
func (t *Type) Uses() []types.OID {
	used := AppendUses([]types.OID{t.Schema, t.MultirangeSchema, t.Base}, t.Default)
	for _, constraint := range t.Constraints {
		used = AppendUses(used, constraint.Condition)
	}
	return used
}

// Parts returns the OIDs of the types that come with t.
func (t *Type) Parts() []types.OID {
	switch t.Kind {
	case Installed:
		return []types.OID{types.ByOID(t.OID).Array.OID}
	case Range:
		return append(companions(t.OID), t.OID|plan.ArrayBit)
	}
	return []types.OID{t.OID | plan.ArrayBit}
}

// companions returns the OIDs of an object's companion type, and of the array type of that.
func companions(oid types.OID) []types.OID {
	return []types.OID{oid | plan.CompanionBit, oid | plan.CompanionBit | plan.ArrayBit}
}

// OwnerOfType returns the OID of the object that a type comes with: its own, if it is that object.
func OwnerOfType(oid types.OID) types.OID { return oid &^ (plan.CompanionBit | plan.ArrayBit) }

// Describe implements Standalone.
func (t *Type) Describe(c *Catalog) string {
	return "type " + plan.TypeName(c, c.TypeByOID(t.OID), types.NoMod)
}

func (t *Type) storeIn(r *record) { r.Type = t }

// Clone returns a copy that can be changed, and then put.
func (t *Type) Clone() *Type {
	clone := *t
	clone.Labels, clone.Constraints = slices.Clone(t.Labels), slices.Clone(t.Constraints)
	return &clone
}

// ConstraintNamed returns a domain's constraint with a name, or nil.
func (t *Type) ConstraintNamed(name string) *Constraint {
	return find(t.Constraints, func(c *Constraint) bool { return c.Name == name })
}

// NotNull returns a domain's own NOT NULL constraint, or nil.
func (t *Type) NotNull() *Constraint {
	return find(t.Constraints, func(c *Constraint) bool { return c.Kind == NotNull })
}

// HasRowType reports whether the relation's name is also that of a composite type.
func (r *Relation) HasRowType() bool { return r.Kind != plan.Sequence }

// SetType gives a column a type.
func (c *Column) SetType(t *types.Type) { c.TypeOID, c.StoredAs = t.OID, storedAs(t) }

// SetType gives a key a type.
func (k *IndexKey) SetType(t *types.Type) { k.TypeOID, k.StoredAs = t.OID, storedAs(t) }

func storedAs(t *types.Type) types.OID {
	if t.IsBuiltin() {
		return 0
	}
	return t.Storage().OID
}

// SubtypeDiffs are the functions that a range type may name as its SubtypeDiff.
var SubtypeDiffs = []string{
	"float8mi", "float4mi", "int4range_subdiff", "int8range_subdiff", "numrange_subdiff", "daterange_subdiff",
	"tsrange_subdiff", "tstzrange_subdiff",
}

// What PostgreSQL says of the extension citext.
const (
	CitextVersion = "1.8"
	CitextComment = "data type for case-insensitive character strings"
)

// StandardDomains are those of information_schema, which every database has.
var StandardDomains = []*Type{
	standardDomain(13342, "cardinal_number", "VALUE >= 0", types.Int4, types.NoMod),
	standardDomain(13345, "character_data", "", types.Varchar, types.NoMod),
	standardDomain(13347, "sql_identifier", "", types.Name, types.NoMod),
	standardDomain(13353, "time_stamp", "", types.TimestampTZ, 2),
	standardDomain(13355, "yes_or_no", "VALUE IN ('YES', 'NO')", types.Varchar, 3+4),
}

func standardDomain(oid types.OID, name, check string, base *types.Type, mod types.Mod) *Type {
	t := &Type{OID: oid, Schema: InformationSchema, Name: name, Kind: Domain, Base: base.OID, Mod: mod}
	if base.Collatable() {
		t.Collation = "C"
	}
	if check != "" {
		condition := &plan.StoredSQL{Text: check, Own: []plan.BoundColumn{{ID: 1, Name: "value", Used: true}}}
		suffix := map[string]string{"cardinal_number": "_domain"}[name] + "_check"
		t.Constraints = []Constraint{{OID: oid + 1, Name: name + suffix, Kind: Check, Condition: condition}}
	}
	return t
}
