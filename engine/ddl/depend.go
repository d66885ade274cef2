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
	// domainCheckKind is a constraint of a domain.
	domainCheckKind
	constraintKind
	indexKind
	columnKind
	relationKind
	// standaloneKind is any catalog.Standalone.
	standaloneKind
	schemaKind
)

// object is something that can be dropped: a whole object, or a part of a relation, which is given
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
func describe(s *Command, o object) string {
	if o.kind == schemaKind {
		return "schema " + s.Catalog.Schema(o.oid).Name
	}
	if o.kind == standaloneKind {
		return catalog.Get[catalog.Standalone](s.Catalog, o.oid).Describe(s.Catalog)
	}
	if o.kind == domainCheckKind {
		checks := catalog.Get[*catalog.Type](s.Catalog, o.oid).Constraints
		at := slices.IndexFunc(checks, func(c catalog.Constraint) bool { return int(c.OID) == o.part })
		return "constraint " + checks[at].Name
	}
	r := s.Catalog.ByOID(o.oid)
	if o.kind == relationKind && r.Kind == plan.CompositeType {
		return "type " + qualifiedName(s, r, r.Name)
	}
	relation := catalog.KindName(r.Kind) + " " + qualifiedName(s, r, r.Name)
	switch o.kind {
	case indexKind:
		return "index " + qualifiedName(s, r, r.Index(types.OID(o.part)).Name)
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

// groupsByKey reports whether a query, which may be nil, selects ungrouped columns on the strength of a constraint.
func groupsByKey(s *Command, query *plan.StoredSQL, o object) bool {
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

// target is an object whose dependents are sought, with the OIDs by which others can use it.
type target struct {
	object
	oids []types.OID
}

func targetOf(s *Command, o object) target {
	switch o.kind {
	case relationKind, standaloneKind, schemaKind:
		return target{o, catalog.OIDsOf(catalog.Get[catalog.Object](s.Catalog, o.oid))}
	case indexKind:
		return target{o, []types.OID{types.OID(o.part)}}
	}
	return target{object: o}
}

func (t target) among(used []types.OID) bool {
	return slices.ContainsFunc(used, func(oid types.OID) bool { return slices.Contains(t.oids, oid) })
}

// neededBy reports whether some SQL, which may be nil, needs the target.
func (t target) neededBy(sql *plan.StoredSQL) bool {
	if t.kind != columnKind {
		return t.among(catalog.AppendUses(nil, sql))
	}
	isUsed := func(c plan.BoundColumn) bool { return c.ID == t.part && c.Used }
	return sql != nil && slices.ContainsFunc(sql.Relations, func(bound plan.BoundRelation) bool {
		return bound.OID == t.oid && slices.ContainsFunc(bound.Columns, isUsed)
	})
}

// candidates returns the objects in which a dependent of the target can be, in order of OID.
func (t target) candidates(c *catalog.Catalog) []catalog.Object {
	var list []catalog.Object
	for _, oid := range append(t.oids, t.oid) {
		list = append(list, catalog.Dependents[catalog.Object](c, oid)...)
	}
	own := c.ByOID(t.oid)
	if own != nil {
		list = append(list, own)
	}
	slices.SortFunc(list, func(a, b catalog.Object) int { return cmp.Compare(a.ID(), b.ID()) })
	return slices.Compact(list)
}

func dependentsOf(s *Command, o object) (list []dependent) {
	if catalog.Get[catalog.Object](s.Catalog, o.oid) == nil {
		return nil // It was dropped while this statement waited for its lock.
	}
	t := targetOf(s, o)
	for _, candidate := range t.candidates(s.Catalog) {
		r, isRelation := candidate.(*catalog.Relation)
		userType, isType := candidate.(*catalog.Type)
		stats, isStatistics := candidate.(*catalog.Statistics)
		_, isSubscription := candidate.(*catalog.Subscription)
		switch {
		case isSubscription: // It lets its tables go.
		case isStatistics:
			list = append(list, statisticsDependents(stats, t)...)
		case isType:
			list = append(list, typeDependents(userType, t)...)
		case isRelation && o.kind == schemaKind:
			if r.Schema == o.oid {
				list = append(list, dependent{relationObject(r.OID), false})
			}
		case isRelation:
			list = append(list, dependentsIn(s, r, t)...)
		case candidate.ID() != o.oid && t.among(candidate.Uses()):
			list = append(list, dependent{object{kind: standaloneKind, oid: candidate.ID()}, false})
		}
	}
	slices.SortStableFunc(list, func(a, b dependent) int { return ageOf(s, a.object) - ageOf(s, b.object) })
	return list
}

// dependentsIn returns what needs the target, of a relation and its parts.
func dependentsIn(s *Command, r *catalog.Relation, t target) (list []dependent) {
	add := func(o object) { list = append(list, dependent{o, false}) }
	if r.OID == t.oid {
		list = partsNeeding(r, t.object)
	}
	list = append(list, inheritedParts(s, r, t)...)
	if keyNeeds(r, t) {
		add(relationObject(r.OID))
	}
	q := r.Sequence
	if q != nil && q.OwnerTable == t.oid && (t.kind == relationKind || t.kind == columnKind && q.OwnerColumn == t.part) {
		list = append(list, dependent{relationObject(r.OID), true})
	}
	if t.neededBy(r.Definition) || groupsByKey(s, r.Definition, t.object) {
		add(relationObject(r.OID))
	}
	for _, column := range r.Columns {
		switch hasType := slices.Contains(t.oids, column.TypeOID); {
		case hasType && r.Definition != nil:
			add(relationObject(r.OID))
		case hasType || t.neededBy(column.Generated):
			add(object{columnKind, r.OID, column.ID})
		case t.neededBy(column.Default):
			add(object{defaultKind, r.OID, column.ID})
		}
	}
	for i := range r.Constraints {
		c := &r.Constraints[i]
		if t.neededBy(c.Condition) || refersTo(c, t.object) {
			add(object{constraintKind, r.OID, int(c.OID)})
		}
	}
	for _, index := range r.Indexes {
		inKey := slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool { return t.neededBy(key.Expr) })
		if inKey || t.neededBy(index.Predicate) {
			add(object{indexKind, r.OID, int(index.OID)})
		}
	}
	return list
}

// ageOf orders objects as they were created, which is how messages list them.
func ageOf(s *Command, o object) int {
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
