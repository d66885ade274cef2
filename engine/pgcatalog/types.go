package pgcatalog

import (
	"iter"
	"maps"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/deparse"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// layout returns how PostgreSQL would store a type: pg_type's typbyval, typalign and typstorage.
func layout(t *types.Type) (byValue bool, align, storage string) {
	switch t = t.Underlying(); {
	case t.Elem != nil || t.Ranges != nil:
		_, align, _ = layout(t.Parts()[0])
		return false, either(align == "d", "d", "i"), "x"
	case t.Size == -1:
		inline := t == types.Numeric || t.Category == types.CategoryNetwork
		return false, either(t.IsRow(), "d", "i"), either(inline, "m", "x")
	case t.Size == 1 || t.Size > 8 && t.Kind == vector.Bytes || t.Size < 0:
		align = "c"
	case t.Size == 2:
		align = "s"
	default:
		align = either(t.Size == 4, "i", "d")
	}
	return t.Size > 0 && t.Size <= 8, align, "p"
}

func typeKind(t *types.Type) string {
	switch {
	case t.Base != nil:
		return "d"
	case t.Category == types.CategoryPseudo || t == types.Unknown || t.Elem == types.Record:
		return "p"
	case t.IsEnum():
		return "e"
	case t.IsRange():
		return "r"
	case t.IsMultirange():
		return "m"
	case t.IsRow():
		return "c"
	}
	return "b"
}

func (s *Snapshot) typeRow(t *types.Type, schema types.OID) row {
	byValue, align, storage := layout(t)
	values := row{
		"typowner": s.ownerOf(t.OID),
		"oid":      t.OID, "typname": t.Name, "typnamespace": schema, "typlen": int(t.Size),
		"typbyval": byValue, "typtype": typeKind(t), "typcategory": letter(t.Category), "typispreferred": t.Preferred,
		"typisdefined": true, "typdelim": ",", "typarray": t.Array, "typalign": align, "typstorage": storage,
		"typtypmod": -1, "typcollation": collationOf(t, ""),
	}
	if t.Base == nil {
		values["typelem"], values["typrelid"] = t.Elem, t.Relation
	} else {
		values["typbasetype"], values["typtypmod"] = t.Base, int(t.BaseMod)
		values["typndims"] = either(t.Base.Elem != nil, 1, 0)
	}
	if o := s.catalog.GuardOfType(t.OID); o != nil && (t.Elem == nil || t.Base != nil) && !t.IsMultirange() {
		values["typacl"] = s.acl(o)
	}
	maps.Copy(values, codecRoutines(t))
	return values
}

func (s *Snapshot) userTypes() []*catalog.Type { return catalog.All[*catalog.Type](s.catalog) }

func (s *Snapshot) domains() []*catalog.Type {
	all := slices.Concat(catalog.StandardDomains, s.userTypes())
	return slices.DeleteFunc(all, func(t *catalog.Type) bool { return t.Kind != catalog.Domain })
}

func (s *Snapshot) domainConstraints() iter.Seq2[*catalog.Type, *catalog.Constraint] {
	return func(yield func(*catalog.Type, *catalog.Constraint) bool) {
		for _, domain := range s.domains() {
			for i := range domain.Constraints {
				if !yield(domain, &domain.Constraints[i]) {
					return
				}
			}
		}
	}
}

func rowTypeOID(r *catalog.Relation) types.OID {
	if builtin := system().byOID[r.OID]; builtin != nil {
		return builtin.RowType
	}
	return either(r.HasRowType(), r.OID|plan.CompanionBit, 0)
}

func (s *Snapshot) fillTypes(w *rowWriter) {
	for _, t := range types.All() {
		w.add(s.typeRow(t, catalog.CatalogSchema))
	}
	add := func(oid, schema types.OID, more row) {
		t := s.catalog.TypeByOID(oid)
		w.add(s.typeRow(t, schema), more)
		w.add(s.typeRow(t.Array, schema))
	}
	for _, t := range slices.Concat(catalog.StandardDomains, s.userTypes()) {
		more := row{"typnotnull": t.NotNull() != nil}
		if t.Default != nil {
			more["typdefaultbin"] = tree{Domain: t.OID}.String()
			more["typdefault"] = w.text(s.domainDefault(t, false))
		}
		add(t.OID, t.Schema, more)
		if t.Kind == catalog.Range {
			add(t.OID|plan.CompanionBit, t.MultirangeSchema, nil)
		}
	}
	for r := range s.relations() {
		if r.HasRowType() {
			add(rowTypeOID(r), r.Schema, nil)
		}
	}
}

func (s *Snapshot) fillEnums(w *rowWriter) {
	for _, t := range s.userTypes() {
		for _, label := range t.Labels {
			w.add(row{"oid": label.OID, "enumtypid": t.OID, "enumsortorder": float64(label.Position), "enumlabel": label.Name})
		}
	}
}

func (s *Snapshot) fillRanges(w *rowWriter) {
	add := func(t *types.Type, diff string) {
		subtype := t.Ranges.Subtype
		w.add(row{
			"rngtypid": t, "rngsubtype": subtype, "rngmultitypid": t.Ranges.Multirange,
			"rngcollation": collationOf(subtype, ""), "rngsubopc": opclassOf(subtype), "rngsubdiff": namedRoutineOIDs()[diff],
		})
	}
	for _, t := range types.All() {
		if t.IsRange() {
			add(t, t.Name+"_subdiff")
		}
	}
	for _, t := range s.userTypes() {
		if t.Kind == catalog.Range {
			add(s.catalog.TypeByOID(t.OID), t.SubtypeDiff)
		}
	}
}

// extensionOID numbers the extension that installed a type.
func extensionOID(t *catalog.Type) types.OID { return t.OID | plan.CompanionBit }

func (s *Snapshot) fillExtensions(w *rowWriter) {
	for _, r := range catalog.All[*catalog.Routine](s.catalog) {
		if r.Extension != "" {
			w.add(row{
				"oid": r.OID, "extname": r.Extension, "extowner": s.owner(r), "extnamespace": r.Schema,
				"extversion": catalog.FunctionExtensions[r.Extension].Version,
			})
		}
	}
	for _, t := range s.userTypes() {
		if t.Kind == catalog.Installed {
			w.add(row{
				"oid": extensionOID(t), "extname": t.Name, "extowner": roleOID, "extnamespace": t.Schema,
				"extrelocatable": true, "extversion": catalog.CitextVersion,
			})
		}
	}
}

func listExtensions(_ *function.Call, _ int, w *function.SetWriter) error {
	for i, text := range []string{"citext", catalog.CitextVersion, catalog.CitextComment} {
		w.Columns[i].AppendString(text)
	}
	return w.EndRow()
}

func (s *Snapshot) fillDomainConstraints(w *rowWriter) {
	for domain, c := range s.domainConstraints() {
		w.add(row{
			"oid": c.OID, "conname": c.Name, "connamespace": domain.Schema, "contype": string(c.Kind), "conenforced": true,
			"convalidated": !c.NotValid, "contypid": domain.OID, "conislocal": true,
			"confupdtype": " ", "confdeltype": " ", "confmatchtype": " ",
			"conbin": when(c.Condition != nil, tree{Domain: domain.OID, Expressions: []*plan.StoredSQL{c.Condition}}.String()),
		})
	}
}

func (s *Snapshot) domainDefault(domain *catalog.Type, pretty bool) (string, error) {
	return deparse.ColumnExpr(s.session.Planner(), s.catalog.DescribeDomain(domain), 0, pretty)
}

func (s *Snapshot) domainCondition(domain *catalog.Type, sql *plan.StoredSQL, pretty bool) (string, error) {
	return deparse.Expr(s.session.Planner(), sql, s.catalog.DescribeDomain(domain), pretty)
}

// domainExpression is pg_get_expr for a tree of a domain.
func (s *Snapshot) domainExpression(t tree, pretty bool) (any, error) {
	switch domain := s.catalog.DescribedType(t.Domain); {
	case domain == nil || domain.Kind != catalog.Domain:
		return nil, nil
	case len(t.Expressions) > 0:
		return s.domainCondition(domain, t.Expressions[0], pretty)
	default:
		return s.domainDefault(domain, pretty)
	}
}

func (s *Snapshot) domainConstraintDefinition(oid types.OID, pretty bool) (any, error) {
	for domain, c := range s.domainConstraints() {
		switch {
		case c.OID != oid:
		case c.Kind == catalog.NotNull:
			return "NOT NULL", nil
		default:
			condition, err := s.domainCondition(domain, c.Condition, pretty)
			return "CHECK (" + condition + ")" + clause(c.NotValid, " NOT VALID"), err
		}
	}
	return nil, nil
}

func typeIsVisible(s *Snapshot, a arguments) (any, error) {
	t := s.catalog.TypeByOID(a.oid(0))
	if t == nil {
		return nil, nil
	}
	_, visible := s.catalog.TypeSchema(t)
	return visible, nil
}

// onType adds a dependency on a type, unless it is built in.
func (d dependent) onType(oid types.OID, column int) {
	if t := types.ByOID(oid); t == nil || types.ByName(t.Name) != t {
		d.w.add(row{
			"classid": classOID(d.class), "objid": d.oid, "objsubid": column,
			"refclassid": classOID("pg_type"), "refobjid": oid, "deptype": normal,
		})
	}
}

func (s *Snapshot) fillTypeDependencies(w *rowWriter) {
	withArray := func(oid types.OID) dependent {
		dependent{w, "pg_type", s.catalog.TypeByOID(oid).Array.OID}.on(internal, "pg_type", oid, 0)
		return dependent{w, "pg_type", oid}
	}
	for _, t := range s.userTypes() {
		d := withArray(t.OID)
		d.on(normal, "pg_namespace", t.Schema, 0)
		d.onNamesIn(t.Default)
		if t.Base != 0 {
			d.onType(t.Base, 0)
		}
		switch t.Kind {
		case catalog.Range:
			withArray(t.OID|plan.CompanionBit).on(internal, "pg_type", t.OID, 0)
		case catalog.Installed:
			d.on(member, "pg_extension", extensionOID(t), 0)
			dependent{w, "pg_extension", extensionOID(t)}.on(normal, "pg_namespace", t.Schema, 0)
		}
		for _, c := range t.Constraints {
			constraint := dependent{w, "pg_constraint", c.OID}
			constraint.on(automatic, "pg_type", t.OID, 0)
			constraint.onNamesIn(c.Condition)
		}
	}
	for _, r := range s.catalog.Relations() {
		relation := dependent{w, "pg_class", r.OID}
		if r.Kind == plan.CompositeType {
			withArray(rowTypeOID(r)).on(normal, "pg_namespace", r.Schema, 0)
			relation.on(internal, "pg_type", rowTypeOID(r), 0)
		} else if r.HasRowType() {
			withArray(rowTypeOID(r)).on(internal, "pg_class", r.OID, 0)
		}
		for _, c := range r.Columns {
			relation.onType(c.TypeOID, c.ID)
		}
	}
}
