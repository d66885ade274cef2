package pgcatalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// These are the views of information_schema, which the SQL standard defines.

// named gives the three columns by which the standard names an object in r's schema.
func (s *Snapshot) named(prefix string, r *catalog.Relation, name string) row {
	return s.namedIn(prefix, s.schemaOf(r), name)
}

func yesOrNo(value bool) string { return either(value, "YES", "NO") }

func (s *Snapshot) hidden(r *catalog.Relation) bool { return s.catalog.CheckAccess(r) != nil }

func (s *Snapshot) standardCatalogName(w *rowWriter) {
	w.add(row{"catalog_name": s.catalog.Database()})
}

func (s *Snapshot) standardSchemas(w *rowWriter) {
	for _, schema := range s.catalog.Schemas() {
		owner := s.ownerName(schema)
		w.add(row{"catalog_name": s.catalog.Database(), "schema_name": schema.Name, "schema_owner": owner})
	}
}

// writable reports whether a write can set a column of r, or any column if that is nil.
func (s *Snapshot) writable(r *catalog.Relation, c *catalog.Column) bool {
	if r.Kind != plan.View || isSystem(r) {
		return r.Kind == plan.OrdinaryTable && !isSystem(r)
	}
	view := s.catalog.Describe(r)
	columns := s.session.Planner().Updatable(view)
	if c == nil || columns == nil {
		return slices.Contains(columns, true)
	}
	return columns[view.Ordinal(c.ID)]
}

func (s *Snapshot) standardTables(w *rowWriter) {
	for r := range s.relations(plan.OrdinaryTable, plan.View) {
		if !s.hidden(r) && s.concerns(r) {
			kind := either(r.Temporary, "LOCAL TEMPORARY", either(r.Kind == plan.View, "VIEW", "BASE TABLE"))
			w.add(s.named("table", r, r.Name), row{"table_type": kind, "is_insertable_into": yesOrNo(s.writable(r, nil)), "is_typed": "NO"})
		}
	}
}

func (s *Snapshot) standardViews(w *rowWriter) {
	for r := range s.relations(plan.View) {
		if !s.hidden(r) {
			writable := yesOrNo(s.writable(r, nil))
			w.add(s.named("table", r, r.Name), row{
				"view_definition": w.text(s.viewDefinition(r, false)), "check_option": "NONE", "is_updatable": writable, "is_insertable_into": writable,
				"is_trigger_updatable": "NO", "is_trigger_deletable": "NO", "is_trigger_insertable_into": "NO",
			})
		}
	}
}

func (s *Snapshot) standardViewTables(w *rowWriter) {
	for view := range s.relations(plan.View) {
		if isSystem(view) {
			continue
		}
		seen := map[types.OID]bool{}
		for _, used := range view.Definition.Relations {
			if r, _ := s.relation(used.OID); r != nil && !seen[r.OID] && r.Kind != plan.Sequence {
				seen[r.OID] = true
				w.add(s.named("view", view, view.Name), s.named("table", r, r.Name))
			}
		}
	}
}

func (s *Snapshot) standardViewColumns(w *rowWriter) {
	for view := range s.relations(plan.View) {
		if isSystem(view) {
			continue
		}
		seen := map[[2]int]bool{}
		for _, used := range view.Definition.Relations {
			r, _ := s.relation(used.OID)
			for _, column := range used.Columns {
				key := [2]int{int(used.OID), column.ID}
				if column.Used && !seen[key] && r.Kind != plan.Sequence {
					seen[key] = true
					w.add(s.named("view", view, view.Name), s.named("table", r, r.Name), row{"column_name": r.Column(column.ID).Name})
				}
			}
		}
	}
}

func (s *Snapshot) standardGeneratedColumns(w *rowWriter) {
	for r, c := range s.columns() {
		if c.Generated == nil {
			continue
		}
		for _, read := range c.Generated.Own {
			w.add(s.named("table", r, r.Name), row{"column_name": r.Column(read.ID).Name, "dependent_column": c.Name})
		}
	}
}

