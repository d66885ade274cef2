package analyze

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// maxTargets is PostgreSQL's MaxTupleAttributeNumber.
const maxTargets = 1664

// query analyses a SELECT, VALUES or set operation in the new scope s. Literals in its output may
// still have no type, for an enclosing UNION or INSERT to give them one.
func (a *analyzer) query(stmt *pg.SelectStmt, s *scope) *plan.Query {
	if stmt.IntoClause != nil && s.parent != nil {
		panic(failure(stmt.IntoClause.Rel.Location, pgerr.SyntaxError, "SELECT ... INTO is not allowed here"))
	}
	q := s.query
	a.with(s, stmt.WithClause)
	switch {
	case stmt.Op != pg.SetOperation_SETOP_NONE:
		a.setOperation(s, stmt)
	case stmt.ValuesLists != nil:
		a.values(s, stmt.ValuesLists)
		q.OrderBy = a.orderBy(s, stmt.SortClause, clause{name: "ORDER BY of VALUES"})
	default:
		a.selectClauses(s, stmt)
	}
	q.Offset = a.limit(s, stmt.LimitOffset, "OFFSET")
	q.Limit = a.limit(s, stmt.LimitCount, "LIMIT")
	q.WithTies = stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES
	if q.WithTies && stmt.LimitCount.GetAConst().GetIsnull() {
		panic(failure(nowhere, pgerr.InvalidRowCountInLimitClause, "row count cannot be null in FETCH FIRST ... WITH TIES clause"))
	}
	for _, node := range stmt.LockingClause {
		a.locking(s, node.GetLockingClause())
	}
	return q
}

func (a *analyzer) selectClauses(s *scope, stmt *pg.SelectStmt) {
	q, mark := s.query, len(a.uses)
	a.fromClause(s, stmt.FromClause)
	qualify := a.namedWindows(s, stmt.WindowClause)
	a.targets(s, selectList, stmt.TargetList)
	q.Where = a.condition(s, whereClause, "WHERE", stmt.WhereClause)
	q.Having = a.condition(s, havingClause, "HAVING", stmt.HavingClause)
	q.Qualify = a.condition(s, qualifyClause, "QUALIFY", qualify)
	q.OrderBy = a.orderBy(s, stmt.SortClause, selectList)
	a.groupBy(s, stmt)
	a.distinct(s, stmt)
	if qualify != nil && len(q.WindowCalls) == 0 {
		panic(failure(start(qualify), pgerr.WindowingError, "QUALIFY requires a window function in the query"))
	}
	if q.Grouped = stmt.GroupClause != nil || q.Having != nil || len(q.Aggregates)+len(q.Groupings) > 0; q.Grouped {
		a.checkGrouping(s, mark)
	}
}

func (a *analyzer) targets(s *scope, c clause, nodes []*pg.Node) {
	defer s.enter(c)()
	q := s.query
	for _, node := range nodes {
		target := node.GetResTarget()
		list, ok := a.expandStar(s, target.Val)
		if !ok {
			e, name := a.expr(s, target.Val), target.Name
			if name == "" {
				name = columnName(target.Val, e)
			}
			list = []namedExpr{{name: name, expr: e}}
		}
		for _, entry := range list {
			q.Targets = append(q.Targets, plan.Item{Column: plan.NewColumn(entry.name, entry.expr), Expr: entry.expr})
		}
	}
	if len(q.Targets) > maxTargets {
		panic(failure(nowhere, pgerr.TooManyColumns, "target lists can have at most %d entries", maxTargets))
	}
}

// typeTarget gives an output that is an untyped literal a type: the given one, or if that is nil, text.
func (a *analyzer) typeTarget(target *plan.Item, t *types.Type) {
	switch {
	case target.Column.Of != types.Unknown:
		return
	case t == nil:
		target.Expr = a.known(target.Expr)
	default:
		target.Expr = a.coerce(target.Expr, t, types.NoMod, function.Assignment)
	}
	target.Column.Of = target.Expr.Type()
}

// resolved makes text of the outputs that have no type yet.
func (a *analyzer) resolved(q *plan.Query) *plan.Query {
	for i := range q.Targets {
		a.typeTarget(&q.Targets[i], nil)
	}
	return q
}

// outputNamed returns the index of the output column with this name, or -1.
func (s *scope) outputNamed(name, construct string, at int32) int {
	q, found := s.query, -1
	for i, target := range q.Targets[:len(q.Targets)-q.Hidden] {
		switch {
		case target.Column.Name != name:
		case found < 0:
			found = i
		case !plan.Equal(q.Targets[found].Expr, target.Expr):
			panic(failure(at, pgerr.AmbiguousColumn, `%s "%s" is ambiguous`, construct, name))
		}
	}
	return found
}

