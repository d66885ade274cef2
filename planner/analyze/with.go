package analyze

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// commonTable is a WITH query as names see it. Under RECURSIVE it is analysed when first needed.
type commonTable struct {
	cte    *plan.CTE
	syntax *pg.CommonTableExpr
	owner  *scope
	// body is its own scope, from when its analysis starts.
	body *scope
	// seed is the non-recursive term, once that is known.
	seed *plan.Query
	// terms are the two sides of a query with SEARCH or CYCLE as they were written, and marks the values of CYCLE.
	terms []*plan.Query
	marks []plan.Expr
}

func (a *analyzer) with(s *scope, with *pg.WithClause) {
	var tables []*commonTable
	for _, node := range with.GetCtes() {
		syntax := node.GetCommonTableExpr()
		if slices.ContainsFunc(tables, func(t *commonTable) bool { return t.cte.Name == syntax.Ctename }) {
			panic(failure(syntax.Location, pgerr.DuplicateAlias, `WITH query name "%s" specified more than once`, syntax.Ctename))
		}
		cte := &plan.CTE{Name: syntax.Ctename, ColumnNames: parser.Names(syntax.Aliascolnames)}
		switch syntax.Ctematerialized {
		case pg.CTEMaterialize_CTEMaterializeAlways:
			cte.Keyword = "MATERIALIZED"
		case pg.CTEMaterialize_CTEMaterializeNever:
			cte.Keyword = "NOT MATERIALIZED"
		}
		tables = append(tables, &commonTable{cte: cte, syntax: syntax, owner: s})
	}
	for i, table := range tables {
		if s.ctes = tables[:i]; with.Recursive {
			s.ctes = tables
		}
		if table.body == nil {
			a.commonTable(table)
		}
	}
	s.ctes = tables
}

func (a *analyzer) commonTable(t *commonTable) {
	at, cte := t.syntax.Location, t.cte
	t.body = newScope(t.owner)
	if stmt := t.syntax.Ctequery.GetSelectStmt(); stmt != nil {
		if stmt.Op == pg.SetOperation_SETOP_UNION {
			t.body.recursion = t
		}
		cte.Query = a.resolved(a.query(stmt, t.body))
	} else if t.owner.parent != nil || a.recording != nil {
		panic(failure(at, pgerr.FeatureNotSupported, "WITH clause containing a data-modifying statement must be at the top level"))
	} else {
		cte.Query = a.statement(t.syntax.Ctequery, t.owner)
	}
	t.checkWidth(cte.Query)
	if cte.Recursive {
		t.checkRecursion()
		if a.Printing && t.addedNames() != nil {
			t.keepAsWritten()
		}
		a.checkHashable(cte.Query.SetOp)
	} else if t.addedNames() != nil {
		panic(t.notRecursive())
	}
	t.owner.query.With = append(t.owner.query.With, cte)
}

func (t *commonTable) checkWidth(q *plan.Query) {
	if width := len(q.Output()); len(t.cte.ColumnNames) > width {
		panic(failure(t.syntax.Location, pgerr.InvalidColumnReference, `WITH query "%s" has %d columns available but %d columns specified`,
			t.cte.Name, width, len(t.cte.ColumnNames)))
	}
}

