package ddl

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// Dependencies are not stored: they are read from the descriptions, and so cannot go out of date.

type objectKind uint8

// From the smallest: parts of a relation are dropped before the columns that they name.
const (
	defaultKind objectKind = iota
	constraintKind
	indexKind
	columnKind
	relationKind
	schemaKind
)

// object is something that can be dropped: a schema, a relation, or a part of one, which is given
// by its OID or, for a column or its default, by the column's ID.
type object struct {
	kind objectKind
	oid  types.OID
	part int
}

func relationObject(oid types.OID) object { return object{kind: relationKind, oid: oid} }

// dependent is an object that cannot stay without another. One that is automatic goes with it unasked.
type dependent struct {
	object
	automatic bool
}

// describe names an object as messages do.
func (s *Statement) describe(o object) string {
	if o.kind == schemaKind {
		return "schema " + s.Catalog.Schema(o.oid).Name
	}
	r := s.Catalog.ByOID(o.oid)
	relation := catalog.KindName(r.Kind) + " " + s.qualified(r, r.Name)
	switch o.kind {
	case indexKind:
		return "index " + s.qualified(r, r.Index(types.OID(o.part)).Name)
	case constraintKind:
		at := slices.IndexFunc(r.Constraints, func(c catalog.Constraint) bool { return int(c.OID) == o.part })
		return "constraint " + r.Constraints[at].Name + " on " + relation
	case columnKind:
		return "column " + r.Column(o.part).Name + " of " + relation
	case defaultKind:
		return "default value for column " + r.Column(o.part).Name + " of " + relation
	default:
		return relation
	}
}

// mentions reports whether some SQL, which may be nil, needs a relation, an index or a column.
func mentions(sql *plan.StoredSQL, o object) bool {
	return sql != nil && slices.ContainsFunc(sql.Relations, func(bound plan.BoundRelation) bool {
		switch o.kind {
		case relationKind:
			return bound.OID == o.oid
		case indexKind:
			return int(bound.OID) == o.part
		case columnKind:
			return bound.OID == o.oid && slices.ContainsFunc(bound.Columns, func(c plan.BoundColumn) bool { return c.ID == o.part && c.Used })
		default:
			return false
		}
	})
}

// groupsByKey reports whether a query, which may be nil, selects ungrouped columns on the strength of a constraint.
func (s *Statement) groupsByKey(query *plan.StoredSQL, o object) bool {
	if query == nil || o.kind != constraintKind {
		return false
	}
	key := s.Catalog.ByOID(o.oid).PrimaryKey()
	return key != nil && int(key.OID) == o.part &&
		slices.ContainsFunc(query.Relations, func(bound plan.BoundRelation) bool { return bound.OID == o.oid && bound.ByKey })
}

func refersTo(c *catalog.Constraint, o object) bool {
	to := c.References
	return to != nil && to.Table == o.oid && (o.kind == relationKind ||
		o.kind == columnKind && slices.Contains(to.Columns, o.part) || o.kind == indexKind && int(c.Index) == o.part)
}

func indexUses(index *catalog.Index, column int) bool {
	return slices.Contains(index.Include, column) || slices.Contains(ownColumns(index.Predicate), column) ||
		slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return key.Column == column || slices.Contains(ownColumns(key.Expr), column)
		})
}

// relationsAround returns the relations in which a dependent of o can be, in order of OID.
func (s *Statement) relationsAround(o object) []*catalog.Relation {
	around := catalog.Dependents[*catalog.Relation](s.Catalog, o.oid)
	if o.kind == indexKind {
		around = append(around, catalog.Dependents[*catalog.Relation](s.Catalog, types.OID(o.part))...)
	}
	own := s.Catalog.ByOID(o.oid)
	if own != nil {
		around = append(around, own)
	}
	slices.SortFunc(around, func(a, b *catalog.Relation) int { return cmp.Compare(a.OID, b.OID) })
	return slices.Compact(around)
}

func (s *Statement) dependentsOf(o object) (list []dependent) {
	for _, r := range s.relationsAround(o) {
		if o.kind == schemaKind {
			if r.Schema == o.oid {
				list = append(list, dependent{relationObject(r.OID), false})
			}
			continue
		}
		if r.OID == o.oid {
			list = append(list, partsNeeding(r, o)...)
		}
		if q := r.Sequence; q != nil && q.OwnerTable == o.oid && (o.kind == relationKind || o.kind == columnKind && q.OwnerColumn == o.part) {
			list = append(list, dependent{relationObject(r.OID), true})
		}
		if mentions(r.Definition, o) || s.groupsByKey(r.Definition, o) {
			list = append(list, dependent{relationObject(r.OID), false})
		}
		for _, column := range r.Columns {
			if mentions(column.Default, o) {
				list = append(list, dependent{object{defaultKind, r.OID, column.ID}, false})
			} else if mentions(column.Generated, o) {
				list = append(list, dependent{object{columnKind, r.OID, column.ID}, false})
			}
		}
		for i := range r.Constraints {
			if c := &r.Constraints[i]; mentions(c.Condition, o) || refersTo(c, o) {
				list = append(list, dependent{object{constraintKind, r.OID, int(c.OID)}, false})
			}
		}
	}
	slices.SortStableFunc(list, func(a, b dependent) int { return s.age(a.object) - s.age(b.object) })
	return list
}

// age orders objects as they were created, which is how messages list them.
func (s *Statement) age(o object) int {
	switch r := s.Catalog.ByOID(o.oid); {
	case o.kind == constraintKind || o.kind == indexKind:
		return o.part
	case o.kind == defaultKind:
		return int(r.Column(o.part).DefaultOID)
	case o.kind == relationKind && r.Sequence != nil && r.Sequence.OwnerTable != 0:
		return int(r.Sequence.OwnerTable) - 1
	default:
		return int(o.oid)
	}
}

// partsNeeding returns the parts of a relation that depend on another of its parts.
func partsNeeding(r *catalog.Relation, o object) (list []dependent) {
	for _, c := range r.Constraints {
		if o.kind == constraintKind && int(c.OID) == o.part && c.Kind != catalog.ForeignKey && c.Index != 0 {
			list = append(list, dependent{object{indexKind, r.OID, int(c.Index)}, true})
		}
		if o.kind == columnKind && slices.Contains(c.Columns, o.part) {
			list = append(list, dependent{object{constraintKind, r.OID, int(c.OID)}, true})
		}
	}
	if o.kind != columnKind {
		return list
	}
	for i := range r.Indexes {
		if index := &r.Indexes[i]; !indexUses(index, o.part) {
			continue
		} else if c := r.ConstraintOf(index.OID); c != nil {
			list = append(list, dependent{object{constraintKind, r.OID, int(c.OID)}, true})
		} else {
			list = append(list, dependent{object{indexKind, r.OID, int(index.OID)}, true})
		}
	}
	for _, column := range r.Columns {
		if slices.Contains(ownColumns(column.Generated), o.part) {
			list = append(list, dependent{object{columnKind, r.OID, column.ID}, false})
		}
	}
	return append(list, dependent{object{defaultKind, r.OID, o.part}, true})
}
