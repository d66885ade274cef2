package analyze

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// scope is one level of query.
type scope struct {
	parent *scope
	depth  int
	query  *plan.Query
	// visible are the FROM items that the clause being analysed can see, out of all so far.
	visible, all []*relation
	ctes         []*commonTable
	clause       clause
	// inExpression is set for a subquery that is part of an expression.
	inExpression bool
	// qualifying is set inside QUALIFY, where the names of outputs can be used.
	qualifying bool
	// recursion is set for the UNION of a WITH RECURSIVE.
	recursion *commonTable
	// groupingSets is set if GROUP BY has ROLLUP, CUBE or GROUPING SETS.
	groupingSets bool
	// groupings holds the arguments of each GROUPING call until GROUP BY is known.
	groupings []pendingGrouping
	// sets has the location of each call of a set-returning function.
	sets       []int32
	subqueries []writtenSubquery
	// volatileTargets has the syntax of the outputs that call a volatile function, by their indexes.
	volatileTargets map[int]*pg.Node
	// verb is the result of merge_action().
	verb *plan.Column
	// asOfs and gapCalls are checked once the whole query is known.
	asOfs    []*pendingAsOf
	gapCalls []gapCall
	// pattern is set inside the DEFINE or MEASURES of a row pattern.
	pattern *patternScope
}

func newScope(parent *scope) *scope {
	s := &scope{parent: parent, query: new(plan.Query)}
	if parent != nil {
		s.depth = parent.depth + 1
	}
	return s
}

// clause says where an expression stands, and so what it may contain.
type clause struct {
	name                      string
	aggregates, windows, sets bool
	// stored names an expression that belongs to a table, and so can have no subquery.
	stored string
}

var (
	selectList    = clause{name: "SELECT", aggregates: true, windows: true, sets: true}
	whereClause   = clause{name: "WHERE"}
	havingClause  = clause{name: "HAVING", aggregates: true}
	qualifyClause = clause{name: "QUALIFY", aggregates: true, windows: true}
	groupByClause = clause{name: "GROUP BY", sets: true}
	windowClause  = clause{name: "window definitions", aggregates: true, sets: true}
	joinClause    = clause{name: "JOIN conditions"}
	fromFunction  = clause{name: "functions in FROM", sets: true}
	fromSubquery  = clause{name: "FROM clause of their own query level"}
	valuesClause  = clause{name: "VALUES"}
	filterClause  = clause{name: "FILTER"}
)

// enter sets the clause, and returns the function that restores the previous one.
func (s *scope) enter(c clause) func() {
	previous := s.clause
	s.clause = c
	return func() { s.clause = previous }
}

// relation is a FROM item as names see it.
type relation struct {
	// owner is set in an expression that belongs to a table, and may read its tableoid.
	owner        *plan.Table
	name, schema string
	names        []string
	columns      []*plan.Column
	// added are the columns that a table has gained since the stored SQL was written. Only its whole row has them.
	added []*plan.Column
	item  plan.FromItem
	scope *scope
	// qualifiedOnly hides the columns from bare names and from *, as a JOIN does for its sides.
	qualifiedOnly bool
	// usingAlias is set for the name that follows JOIN … USING (…) AS.
	usingAlias bool
	// anyName is set for the table of a stored expression, which may have been renamed since.
	anyName bool
	// nullable is set below the optional side of an outer join.
	nullable bool
	// scanned is set for a table whose rows come from a scan, and so have a ctid.
	scanned bool
	// exists, if set, says whether there is a row, as for old and new in RETURNING.
	exists plan.Expr
	// unstarred counts the last columns that * leaves out.
	unstarred int
	// barred says why a LATERAL reference to it is not allowed just now.
	barred string
	// asOf is set while the ASOF after the relation may still turn out to be its alias.
	asOf *pendingAsOf
}

// definition says what a column is.
type definition struct {
	scope *scope
	role  role
	// bound is marked as used when SQL that is being stored reads the column.
	bound *plan.BoundColumn
	// merged is the value of a column that USING makes of two.
	merged plan.Expr
	// value, if set, gives what the column stands for: it is one of a view that is being written.
	value func() plan.Expr
}

type role uint8

const (
	inputColumn role = iota
	aggregateResult
	windowResult
)

type use struct {
	column   *plan.Column
	location int32
}

