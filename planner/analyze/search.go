package analyze

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// This file is SEARCH and CYCLE. Each term of the recursive query becomes a subquery, under a query
// that adds the clauses' columns. The recursive term also passes on those of the row that it came from.

// addedNames lists the columns that SEARCH and CYCLE add to a WITH query.
func (t *commonTable) addedNames() (names []string) {
	if search := t.syntax.SearchClause; search != nil {
		names = append(names, search.SearchSeqColumn)
	}
	if cycle := t.syntax.CycleClause; cycle != nil {
		names = append(names, cycle.CycleMarkColumn, cycle.CyclePathColumn)
	}
	return names
}

func (t *commonTable) notRecursive() bailout {
	return failure(t.syntax.Location, pgerr.SyntaxError, "WITH query is not recursive")
}

// tracker builds the query over one term.
type tracker struct {
	*analyzer
	query *plan.Query
	// own are the term's columns as written, under the WITH query's names.
	own []*plan.Column
}

// unionTerm analyses one side of a set operation.
func (a *analyzer) unionTerm(s *scope, stmt *pg.SelectStmt) *plan.Query {
	t := s.recursion
	if t == nil || t.addedNames() == nil {
		return a.query(stmt, newScope(s))
	}
	outer := newScope(s)
	term := a.query(stmt, newScope(outer))
	width := len(term.Output())
	t.terms = append(t.terms, term)
	if t.seed != nil {
		a.passOnAdded(t, term)
	}
	t.checkWidth(a.resolved(term))
	columns := copyColumns(term.Output())
	names := t.cte.ColumnNames
	if t.seed != nil {
		names = namesOf(t.seed.Output())
	}
	for i, name := range names {
		columns[i].Name = name
	}
	outer.query.From = []plan.FromItem{a.name(outer, &plan.QueryRef{Query: term}, "term", nil, columns, nil).item}
	tr := tracker{analyzer: a, query: outer.query, own: columns[:width]}
	for _, column := range tr.own {
		tr.query.Targets = append(tr.query.Targets, plan.Item{Column: plan.NewColumn(column.Name, column), Expr: column})
	}
	previous := columns[width:]
	if search := t.syntax.SearchClause; search != nil {
		tr.search(search, previous)
	}
	if cycle := t.syntax.CycleClause; cycle != nil {
		t.marks = tr.cycle(outer, cycle, previous[max(len(previous)-2, 0):])
	}
	return tr.query
}

// passOnAdded makes the recursive term yield the added columns of the working table too.
func (a *analyzer) passOnAdded(t *commonTable, term *plan.Query) {
	var working *plan.CTERef
	for _, item := range term.From {
		working = cmp.Or(working, workingTable(item))
	}
	switch {
	case !t.cte.Recursive:
		panic(t.notRecursive())
	case working == nil || term.Grouped || term.Hidden > 0:
		panic(failure(nowhere, pgerr.FeatureNotSupported,
			`with a SEARCH or CYCLE clause, the recursive reference to WITH query "%s" must be at the top level of its right-hand SELECT`, t.cte.Name))
	}
	added, seed := t.addedNames(), t.seed.Output()
	if len(term.Targets)+len(added) != len(seed) {
		panic(failure(t.syntax.Location, pgerr.SyntaxError, "each UNION query must have the same number of columns"))
	}
	for i := range term.Targets {
		a.typeTarget(&term.Targets[i], seed[i].Of)
	}
	for _, column := range working.Columns[len(term.Targets):] {
		term.Targets = append(term.Targets, plan.Item{Column: plan.NewColumn(column.Name, column), Expr: column})
	}
}

// keys returns the columns that a clause lists.
func (tr *tracker) keys(clause string, nodes []*pg.Node, at int32) (keys []plan.Expr, names []string) {
	names = parser.Names(nodes)
	for n, name := range names {
		i := slices.Index(namesOf(tr.own), name)
		if i < 0 {
			panic(failure(at, pgerr.SyntaxError, `%s column "%s" not in WITH query column list`, clause, name))
		}
		if slices.Contains(names[:n], name) {
			panic(failure(at, pgerr.DuplicateColumn, `%s column "%s" specified more than once`, clause, name))
		}
		keys = append(keys, tr.own[i])
	}
	return keys, names
}

func (tr *tracker) namedRow(values []plan.Expr, names []string) *plan.Row {
	row := tr.rowOf(values)
	for i, name := range names {
		row.Fields[i].Name = name
	}
	return row
}

