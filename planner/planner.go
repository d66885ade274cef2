// Package planner turns a syntax tree into a plan, in three steps with a package each: analyze
// resolves names and types, lower builds operators, and optimize rewrites them.
// It is a part of the server, not an API.
package planner

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/analyze"
	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/lower"
	"github.com/orieldb/oriel/planner/optimize"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Planner plans statements for one session.
type Planner struct {
	Catalog   plan.Catalog
	Functions *function.Registry
	Env       *types.Env
	// RowOffsets allows frame offsets that read the row.
	RowOffsets bool
	// FixedParams refuses parameters beyond those given, as a simple query has none.
	FixedParams bool
	// Printing gives results that can be printed back as they were written, and cannot be run.
	Printing bool
	// Body is set for a statement inside a routine.
	Body *Body
	// OnRoutine, if set, is told of each call of a user's routine that is not inlined.
	OnRoutine func()
	// Fold evaluates an expression of constants.
	Fold func(plan.Expr) (*vector.Vector, error)
	// Files describes what read_parquet names.
	Files plan.Files
	// Data has the statistics by which joins are ordered.
	Data cost.Data
	// AsWritten keeps joins in their written order and subqueries as they are.
	AsWritten bool
}

// Purpose says what an expression outside any query is for.
type Purpose = analyze.Purpose

// The purposes.
const (
	DefaultExpr    = analyze.DefaultExpr
	CheckExpr      = analyze.CheckExpr
	GeneratedExpr  = analyze.GeneratedExpr
	IndexExpr      = analyze.IndexExpr
	IndexPredicate = analyze.IndexPredicate
	ArgumentExpr   = analyze.ArgumentExpr
	TransformExpr  = analyze.TransformExpr
	CopyWhere      = analyze.CopyWhere
	StatisticsExpr = analyze.StatisticsExpr
)

func (p *Planner) analyzer() *analyze.Environment {
	return &analyze.Environment{
		Catalog: p.Catalog, Functions: p.Functions, Env: p.Env, RowOffsets: p.RowOffsets, FixedParams: p.FixedParams,
		Printing: p.Printing, Files: p.Files,
		Body: p.Body, OnRoutine: p.OnRoutine,
	}
}

// Plan plans a SELECT, INSERT, UPDATE, DELETE or MERGE that is, or is inside, stmt.
// Parameters that have no type in params get one from their use.
func (p *Planner) Plan(stmt *parser.Statement, node *pg.Node, params []*types.Type) (*plan.Plan, error) {
	analysed, err := p.analyzer().Statement(stmt, node, params)
	if err != nil {
		return nil, err
	}
	return p.finish(analysed)
}

// PlanView plans the stored query of a view or a materialized view.
func (p *Planner) PlanView(view *plan.Table) (*plan.Plan, error) {
	analysed, err := p.analyzer().View(view)
	if err != nil {
		return nil, err
	}
	return p.finish(analysed)
}

// Updatable says, for each column of a view, whether a write can set it. It is nil if the view takes no writes.
func (p *Planner) Updatable(view *plan.Table) []bool { return p.analyzer().Updatable(view) }

// ViewQuery returns the stored query of a view, analysed but not planned, for printing.
func (p *Planner) ViewQuery(view *plan.Table) (*plan.Query, error) {
	analysed, err := p.analyzer().View(view)
	if err != nil {
		return nil, err
	}
	return analysed.Query, nil
}

func (p *Planner) finish(analysed *analyze.Result) (*plan.Plan, error) {
	for _, need := range analysed.Needs {
		if err := p.Catalog.Check(need); err != nil {
			return nil, err
		}
	}
	for _, need := range analysed.Needs {
		if table := need.Table; table.Files != nil {
			var err error
			if table.Rows, err = p.Files.Rows(table.Files); err != nil {
				return nil, err
			}
		}
	}
	q := analysed.Query
	root := optimize.Plan(lower.Query(q), optimize.Environment{
		Evaluate: p.Fold, Data: p.Data, Functions: p.Functions, Env: p.Env, AsWritten: p.AsWritten,
		BindStored: p.BindStored,
	})
	stmt := &plan.Plan{
		Root: root, Columns: q.Output(), Params: analysed.Params, Command: "SELECT", ReturnsRows: true,
		Writes: analysed.Writes,
	}
	if analysed.Procedure != nil {
		stmt.Command, stmt.Procedure = "CALL", analysed.Procedure
	}
	if analysed.IdleCommand != "" {
		stmt.Command, stmt.ReturnsRows = analysed.IdleCommand, false
	}
	if q.Write != nil {
		stmt.Command, stmt.ReturnsRows = q.Write.Command, q.Write.Modify.Returning
	}
	return stmt, nil
}

// ResolveType returns the type and modifier that a name spells.
func (p *Planner) ResolveType(name *pg.TypeName) (*types.Type, types.Mod, error) {
	return p.analyzer().ResolveType(name)
}

// DefineView checks the query of CREATE [MATERIALIZED] VIEW, and returns it for storing, with its columns.
func (p *Planner) DefineView(stmt *parser.Statement) (*plan.StoredSQL, []*plan.Column, error) {
	return p.analyzer().DefineView(stmt)
}

// DefineExpr checks an expression that belongs to a table, and returns it for storing.
// column is the one that a default or generation expression fills.
func (p *Planner) DefineExpr(node *pg.Node, table *plan.Table, purpose Purpose, column *plan.TableColumn) (*plan.StoredSQL, error) {
	return p.analyzer().DefineExpr(node, table, purpose, column)
}

// BindStored binds a stored expression over row, which stands for the columns of table.
func (p *Planner) BindStored(stored *plan.StoredSQL, table *plan.Table, row []*plan.Column) (plan.Expr, error) {
	return p.analyzer().BindStored(stored, table, row)
}

// BindExpr binds an expression over row, which stands for the columns of table; both may be nil.
// A bare literal comes back with no type, for Assign to give it one.
func (p *Planner) BindExpr(node *pg.Node, table *plan.Table, row []*plan.Column, purpose Purpose) (plan.Expr, error) {
	return p.analyzer().BindExpr(node, table, row, purpose)
}

// Rules returns a table's generated columns, checks and unique keys.
func (p *Planner) Rules(table *plan.Table) (*plan.RowRules, error) { return p.analyzer().Rules(table) }

// Default returns what a column gets when a row gives it no value.
func (p *Planner) Default(table *plan.Table, ordinal int) (plan.Expr, error) {
	return p.analyzer().Default(table, ordinal)
}

// Assign converts e as storing it in a column of this type would.
func (p *Planner) Assign(e plan.Expr, to *types.Type, mod types.Mod) (plan.Expr, error) {
	return p.analyzer().Assign(e, to, mod)
}

// DomainRules are the constraints of a domain, bound to one column.
type DomainRules = analyze.DomainRules

// DomainRules returns what a value must satisfy to be of a domain.
func (p *Planner) DomainRules(t *types.Type) (*DomainRules, error) {
	return p.analyzer().DomainRules(t)
}

// ResolveCollation returns the collation of a name. It is nil for "default".
func ResolveCollation(name []*pg.Node) (*collation.Collation, error) {
	return analyze.ResolveCollation(name)
}
