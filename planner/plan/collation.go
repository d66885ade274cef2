package plan

import (
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/types"
)

// Strength says how firmly an expression has its collation.
type Strength uint8

// The strengths, of which the higher wins where expressions meet.
const (
	// ByDefault is that of a literal, and of all else that has the database's collation.
	ByDefault Strength = iota
	// Implicit comes from a column or a type.
	Implicit
	// Conflicting is the result of two implicit collations. It is an error only where a collation is needed.
	Conflicting
	// Explicit comes from COLLATE.
	Explicit
	// Mismatched is the result of two explicit collations, and always an error.
	Mismatched
)

// Derivation is the collation of an expression, as the SQL standard derives it.
type Derivation struct {
	// Collation is nil for the database's default.
	Collation *collation.Collation
	Strength  Strength
	// Rival is the second collation of a conflict or a mismatch.
	Rival *collation.Collation
}

// Meet returns the collation of an operation on two values.
func (d Derivation) Meet(other Derivation) Derivation {
	switch {
	case other.Strength > d.Strength:
		return other
	case other.Strength == d.Strength && d.Rival == nil && other.Collation != d.Collation:
		return Derivation{d.Collation, d.Strength + 1, other.Collation}
	}
	return d
}

// AsColumn returns the collation that a value has once it is a column of a subquery.
func (d Derivation) AsColumn() Derivation {
	if d.Strength != Explicit {
		return d
	}
	return implicit(d.Collation)
}

func implicit(c *collation.Collation) Derivation {
	if c.IsDefault() {
		return Derivation{}
	}
	return Derivation{Collation: c, Strength: Implicit}
}

// CollationOf returns the collation of e, which is the default if its type has none.
func CollationOf(e Expr) Derivation {
	if !e.Type().Collatable() && e.Type() != types.Unknown {
		return Derivation{}
	}
	var derived Derivation
	switch e := e.(type) {
	case *Column:
		derived = e.Collation
	case *Field:
		if fields := FieldsOf(e.Args[0]); e.Index < len(fields) {
			derived = implicit(fields[e.Index].Collation)
		}
	case *Case:
		derived = CommonCollation(e.Results())
	case *Subquery:
		if e.Query != nil {
			derived = e.Query.Output()[0].Collation.AsColumn()
		}
	case *Cast:
		if e.Collate {
			return Derivation{Collation: e.Collation, Strength: Explicit}
		}
		if e.Result.Base == nil || e.Result.Collation == nil {
			derived = CollationOf(e.Args[0])
		}
	default:
		derived = CommonCollation(e.Operands())
	}
	if derived.Strength == ByDefault {
		return implicit(e.Type().Collation)
	}
	return derived
}

// CommonCollation returns the collation of an operation on all of list.
func CommonCollation(list []Expr) (common Derivation) {
	for _, e := range list {
		common = common.Meet(CollationOf(e))
	}
	return common
}
