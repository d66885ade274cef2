package analyze

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Purpose says what an expression outside any query is for.
type Purpose uint8

// The purposes.
const (
	DefaultExpr Purpose = iota
	CheckExpr
	GeneratedExpr
	IndexExpr
	IndexPredicate
	ArgumentExpr  // of EXECUTE
	TransformExpr // the USING of ALTER COLUMN TYPE
	CopyWhere
	StatisticsExpr
)

var defaultClause = clause{name: "DEFAULT expressions", stored: "DEFAULT expression"}

// purposes has each purpose's clause, its name if it must be boolean, and its complaint if it must be immutable.
var purposes = [...]struct {
	clause
	condition, mutable string
}{
	DefaultExpr:    {clause: defaultClause},
	CheckExpr:      {clause{name: "check constraints", stored: "check constraint"}, "CHECK", ""},
	GeneratedExpr:  {clause{name: "column generation expressions", stored: "column generation expression"}, "", "generation expression is not immutable"},
	IndexExpr:      {clause{name: "index expressions", stored: "index expression"}, "", "functions in index expression must be marked IMMUTABLE"},
	IndexPredicate: {clause{name: "index predicates", stored: "index predicate"}, "WHERE", "functions in index predicate must be marked IMMUTABLE"},
	ArgumentExpr:   {clause: clause{name: "EXECUTE parameters", stored: "EXECUTE parameter"}},
	TransformExpr:  {clause: clause{name: "transform expressions", stored: "transform expression"}},
	StatisticsExpr: {clause: clause{name: "statistics expressions", stored: "statistics expression"}},
	CopyWhere:      {clause{name: "COPY FROM WHERE conditions", stored: "COPY FROM WHERE condition"}, "WHERE", ""},
}

// rowScope returns a scope in which row stands for the columns of table, which may be nil.
func (a *analyzer) rowScope(table *plan.Table, row []*plan.Column, c clause) *scope {
	s := newScope(nil)
	s.clause = c
	if table == nil || row == nil {
		return s
	}
	r, frozen := &relation{name: table.Name, schema: table.Schema, item: new(plan.JoinRef)}, []plan.BoundColumn(nil)
	if a.frozen != nil {
		r.anyName, frozen = true, a.frozen.Own
	}
	if c == purposes[CheckExpr].clause || c == purposes[GeneratedExpr].clause {
		r.owner = table
	}
	found := a.columnsOf(table, frozen)
	r.names = found.names
	for _, ordinal := range found.ordinals {
		r.columns = append(r.columns, row[ordinal])
	}
	s.visible = []*relation{a.declare(s, r)}
	return s
}

func (a *analyzer) purposeExpr(node *pg.Node, table *plan.Table, row []*plan.Column, purpose Purpose) plan.Expr {
	p := purposes[purpose]
	e := a.expr(a.rowScope(table, row, p.clause), node)
	if p.condition != "" {
		e = a.require(e, types.Bool, p.condition, start(node))
	}
	if p.mutable != "" && plan.Contains(e, isMutable) {
		panic(failure(nowhere, pgerr.InvalidObjectDefinition, "%s", p.mutable))
	}
	return e
}

// isMutable reports whether e itself can give another value later. The check of a domain can only fail.
func isMutable(e plan.Expr) bool {
	if cast, ok := e.(*plan.Cast); ok && cast.Entry == function.ToDomain {
		return false
	}
	return plan.VolatilityOf(e) != function.Immutable
}

// BindExpr analyses an expression over row, which stands for the columns of table; both may be nil.
// A bare literal comes back with no type, for Assign to give it one.
func (env *Environment) BindExpr(node *pg.Node, table *plan.Table, row []*plan.Column, purpose Purpose) (e plan.Expr, err error) {
	defer catch(&err)
	return env.newAnalyzer(nil).purposeExpr(node, table, row, purpose), nil
}

// DefineExpr checks an expression that belongs to a table, and returns it for storing.
// column is the one that a default or generation expression fills.
func (env *Environment) DefineExpr(node *pg.Node, table *plan.Table, purpose Purpose, column *plan.TableColumn) (stored *plan.StoredSQL, err error) {
	defer catch(&err)
	a := env.newAnalyzer(nil)
	a.recording = new(plan.StoredSQL)
	var row []*plan.Column
	if table != nil {
		row = plan.RowOf(table)
	}
	e := a.purposeExpr(node, table, row, purpose)
	if column != nil {
		a.assign(e, column, "default expression", nowhere)
	}
	for _, u := range a.uses {
		source := table.Columns[slices.Index(row, u.column)]
		if purpose == GeneratedExpr && (source.Generated != nil || source.ID == column.ID) {
			panic(failure(u.location, pgerr.InvalidObjectDefinition, `cannot use generated column "%s" in column generation expression`, source.Name).
				detail("A generated column cannot reference another generated column."))
		}
		if bound := (plan.BoundColumn{ID: source.ID, Name: source.Name, Used: true}); !slices.Contains(a.recording.Own, bound) {
			a.recording.Own = append(a.recording.Own, bound)
		}
	}
	stored = a.recording
	stored.Text = exprText(node)
	// The text comes from the library's printer, which is not trusted to have kept the meaning.
	same := func(e plan.Expr) plan.Expr { return e }
	if purposes[purpose].condition != "" {
		same = func(e plan.Expr) plan.Expr { return a.require(e, types.Bool, "CHECK", nowhere) }
	}
	if !plan.Equal(a.storedExpr(stored, table, row, same), e) {
		return nil, pgerr.Unsupported("storing the expression %s", stored.Text)
	}
	return stored, nil
}

