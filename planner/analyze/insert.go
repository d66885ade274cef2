package analyze

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// insertColumns is the column list of an INSERT.
type insertColumns struct {
	*write
	listed   []*pg.Node
	ordinals []int
	override pg.OverridingKind
	// defaults caches each column's default, which a long VALUES asks for again and again.
	defaults []plan.Expr
}

func (w *write) insertColumns(listed []*pg.Node, override pg.OverridingKind) *insertColumns {
	into := &insertColumns{write: w, listed: listed, override: override, defaults: make([]plan.Expr, len(w.Table.Columns))}
	for _, node := range listed {
		target := node.GetResTarget()
		ordinal := w.ordinal(target, privilege.Insert)
		earlier := slices.Index(into.ordinals, ordinal)
		if earlier >= 0 && (target.Indirection == nil || into.part(earlier) == nil) {
			panic(failure(target.Location, pgerr.DuplicateColumn, `column "%s" specified more than once`, target.Name))
		}
		into.ordinals = append(into.ordinals, ordinal)
	}
	return into
}

// part returns the part of a column that an entry of the list names, or nil if it names a whole column.
func (c *insertColumns) part(i int) *part {
	if i >= len(c.listed) || c.listed[i].GetResTarget().Indirection == nil {
		return nil
	}
	return new(partOf(&c.Table.Columns[c.ordinals[i]], c.listed[i].GetResTarget()))
}

// typeAt returns the type of what an entry of the list names.
func (c *insertColumns) typeAt(i int) *types.Type {
	t := c.Table.Columns[c.ordinals[i]].Type
	for p := c.part(i); p != nil && len(p.steps) > 0; {
		t, *p = p.inside(t)
	}
	return t
}

// reach extends an omitted column list over as many as n columns.
func (c *insertColumns) reach(n int) {
	for c.listed == nil && len(c.ordinals) < min(n, len(c.written().Columns)) {
		ordinal := c.ordinalAt(len(c.ordinals), privilege.Insert)
		if c.through != nil && slices.Contains(c.ordinals, ordinal) {
			panic(failure(nowhere, pgerr.SyntaxError, `multiple assignments to same column "%s"`, c.Table.Columns[ordinal].Name))
		}
		c.ordinals = append(c.ordinals, ordinal)
	}
}

func (c *insertColumns) defaultOf(ordinal int) plan.Expr {
	if c.defaults[ordinal] == nil {
		c.defaults[ordinal] = c.columnDefault(c.Table, ordinal)
	}
	return c.defaults[ordinal]
}

// fit converts one row, in which nil is DEFAULT, to the listed columns. nodes give positions.
func (c *insertColumns) fit(row []plan.Expr, nodes []*pg.Node) []plan.Expr {
	if c.reach(len(row)); len(row) > len(c.ordinals) {
		panic(failure(startOf(nodes, len(c.ordinals)), pgerr.SyntaxError, "INSERT has more expressions than target columns"))
	}
	if len(row) < len(c.listed) {
		panic(failure(start(c.listed[len(row)]), pgerr.SyntaxError, "INSERT has more target columns than expressions"))
	}
	for i, value := range row {
		column := &c.Table.Columns[c.ordinals[i]]
		refusal := func() bailout {
			return failure(nowhere, pgerr.GeneratedAlways, `cannot insert a non-DEFAULT value into column "%s"`, column.Name).detail("%s", whyGenerated(column))
		}
		switch {
		case c.part(i) != nil && column.Generated == nil:
			row[i] = c.fitPart(column.Type, value, *c.part(i))
		case value == nil, column.Identity != 0 && c.override == pg.OverridingKind_OVERRIDING_USER_VALUE:
			row[i] = c.defaultOf(c.ordinals[i])
		case column.Generated != nil:
			panic(refusal())
		case column.Identity == plan.IdentityAlways && c.override != pg.OverridingKind_OVERRIDING_SYSTEM_VALUE:
			panic(refusal().hint("Use OVERRIDING SYSTEM VALUE to override."))
		default:
			row[i] = c.assign(value, column, "expression", startOf(nodes, i))
		}
	}
	return row
}

// complete spreads a fitted row over all columns, with defaults for the rest.
func (c *insertColumns) complete(row []plan.Expr) []plan.Expr {
	values := make([]plan.Expr, len(c.Table.Columns))
	for i, value := range row {
		ordinal := c.ordinals[i]
		if p := c.part(i); p != nil {
			value = c.replacePart(cmp.Or[plan.Expr](values[ordinal], plan.Null(c.Table.Columns[ordinal].Type)), value, *p)
		}
		values[ordinal] = value
	}
	for ordinal, value := range values {
		if value == nil {
			values[ordinal] = c.defaultOf(ordinal)
		}
	}
	return values
}

func (a *analyzer) insert(stmt *pg.InsertStmt, s *scope) *plan.Query {
	w := a.startWrite(s, "INSERT", stmt.WithClause, stmt.Relation)
	into := w.insertColumns(stmt.Cols, stmt.Override)
	var row []plan.Expr
	if source := stmt.SelectStmt.GetSelectStmt(); source != nil {
		var ref *plan.QueryRef
		ref, row = into.source(source)
		s.query.From = []plan.FromItem{ref}
	}
	w.Actions = []plan.Action{{Kind: plan.Insert, Values: into.complete(row)}}
	s.visible = []*relation{w.target}
	if stmt.OnConflictClause != nil {
		w.onConflict(stmt.OnConflictClause)
	}
	return w.returning(stmt.ReturningList)
}