// outputFor returns the index of the output that a key names, by name or by position, or -1.
func (s *scope) outputFor(node *pg.Node, construct string) int {
	if ref := node.GetColumnRef(); len(ref.GetFields()) == 1 && !endsInStar(ref.Fields) {
		name := ref.Fields[0].GetString_().Sval
		if construct == "GROUP BY" && s.localColumn(name, ref.Location) != nil {
			return -1
		}
		return s.outputNamed(name, construct, ref.Location)
	}
	constant := node.GetAConst()
	if constant == nil {
		return -1
	}
	if constant.GetIval() == nil {
		panic(failure(constant.Location, pgerr.SyntaxError, "non-integer constant in %s", construct))
	}
	position := int(constant.GetIval().Ival)
	if position < 1 || position > len(s.query.Targets)-s.query.Hidden {
		panic(failure(constant.Location, pgerr.InvalidColumnReference, "%s position %d is not in select list", construct, position))
	}
	return position - 1
}

// keyColumn returns the column of the target that a key of ORDER BY or DISTINCT ON means,
// adding a hidden one if need be.
func (a *analyzer) keyColumn(s *scope, node *pg.Node, c clause, construct string) *plan.Column {
	q := s.query
	i := s.outputFor(node, construct)
	if i < 0 {
		e := a.exprIn(s, c, node)
		if i = slices.IndexFunc(q.Targets, func(target plan.Item) bool { return plan.Equal(target.Expr, e) }); i < 0 {
			i = len(q.Targets)
			q.Targets = append(q.Targets, plan.Item{Column: plan.NewColumn("", e), Expr: e})
			q.Hidden++
		}
	}
	a.typeTarget(&q.Targets[i], nil)
	return q.Targets[i].Column
}

func (a *analyzer) orderBy(s *scope, nodes []*pg.Node, c clause) (keys []plan.SortKey) {
	for _, node := range nodes {
		by := node.GetSortBy()
		keys = addKey(keys, sortKey(a.keyColumn(s, by.Node, c, "ORDER BY"), by))
	}
	return keys
}

func sortKey(e plan.Expr, by *pg.SortBy) plan.SortKey {
	requireOrder(e.Type(), "ordering", start(by.Node))
	key := plan.SortKey{Expr: e}
	key.Descending = by.SortbyDir == pg.SortByDir_SORTBY_DESC
	if by.SortbyDir == pg.SortByDir_SORTBY_USING {
		name := operatorName(by.UseOp, by.Location)
		if name != "<" && name != ">" {
			panic(failure(by.Location, pgerr.WrongObjectType, "operator %s is not a valid ordering operator", name))
		}
		key.Descending = name == ">"
	}
	key.NullsFirst = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
		key.Descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return key
}

func indexOfKey(keys []plan.SortKey, e plan.Expr) int {
	return slices.IndexFunc(keys, func(key plan.SortKey) bool { return plan.Equal(key.Expr, e) })
}

// addKey appends a key unless an earlier one has made it redundant.
func addKey(keys []plan.SortKey, key plan.SortKey) []plan.SortKey {
	if indexOfKey(keys, key.Expr) >= 0 {
		return keys
	}
	return append(keys, key)
}