func (s *Snapshot) standardColumns(w *rowWriter) {
	for r, c := range s.columns() {
		if r.Kind != plan.OrdinaryTable && r.Kind != plan.View || s.hidden(r) || !s.concerns(r) {
			continue
		}
		more := row{"identity_cycle": "NO"}
		if expressionOf(c) != nil {
			more[either(c.Default != nil, "column_default", "generation_expression")] = w.text(s.printer(r, false).columnExpression(c.ID))
		}
		if sequence := s.catalog.ByOID(c.Sequence); sequence != nil {
			q := sequence.Sequence
			more = row{
				"identity_generation": either(c.Identity == plan.IdentityAlways, "ALWAYS", "BY DEFAULT"), "identity_start": decimal(q.Start),
				"identity_increment": decimal(q.Increment), "identity_maximum": decimal(q.Max), "identity_minimum": decimal(q.Min), "identity_cycle": yesOrNo(q.Cycle),
			}
		}
		w.add(s.named("table", r, r.Name), s.columnTypeFacts(r, c), more, row{
			"column_name": c.Name, "ordinal_position": c.ID, "dtd_identifier": strconv.Itoa(c.ID),
			"is_self_referencing": "NO", "is_identity": yesOrNo(c.Identity != 0), "is_generated": either(c.Generated != nil, "ALWAYS", "NEVER"),
			"is_updatable": yesOrNo(s.writable(r, c)),
		})
	}
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// dimensions gives the lengths, precisions and scales of a type.
func dimensions(t *types.Type, mod types.Mod) row {
	const modBias, maxCharBytes, defaultDecimals = 4, 4, 6
	given := mod != types.NoMod
	switch t {
	case types.Int2, types.Int4, types.Int8:
		return row{"numeric_precision": 8 * int(t.Size), "numeric_precision_radix": 2, "numeric_scale": 0}
	case types.Float4, types.Float8:
		return row{"numeric_precision": either(t == types.Float4, 24, 53), "numeric_precision_radix": 2}
	case types.Numeric:
		precision, scale := types.NumericMod(mod)
		return row{"numeric_precision": when(given, int(precision)), "numeric_precision_radix": 10, "numeric_scale": when(given, int(scale))}
	case types.Text, types.Varchar, types.Bpchar:
		length := int(mod) - modBias
		return row{"character_maximum_length": when(given, length), "character_octet_length": either(given, length*maxCharBytes, 1<<30)}
	case types.Date:
		return row{"datetime_precision": 0}
	case types.Time, types.TimeTZ, types.Timestamp, types.TimestampTZ:
		return row{"datetime_precision": either(given, int(mod), defaultDecimals)}
	case types.Interval:
		fields, limited := strings.CutPrefix(t.NameWith(mod), "interval ")
		return row{"datetime_precision": min(int(mod)&0xffff, defaultDecimals), "interval_type": when(limited, strings.ToUpper(fields))}
	}
	return nil
}

func (s *Snapshot) standardSequences(w *rowWriter) {
	for r := range s.relations(plan.Sequence) {
		if q := r.Sequence; !q.Identity && !s.hidden(r) {
			t := types.ByOID(q.TypeOID)
			w.add(s.named("sequence", r, r.Name), dimensions(t, types.NoMod), row{
				"data_type": t.SQLName, "start_value": decimal(q.Start), "minimum_value": decimal(q.Min), "maximum_value": decimal(q.Max),
				"increment": decimal(q.Increment), "cycle_option": yesOrNo(q.Cycle),
			})
		}
	}
}

var constraintKeywords = map[catalog.ConstraintKind]string{
	catalog.NotNull: "CHECK", catalog.Check: "CHECK", catalog.PrimaryKey: "PRIMARY KEY", catalog.Unique: "UNIQUE", catalog.ForeignKey: "FOREIGN KEY",
}

func (s *Snapshot) standardConstraints(w *rowWriter) {
	for r, c := range s.constraints() {
		to := c.References
		values := row{
			"constraint_type": constraintKeywords[c.Kind], "enforced": "YES",
			"is_deferrable": yesOrNo(to != nil && to.Deferrable), "initially_deferred": yesOrNo(to != nil && to.Deferred),
		}
		if c.Kind == catalog.Unique {
			values["nulls_distinct"] = yesOrNo(!r.Index(c.Index).NullsEqual)
		}
		w.add(s.named("constraint", r, c.Name), s.named("table", r, r.Name), values)
	}
}

func (s *Snapshot) standardChecks(w *rowWriter) {
	s.standardDomainChecks(w)
	for r, c := range s.constraints() {
		switch p := s.printer(r, false); c.Kind {
		case catalog.Check:
			w.add(s.named("constraint", r, c.Name), row{"check_clause": w.text(p.result(p.expression(c.Condition)))})
		case catalog.NotNull:
			w.add(s.named("constraint", r, c.Name), row{"check_clause": parser.QuoteIdent(r.Column(c.Columns[0]).Name) + " IS NOT NULL"})
		}
	}
}

func (s *Snapshot) standardKeyColumns(w *rowWriter) {
	for r, c := range s.constraints() {
		if c.Index == 0 {
			continue
		}
		for i, id := range c.Columns {
			values := row{"column_name": r.Column(id).Name, "ordinal_position": i + 1}
			if to := c.References; to != nil {
				_, index := s.relation(c.Index)
				values["position_in_unique_constraint"] = 1 + slices.IndexFunc(index.Keys, func(key catalog.IndexKey) bool { return key.Column == to.Columns[i] })
			}
			w.add(s.named("constraint", r, c.Name), s.named("table", r, r.Name), values)
		}
	}
}

func (s *Snapshot) standardConstraintColumns(w *rowWriter) {
	for r, c := range s.constraints() {
		table, columns := r, c.Columns
		if to := c.References; to != nil {
			table, columns = s.catalog.ByOID(to.Table), to.Columns
		}
		for _, id := range columns {
			w.add(s.named("constraint", r, c.Name), s.named("table", table, table.Name), row{"column_name": table.Column(id).Name})
		}
	}
}

func (s *Snapshot) standardReferences(w *rowWriter) {
	for r, c := range s.constraints() {
		if to := c.References; to != nil {
			var key row
			if table := s.catalog.ByOID(to.Table); table.ConstraintOf(c.Index) != nil {
				key = s.named("unique_constraint", table, table.ConstraintOf(c.Index).Name)
			}
			w.add(s.named("constraint", r, c.Name), key, row{
				"match_option": either(to.MatchFull, "FULL", "NONE"), "update_rule": actionKeywords[to.OnUpdate], "delete_rule": actionKeywords[to.OnDelete],
			})
		}
	}
}