func (t *commonTable) checkRecursion() {
	at, q := t.syntax.Location, t.cte.Query
	if q.OrderBy != nil || q.Limit != nil || q.Offset != nil {
		panic(failure(at, pgerr.FeatureNotSupported, "ORDER BY, LIMIT or OFFSET in a recursive query is not implemented"))
	}
	if len(q.SetOp.Right.Aggregates) > 0 && slices.ContainsFunc(q.SetOp.Right.From, func(item plan.FromItem) bool { return workingTable(item) != nil }) {
		panic(failure(at, pgerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term"))
	}
	t.checkPlacement(q.SetOp.Right, "")
	for i, seed := range t.seed.Output() {
		if overall := q.SetOp.Columns[i]; overall.Of != seed.Of || overall.Mod != seed.Mod {
			panic(failure(start(targetNode(t.syntax.Ctequery.GetSelectStmt().Larg, i)), pgerr.DatatypeMismatch, `recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
				t.cte.Name, i+1, seed.Of.NameWith(seed.Mod), overall.Of.NameWith(overall.Mod)).
				hint("Cast the output of the non-recursive term to the correct type."))
		}
	}
}

// checkHashable refuses a recursive UNION of the types that PostgreSQL cannot hash.
func (a *analyzer) checkHashable(set *plan.SetQuery) {
	for _, column := range set.Columns {
		name := cmp.Or(column.Of.Elem, column.Of).Name
		if !set.All && a.frozen == nil && slices.Contains([]string{"bit", "varbit", "money", "tsvector"}, name) {
			panic(failure(nowhere, pgerr.FeatureNotSupported, "could not implement recursive UNION").
				detail("All column datatypes must be hashable."))
		}
	}
}

const misplaced = `recursive reference to query "%s" must not appear %s`

// checkPlacement refuses a recursive reference where more rows of it could mean fewer of the result.
// within names such a construct that q is a part of, or is empty.
func (t *commonTable) checkPlacement(q *plan.Query, within string) {
	if set := q.SetOp; set != nil {
		name := set.Operator.String()
		t.checkPlacement(set.Left, inside(within, name, set.Operator != plan.Union && set.All))
		t.checkPlacement(set.Right, inside(within, name, set.Operator != plan.Union && set.All || set.Operator == plan.Except))
	}
	for _, item := range q.From {
		t.checkItemPlacement(item, within)
	}
}

func (t *commonTable) checkItemPlacement(item plan.FromItem, within string) {
	switch item := item.(type) {
	case *plan.CTERef:
		if item.CTE == t.cte && within != "" {
			panic(failure(t.syntax.Location, pgerr.InvalidRecursion, misplaced, t.cte.Name, "within "+within))
		}
	case *plan.QueryRef:
		t.checkPlacement(item.Query, within)
	case *plan.JoinRef:
		t.checkItemPlacement(item.Left, inside(within, "an outer join", item.Kind&plan.RightJoin != 0))
		within = inside(within, "the right side of an ASOF JOIN", item.AsOf != nil)
		t.checkItemPlacement(item.Right, inside(within, "an outer join", item.Kind&plan.LeftJoin != 0))
	}
}

func inside(outer, construct string, applies bool) string {
	if applies {
		return construct
	}
	return outer
}

// workingTable returns the recursive reference that is item or is joined in it, or nil.
func workingTable(item plan.FromItem) *plan.CTERef {
	switch item := item.(type) {
	case *plan.CTERef:
		if item.Working {
			return item
		}
	case *plan.JoinRef:
		return cmp.Or(workingTable(item.Left), workingTable(item.Right))
	}
	return nil
}

func (s *scope) findCommonTable(name string) *commonTable {
	for ; s != nil; s = s.parent {
		for _, t := range s.ctes {
			if t.cte.Name == name {
				return t
			}
		}
	}
	return nil
}

// commonTableRef returns a reference to a WITH query, and the columns that it offers.
func (a *analyzer) commonTableRef(s *scope, t *commonTable, at int32) (*plan.CTERef, []*plan.Column) {
	if t.body == nil {
		a.commonTable(t)
	}
	ref, q := &plan.CTERef{CTE: t.cte}, t.cte.Query
	switch {
	case q == nil:
		t.checkSelfReference(s, at)
		ref.Working, t.cte.Recursive, q = true, true, a.resolved(t.seed)
		t.checkWidth(q)
	case q.Write != nil && !q.Write.Modify.Returning:
		panic(failure(at, pgerr.FeatureNotSupported, `WITH query "%s" does not have a RETURNING clause`, t.cte.Name))
	default:
		t.cte.References++
	}
	columns := copyColumns(q.Output())
	for i, name := range t.cte.ColumnNames {
		columns[i].Name = name
	}
	return ref, columns
}

func (t *commonTable) checkSelfReference(s *scope, at int32) {
	name, inExpression := t.cte.Name, false
	for ; s != nil && s != t.body; s = s.parent {
		inExpression = inExpression || s.inExpression
	}
	switch {
	case s == nil && t.syntax.Ctequery.GetSelectStmt() == nil:
		panic(failure(at, pgerr.InvalidRecursion, `recursive query "%s" must not contain data-modifying statements`, name))
	case s == nil:
		panic(failure(at, pgerr.FeatureNotSupported, "mutual recursion between WITH items is not implemented"))
	case t.body.recursion == nil:
		panic(failure(t.syntax.Location, pgerr.InvalidRecursion, `recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, name))
	case t.seed == nil:
		panic(failure(at, pgerr.InvalidRecursion, misplaced, name, "within its non-recursive term"))
	case inExpression:
		panic(failure(at, pgerr.InvalidRecursion, misplaced, name, "within a subquery"))
	case t.cte.Recursive:
		panic(failure(at, pgerr.InvalidRecursion, misplaced, name, "more than once"))
	}
}

func copyColumns(columns []*plan.Column) []*plan.Column {
	copies := make([]*plan.Column, len(columns))
	for i, column := range columns {
		copies[i] = plan.NewColumn(column.Name, column)
		copies[i].Collation = column.Collation.AsColumn()
	}
	return copies
}