// use logs a reference to a column, and returns the column.
func (a *analyzer) use(column *plan.Column, at int32) *plan.Column {
	if bound := a.definitions[column].bound; bound != nil {
		bound.Used = true
	}
	a.noteRead(column)
	a.uses = append(a.uses, use{column, at})
	return column
}

// read is use for a column that the text names.
func (a *analyzer) read(column *plan.Column, at int32) plan.Expr {
	if value := a.definitions[a.use(column, at)].value; value != nil {
		return value()
	}
	return column
}

// findUse returns the first reference since mark to a column of s that has the given role.
func (a *analyzer) findUse(mark int, s *scope, r role) (use, bool) {
	for _, u := range a.uses[mark:] {
		if d := a.definitions[u.column]; d.scope == s && d.role == r {
			return u, true
		}
	}
	return use{}, false
}

// declare makes a relation known to its scope, though not yet visible.
func (a *analyzer) declare(s *scope, r *relation) *relation {
	for _, column := range r.columns {
		if _, known := a.definitions[column]; !known {
			a.definitions[column] = definition{scope: s}
		}
	}
	r.scope, s.all = s, append(s.all, r)
	return r
}

// column returns the column of this name, or nil.
func (r *relation) column(name string, at int32) *plan.Column {
	i := slices.Index(r.names, name)
	if i < 0 {
		return nil
	}
	if slices.Contains(r.names[i+1:], name) {
		panic(ambiguousColumn(name, at))
	}
	r.checkAllowed(at)
	return r.columns[i]
}

func (r *relation) isJoin() bool {
	join, ok := r.item.(*plan.JoinRef)
	return ok && join.Left != nil
}

func (r *relation) checkAllowed(at int32) {
	if r.barred != "" {
		panic(failure(at, pgerr.InvalidColumnReference, `invalid reference to FROM-clause entry for table "%s"`, r.name).detail("%s", r.barred))
	}
}

func ambiguousColumn(name string, at int32) bailout {
	return failure(at, pgerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
}

// localColumn resolves a bare name at this level only.
func (s *scope) localColumn(name string, at int32) (found *plan.Column) {
	for _, r := range s.visible {
		if r.qualifiedOnly {
			continue
		}
		if column := r.column(name, at); column != nil {
			if found != nil {
				panic(ambiguousColumn(name, at))
			}
			found = column
		}
	}
	return found
}

// findRelation resolves a possibly qualified table name, innermost level first.
func (s *scope) findRelation(path []string, at int32) *relation {
	name, schema := path[len(path)-1], ""
	if len(path) > 1 {
		schema = path[len(path)-2]
	}
	for ; s != nil; s = s.parent {
		var found *relation
		for _, r := range s.visible {
			if !r.anyName && (r.name != name || schema != "" && r.schema != schema) {
				continue
			}
			if found != nil {
				panic(failure(at, pgerr.AmbiguousAlias, `table reference "%s" is ambiguous`, name))
			}
			found = r
		}
		for i := 0; found == nil && name == parser.AsOfAlias && schema == "" && i < len(s.visible); i++ {
			if s.visible[i].takeAsOfAlias() {
				found = s.visible[i]
			}
		}
		if found != nil {
			found.checkAllowed(at)
			return found
		}
	}
	return nil
}

func (a *analyzer) mustFindRelation(s *scope, path []string, at int32) *relation {
	if len(path) > 3 {
		panic(tooManyDots(path, at))
	}
	if len(path) == 3 {
		a.checkDatabase(path[0], path, at)
	}
	if r := s.findRelation(path, at); r != nil {
		return r
	}
	name := path[len(path)-1]
	invalid := failure(at, pgerr.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name)
	for ; s != nil; s = s.parent {
		for _, r := range s.all {
			if r.name == name {
				panic(invalid.detail(`There is an entry for table "%s", but it cannot be referenced from this part of the query.`, name))
			}
			if table, ok := r.item.(*plan.TableRef); ok && table.Table.Name == name {
				panic(invalid.hint(`Perhaps you meant to reference the table alias "%s".`, r.name))
			}
		}
	}
	panic(failure(at, pgerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, name))
}

func tooManyDots(path []string, at int32) bailout {
	return failure(at, pgerr.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(path, "."))
}

func (a *analyzer) checkDatabase(database string, path []string, at int32) {
	if a.frozen == nil && database != a.Catalog.Database() {
		panic(failure(at, pgerr.FeatureNotSupported, "cross-database references are not implemented: %s", strings.Join(path, ".")))
	}
}