func (tr *tracker) add(what, name string, e plan.Expr, at int32) {
	if slices.Contains(namesOf(tr.query.Output()), name) {
		panic(failure(at, pgerr.SyntaxError, `%s column name "%s" already used in WITH query column list`, what, name))
	}
	tr.query.Targets = append(tr.query.Targets, plan.Item{Column: plan.NewColumn(name, e), Expr: e})
}

// path returns an array of row, after the path in previous, which is empty for the seed.
func (tr *tracker) path(previous []*plan.Column, row *plan.Row, at int32) plan.Expr {
	step := plan.NewForm(plan.MakeArray, types.Record.Array, row)
	if len(previous) == 0 {
		return step
	}
	return tr.builtin("array_cat", at, previous[0], step)
}

func (tr *tracker) search(clause *pg.CTESearchClause, previous []*plan.Column) {
	const what, depthName = "search sequence", "*DEPTH*"
	at := clause.Location
	keys, names := tr.keys("search", clause.SearchColList, at)
	if !clause.SearchBreadthFirst {
		tr.add(what, clause.SearchSeqColumn, tr.path(previous, tr.namedRow(keys, names), at), at)
		return
	}
	var depth plan.Expr = plan.Int(types.Int8, 0)
	if len(previous) > 0 {
		depth = tr.operator("+", at, tr.selectField(previous[0], depthName, at), plan.Int(types.Int8, 1))
	}
	tr.add(what, clause.SearchSeqColumn, tr.namedRow(slices.Insert(keys, 0, depth), slices.Insert(names, 0, depthName)),
		at)
}

// cycle adds the mark and the path. previous holds those two, or nothing for the seed.
// It returns the values of the mark.
func (tr *tracker) cycle(s *scope, clause *pg.CTECycleClause, previous []*plan.Column) []plan.Expr {
	at := clause.Location
	row := tr.namedRow(tr.keys("cycle", clause.CycleColList, at))
	marks := tr.exprs(s, []*pg.Node{clause.CycleMarkValue, clause.CycleMarkDefault})
	markType := tr.unify(marks, "CYCLE", nil)
	mark := marks[1]
	if len(previous) > 0 {
		tr.query.Where = tr.operator("<>", at, previous[0], marks[0])
		previous = previous[1:]
		mark = &plan.Case{Operation: plan.Op(markType, tr.quantified("=", false, row, previous[0], at), marks[0], marks[1])}
	}
	tr.add("cycle mark", clause.CycleMarkColumn, mark, at)
	tr.add("cycle path", clause.CyclePathColumn, tr.path(previous, row, at), at)
	return marks
}

// keepAsWritten gives the query what is needed to print it with its clauses, in place of their meaning.
func (t *commonTable) keepAsWritten() {
	step := new(*t.terms[1])
	step.Hidden = len(t.addedNames())
	t.cte.Written = new(*t.cte.Query)
	t.cte.Written.SetOp = &plan.SetQuery{Operator: plan.Union, All: t.cte.Query.SetOp.All, Left: t.terms[0],
		Right: step}
	sp := spell()
	if search := t.syntax.SearchClause; search != nil {
		sp.addIf(search.SearchBreadthFirst, " SEARCH BREADTH").addIf(!search.SearchBreadthFirst, " SEARCH DEPTH")
		sp.add(" FIRST BY ", quotedNames(search.SearchColList), " SET ", parser.QuoteIdent(search.SearchSeqColumn))
	}
	if cycle := t.syntax.CycleClause; cycle != nil {
		sp.add(" CYCLE ", quotedNames(cycle.CycleColList), " SET ", parser.QuoteIdent(cycle.CycleMarkColumn))
		usual := plan.EqualLists(t.marks, []plan.Expr{plan.Bool(true), plan.Bool(false)})
		sp.addIf(!usual, " TO ", t.spellMark(0), " DEFAULT ", t.spellMark(1))
		sp.add(" USING ", parser.QuoteIdent(cycle.CyclePathColumn))
	}
	t.cte.Tracking = sp.call(types.Void)
}

// spellMark spells a value of CYCLE. The grammar takes only a constant there, with its type before it if need be.
func (t *commonTable) spellMark(i int) *spelling {
	clause := t.syntax.CycleClause
	text := exprText([]*pg.Node{clause.CycleMarkValue, clause.CycleMarkDefault}[i])
	if literal, typeName, typed := strings.Cut(text, "'::"); typed && !strings.Contains(typeName, "'") {
		text = typeName + " " + literal + "'"
	}
	return spell(text)
}