func (a *analyzer) distinct(s *scope, stmt *pg.SelectStmt) {
	q, nodes := s.query, stmt.DistinctClause
	if len(nodes) == 0 {
		return
	}
	if nodes[0].Node == nil {
		q.Distinct = true
		for i, key := range q.OrderBy {
			if !slices.Contains(plan.Exprs(q.Output()), key.Expr) {
				panic(failure(start(stmt.SortClause[i].GetSortBy().Node), pgerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
			}
		}
		for _, column := range a.resolved(q).Output() {
			requireOrder(column.Of, "equality", nowhere)
		}
		return
	}
	var keys []plan.SortKey
	for _, node := range nodes {
		column := a.keyColumn(s, node, selectList, "DISTINCT ON")
		requireOrder(column.Of, "equality", start(node))
		keys = addKey(keys, plan.SortKey{Expr: column})
	}
	// The keys must be the first of ORDER BY, in any order, or else include all of it.
	for _, key := range q.OrderBy[:min(len(keys), len(q.OrderBy))] {
		if indexOfKey(keys, key.Expr) < 0 {
			panic(failure(start(nodes[0]), pgerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"))
		}
		q.DistinctOn = append(q.DistinctOn, key)
	}
	for _, key := range keys {
		q.DistinctOn = addKey(q.DistinctOn, key)
	}
}

func (a *analyzer) limit(s *scope, node *pg.Node, construct string) plan.Expr {
	if node == nil {
		return nil
	}
	e := a.require(a.exprIn(s, clause{name: construct}, node), types.Int8, construct, start(node))
	if a.readsRow(s, e) {
		panic(failure(start(node), pgerr.InvalidColumnReference, "argument of %s must not contain variables", construct))
	}
	return e
}

// valuesRows analyses the rows of VALUES with each, and checks that they are of one length.
func valuesRows(lists []*pg.Node, each func(items []*pg.Node) []plan.Expr) [][]plan.Expr {
	rows := make([][]plan.Expr, len(lists))
	for i, list := range lists {
		items := list.GetList().Items
		if rows[i] = each(items); len(rows[i]) != len(rows[0]) {
			panic(failure(start(items[0]), pgerr.SyntaxError, "VALUES lists must all be the same length"))
		}
	}
	return rows
}

func (a *analyzer) values(s *scope, lists []*pg.Node) {
	defer s.enter(valuesClause)()
	values := &plan.Values{Rows: valuesRows(lists, func(items []*pg.Node) []plan.Expr { return a.expanded(s, items) })}
	cells, written := make([]plan.Expr, len(lists)), make([]*pg.Node, len(lists))
	for i := range values.Rows[0] {
		for row := range cells {
			items := lists[row].GetList().Items
			cells[row], written[row] = values.Rows[row][i], items[min(i, len(items)-1)]
		}
		a.unify(cells, "VALUES", written)
		for row, cell := range cells {
			values.Rows[row][i] = cell
		}
		column := &plan.Column{Name: "column" + strconv.Itoa(i+1), Of: cells[0].Type(), Mod: plan.CommonMod(cells), Fields: plan.FieldsOf(cells[0])}
		values.Columns = append(values.Columns, column)
	}
	s.query.Values = values
	a.exposeBody(s, "*VALUES*", values.Columns)
}

// exposeBody makes the columns of VALUES or a set operation the query's output, and visible to ORDER BY.
func (a *analyzer) exposeBody(s *scope, name string, columns []*plan.Column) {
	s.query.Targets = plan.PassOn(columns)
	s.visible = []*relation{a.declare(s, &relation{name: name, names: namesOf(columns), columns: columns})}
}

func namesOf(columns []*plan.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

func (a *analyzer) setOperation(s *scope, stmt *pg.SelectStmt) {
	set := &plan.SetQuery{Operator: plan.Union + plan.SetOperator(stmt.Op-pg.SetOperation_SETOP_UNION), All: stmt.All}
	name := set.Operator.String()
	set.Left = a.unionTerm(s, stmt.Larg)
	if s.recursion != nil {
		s.recursion.seed = set.Left
	}
	set.Right = a.unionTerm(s, stmt.Rarg)
	left, right := set.Left.Output(), set.Right.Output()
	if len(left) != len(right) {
		panic(failure(start(targetNode(stmt.Rarg, 0)), pgerr.SyntaxError, "each %s query must have the same number of columns", name))
	}
	for i := range left {
		if common, clash := a.commonType([]*types.Type{left[i].Of, right[i].Of}); clash == nil {
			a.typeTarget(&set.Left.Targets[i], common)
			a.typeTarget(&set.Right.Targets[i], common)
		}
		pair := []plan.Expr{left[i], right[i]}
		common := a.unify(pair, name, []*pg.Node{targetNode(stmt.Larg, i), targetNode(stmt.Rarg, i)})
		if !set.All || set.Operator != plan.Union {
			requireOrder(common, "equality", nowhere)
		}
		set.LeftValues, set.RightValues = append(set.LeftValues, pair[0]), append(set.RightValues, pair[1])
		set.Columns = append(set.Columns, &plan.Column{Name: left[i].Name, Of: common, Mod: plan.CommonMod(pair), Fields: left[i].Fields})
	}
	q := s.query
	q.SetOp = set
	a.exposeBody(s, "", set.Columns)
	if q.OrderBy = a.orderBy(s, stmt.SortClause, selectList); q.Hidden > 0 {
		panic(failure(start(stmt.SortClause[0].GetSortBy().Node), pgerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			detail("Only result column names can be used, not expressions or functions.").
			hint("Add the expression/function to every SELECT, or move the UNION into a FROM clause."))
	}
}

// targetNode returns where an output of a query was written, as far as that is plain to see.
func targetNode(stmt *pg.SelectStmt, i int) *pg.Node {
	if i >= len(stmt.TargetList) {
		return nil
	}
	return stmt.TargetList[i]
}