// source returns the query that an INSERT reads, and the fitted row over its columns.
func (c *insertColumns) source(stmt *pg.SelectStmt) (*plan.QueryRef, []plan.Expr) {
	ref := &plan.QueryRef{Query: new(plan.Query)}
	if stmt.ValuesLists == nil || stmt.SortClause != nil || stmt.LimitCount != nil || stmt.LimitOffset != nil || stmt.WithClause != nil || stmt.LockingClause != nil {
		ref.Query = c.query(stmt, newScope(c.scope))
		c.reach(len(ref.Query.Output()))
		for i := range min(len(ref.Query.Output()), len(c.ordinals)) {
			c.typeTarget(&ref.Query.Targets[i], c.typeAt(i))
		}
		ref.Columns = copyColumns(ref.Query.Output())
		return ref, c.fit(plan.Exprs(ref.Columns), stmt.TargetList)
	}
	// A plain VALUES is typed by the table, not by itself, and may say DEFAULT.
	single := len(stmt.ValuesLists) == 1
	defer c.scope.enter(clause{name: valuesClause.name, sets: single})()
	rows := valuesRows(stmt.ValuesLists, func(items []*pg.Node) []plan.Expr { return c.fit(c.valuesOrDefaults(items, true), items) })
	for i, e := range rows[0] {
		ref.Query.Targets = append(ref.Query.Targets, plan.Item{Column: plan.NewColumn(c.Table.Columns[c.ordinals[i]].Name, e), Expr: e})
	}
	ref.Columns = ref.Query.Output()
	if !single {
		ref.Query.Values, ref.Query.Targets = &plan.Values{Columns: ref.Columns, Rows: rows}, plan.PassOn(ref.Columns)
	}
	return ref, plan.Exprs(ref.Columns)
}

func (w *write) onConflict(node *pg.OnConflictClause) {
	s := w.scope
	w.Conflict = &plan.Conflict{
		Arbiters: w.arbiters(node.Infer), AnyIndex: node.Infer == nil, Action: plan.Action{Kind: plan.DoNothing},
	}
	for _, element := range node.Infer.GetIndexElems() {
		if i := w.written().OrdinalOf(element.GetIndexElem().GetName()); i >= 0 {
			w.noteRead(w.target.item.Naming().Columns[i])
		}
	}
	if node.Action == pg.OnConflictAction_ONCONFLICT_NOTHING {
		return
	}
	if node.Infer == nil {
		panic(failure(node.Location, pgerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			hint("For example, ON CONFLICT (column_name)."))
	}
	w.Conflict.Existing, w.Conflict.Excluded = w.scan.Columns, plan.RowOf(w.Table)
	s.visible = []*relation{w.target, w.standIn("excluded", w.Conflict.Excluded)}
	values := w.setClause(node.TargetList, w.Conflict.Existing)
	w.Conflict.Action = plan.Action{Kind: plan.Update, Values: values, When: w.condition(s, whereClause, "WHERE", node.WhereClause)}
	s.visible = s.visible[:1]
}

// arbiters finds the unique indexes that ON CONFLICT means.
func (w *write) arbiters(infer *pg.InferClause) (found []int) {
	s := w.scope
	var keys []plan.Expr
	for _, node := range infer.GetIndexElems() {
		elem := node.GetIndexElem()
		if elem.Ordering != pg.SortByDir_SORTBY_DEFAULT || elem.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
			panic(failure(infer.Location, pgerr.InvalidColumnReference, "ASC/DESC is not allowed in ON CONFLICT clause"))
		}
		key := elem.Expr
		if key == nil {
			key = pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(elem.Name)}, infer.Location)
		}
		keys = append(keys, w.exprIn(s, purposes[IndexExpr].clause, key))
	}
	given := w.condition(s, purposes[IndexPredicate].clause, "WHERE", infer.GetWhereClause())
	asTarget := map[*plan.Column]plan.Expr{}
	for i, column := range w.Rules.Row {
		asTarget[column] = w.scan.Columns[i]
	}
	within := func(list, others []plan.Expr) bool {
		return !slices.ContainsFunc(list, func(e plan.Expr) bool { return indexOf(others, e) < 0 })
	}
	for i, unique := range w.Table.Uniques {
		var own []plan.Expr
		for _, key := range w.Rules.Uniques[i].Keys {
			own = append(own, plan.Substitute(key, asTarget))
		}
		predicate := plan.Substitute(w.Rules.Uniques[i].Predicate, asTarget)
		if infer == nil || unique.Constraint && unique.Name == infer.Conname || within(own, keys) && within(keys, own) && plan.Implies(given, predicate) {
			found = append(found, i)
		}
	}
	switch {
	case len(found) > 0 || infer == nil:
		return found
	case infer.Conname != "":
		panic(failure(nowhere, pgerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, infer.Conname, w.Table.Name))
	}
	panic(failure(nowhere, pgerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification"))
}