// exprText prints syntax with the parser's own printer.
func exprText(node *pg.Node) string {
	tree, err := pg.Parse(exprPrefix + "1")
	check(nowhere, err)
	tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val = node
	text, err := parser.Deparse(tree)
	check(nowhere, err)
	return strings.TrimPrefix(text, exprPrefix)
}

// exprPrefix makes a statement of an expression.
const exprPrefix = "SELECT "

// storedExpr analyses a stored expression, and converts it with finish while its literals are still frozen.
func (a *analyzer) storedExpr(stored *plan.StoredSQL, table *plan.Table, row []*plan.Column, finish func(plan.Expr) plan.Expr) (e plan.Expr) {
	if stored == nil {
		return nil
	}
	a.replay(stored, exprPrefix, func(stmt *pg.Node) {
		node := stmt.GetSelectStmt().TargetList[0].GetResTarget().Val
		e = finish(a.expr(a.rowScope(table, row, purposes[CheckExpr].clause), node))
	})
	return e
}

func (a *analyzer) storedCondition(stored *plan.StoredSQL, table *plan.Table, row []*plan.Column) plan.Expr {
	return a.storedExpr(stored, table, row, func(e plan.Expr) plan.Expr { return a.require(e, types.Bool, "CHECK", nowhere) })
}

func (a *analyzer) storedValue(stored *plan.StoredSQL, table *plan.Table, row []*plan.Column, column *plan.TableColumn) plan.Expr {
	return a.storedExpr(stored, table, row, func(e plan.Expr) plan.Expr { return a.assign(e, column, "default expression", nowhere) })
}

// BindStored analyses a stored expression over row, which stands for the columns of table.
func (env *Environment) BindStored(stored *plan.StoredSQL, table *plan.Table, row []*plan.Column) (e plan.Expr, err error) {
	defer catch(&err)
	a := env.newAnalyzer(nil)
	return a.storedExpr(stored, table, row, a.known), nil
}

// Default returns what a column gets when a row gives it no value.
func (env *Environment) Default(table *plan.Table, ordinal int) (e plan.Expr, err error) {
	defer catch(&err)
	return env.newAnalyzer(nil).columnDefault(table, ordinal), nil
}

func (a *analyzer) columnDefault(table *plan.Table, ordinal int) plan.Expr {
	switch column := &table.Columns[ordinal]; {
	case column.Identity != 0:
		next := a.builtin(plan.NextIdentity, nowhere, plan.Int(types.Regclass, int64(column.Sequence)))
		return a.assign(next, column, "default expression", nowhere)
	case column.Default != nil:
		return a.storedValue(column.Default, table, nil, column)
	case column.Type.Base != nil && table.Kind != plan.Domain:
		return a.assign(a.columnDefault(a.Catalog.Domain(column.Type), 0), column, "default expression", nowhere)
	default:
		return plan.Null(column.Type)
	}
}

// Rules returns a table's generated columns, checks and unique keys.
func (env *Environment) Rules(table *plan.Table) (rules *plan.RowRules, err error) {
	defer catch(&err)
	return env.newAnalyzer(nil).rules(table), nil
}

func (a *analyzer) rules(table *plan.Table) *plan.RowRules {
	row := plan.RowOf(table)
	rules := &plan.RowRules{Row: row}
	for i := range table.Columns {
		rules.Generated = append(rules.Generated, a.storedValue(table.Columns[i].Generated, table, row, &table.Columns[i]))
	}
	for _, constraint := range table.Checks {
		rules.Checks = append(rules.Checks, a.storedCondition(constraint.Condition, table, row))
	}
	bindKeys := func(predicate *plan.StoredSQL, keys ...plan.UniqueKey) plan.UniqueRule {
		rule := plan.UniqueRule{Predicate: a.storedCondition(predicate, table, row)}
		for _, key := range keys {
			if key.Expr == nil {
				rule.Keys = append(rule.Keys, row[table.Ordinal(key.ID)])
			} else {
				rule.Keys = append(rule.Keys, a.storedExpr(key.Expr, table, row, a.known))
			}
		}
		return rule
	}
	for _, unique := range table.Uniques {
		rules.Uniques = append(rules.Uniques, bindKeys(unique.Predicate, unique.Keys...))
	}
	for _, key := range table.Computed {
		rules.Computed = append(rules.Computed, bindKeys(key.Predicate, key.UniqueKey))
	}
	// The query that writes the row declares these columns anew.
	for _, column := range row {
		delete(a.definitions, column)
	}
	return rules
}
