package pgcatalog

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// These are the views of information_schema that are about types.

func (s *Snapshot) namedIn(prefix, schema, name string) row {
	return row{prefix + "_catalog": s.catalog.Database(), prefix + "_schema": schema, prefix + "_name": name}
}

func (s *Snapshot) namedType(prefix string, t *types.Type) row {
	schema, _ := s.catalog.TypeSchema(t)
	return s.namedIn(prefix, schema, t.Name)
}

func dataType(t *types.Type) string {
	switch {
	case t.Elem != nil && t.Base == nil:
		return "ARRAY"
	case types.ByName(t.Name) != t:
		return "USER-DEFINED"
	}
	return t.SQLName
}

// typeFacts gives the columns by which the standard describes values of a type, which it names under a prefix.
func (s *Snapshot) typeFacts(prefix string, t *types.Type, mod types.Mod, collation types.OID) row {
	values := s.namedType(prefix, t)
	values["data_type"] = dataType(t)
	maps.Copy(values, dimensions(t, mod))
	if name, found := collationName(collation); found && collation != defaultCollationOID {
		maps.Copy(values, s.namedIn("collation", catalogSchema, name))
	}
	return values
}

// columnTypeFacts is typeFacts for a column, which looks through one domain.
func (s *Snapshot) columnTypeFacts(r *catalog.Relation, c *catalog.Column) row {
	t := s.catalog.ColumnType(c)
	collation := collationOf(t, c.Collation)
	nullable := !notNull(r, c)
	var values row
	if t.Base == nil {
		values = s.typeFacts("udt", t, c.Mod, collation)
	} else {
		values = s.typeFacts("udt", t.Base, t.BaseMod, collation)
		maps.Copy(values, s.namedType("domain", t))
		nullable = nullable && s.catalog.DescribedType(t.OID).NotNull() == nil
	}
	values["is_nullable"] = yesOrNo(nullable)
	return values
}

func (s *Snapshot) standardDomains(w *rowWriter) {
	for _, domain := range s.domains() {
		t := s.catalog.TypeByOID(domain.OID)
		values := s.typeFacts("udt", t.Base, t.BaseMod, collationOf(t, ""))
		if t.Base.IsBuiltin() && t.Base.Elem != nil {
			values["data_type"] = t.Base.SQLName
		}
		if domain.Default != nil {
			values["domain_default"] = w.text(s.domainDefault(domain, false))
		}
		w.add(s.namedType("domain", t), values, row{"dtd_identifier": "1"})
	}
}

func (s *Snapshot) standardDomainConstraints(w *rowWriter) {
	for domain, c := range s.domainConstraints() {
		schema := s.catalog.Schema(domain.Schema).Name
		w.add(s.namedIn("constraint", schema, c.Name), s.namedIn("domain", schema, domain.Name),
			row{"is_deferrable": "NO", "initially_deferred": "NO"})
	}
}

func (s *Snapshot) standardDomainChecks(w *rowWriter) {
	for domain, c := range s.domainConstraints() {
		condition := "VALUE IS NOT NULL"
		if c.Kind == catalog.Check {
			condition = w.text(s.domainCondition(domain, c.Condition, false))
		}
		w.add(s.namedIn("constraint", s.catalog.Schema(domain.Schema).Name, c.Name), row{"check_clause": condition})
	}
}

func (s *Snapshot) standardDomainColumns(w *rowWriter) {
	for r, c := range s.columns() {
		if t := s.catalog.ColumnType(c); t.Base != nil && isStandardTable(r) {
			w.add(s.namedType("domain", t), s.named("table", r, r.Name), row{"column_name": c.Name})
		}
	}
}

func (s *Snapshot) standardColumnTypes(w *rowWriter) {
	for r, c := range s.columns() {
		if t := s.catalog.ColumnType(c); isStandardTable(r) {
			w.add(s.namedType("udt", cmp.Or(t.Base, t)), s.named("table", r, r.Name), row{"column_name": c.Name})
		}
	}
}

func isStandardTable(r *catalog.Relation) bool {
	return r.HasRowType() && r.Kind != plan.CompositeType && r.Kind != plan.MaterializedView
}

func (s *Snapshot) standardUserTypes(w *rowWriter) {
	for r := range s.relations(plan.CompositeType) {
		w.add(s.named("user_defined_type", r, r.Name),
			row{"user_defined_type_category": "STRUCTURED", "is_instantiable": "YES"})
	}
}

func (s *Snapshot) standardAttributes(w *rowWriter) {
	for r, c := range s.columns() {
		if r.Kind != plan.CompositeType {
			continue
		}
		t := s.catalog.ColumnType(c)
		w.add(s.named("udt", r, r.Name), s.typeFacts("attribute_udt", t, c.Mod, collationOf(t, c.Collation)), row{
			"attribute_name": c.Name, "ordinal_position": c.ID, "is_nullable": "YES",
			"dtd_identifier":                 strconv.Itoa(c.ID),
			"is_derived_reference_attribute": "NO",
		})
	}
}
