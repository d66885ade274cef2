package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/ddl"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// replanAfter is how long a statement may take and still keep its plan. Past it, planning costs
// little beside running, and the tables may have outgrown the plan.
const replanAfter = 20 * time.Millisecond

var errResultChanged = pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type")

// prepared is a parsed statement, with what analysis has found out about it.
type prepared struct {
	syntax *parser.Statement
	// node is the statement: syntax's own, or one inside it. It is nil for an empty query.
	node *pg.Node
	// source is the text as the client sent it, if that is more than syntax's.
	source string
	params []*types.Type
	// body is set for a statement inside a routine.
	body *planner.Body
	// simple statements run once, and have told the client nothing about their result.
	simple bool

	// shape is settled by the first analysis.
	shape    Shape
	analyzed bool

	// plan holds for as long as the catalog agrees with reads, and the settings are those it was made under.
	plan          *plan.Plan
	reads         *catalog.Reads
	settings      *settings.Values
	callsRoutines bool
	// readsFiles says that the plan holds for one run only, as the files decide its columns.
	readsFiles bool

	created time.Time
	fromSQL bool
}

func newPrepared(syntax *parser.Statement, node *pg.Node) *prepared {
	return &prepared{syntax: syntax, node: node}
}

// inner returns a statement inside p, which has the same parameters and is run once.
func (p *prepared) inner(node *pg.Node) *prepared {
	return &prepared{syntax: p.syntax, node: node, params: p.params, body: p.body, simple: true}
}

func (p *prepared) text() string {
	if p.syntax == nil {
		return p.source
	}
	return cmp.Or(p.source, p.syntax.Text)
}

func (s *Session) statement(name string) (*prepared, error) {
	switch statement := s.statements[name]; {
	case statement != nil:
		return statement, nil
	case name == "":
		return nil, pgerr.New(pgerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, pgerr.New(pgerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

// prepare analyzes a statement, and keeps it under a name.
func (r *run) prepare(name string, statement *prepared) error {
	if err := r.analyze(statement); err != nil {
		return err
	}
	if i := slices.Index(statement.params, nil); i >= 0 {
		return pgerr.New(pgerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	if r.session.statements[name] != nil {
		return pgerr.New(pgerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	statement.created = time.Now()
	r.session.statements[name] = statement
	return nil
}

// isPlannable reports whether a statement is one that the planner takes.
func isPlannable(node *pg.Node) bool {
	switch n := node.GetNode().(type) {
	case *pg.Node_SelectStmt:
		first := n.SelectStmt
		for first.Larg != nil {
			first = first.Larg
		}
		return first.IntoClause == nil
	case *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt:
		return true
	}
	return false
}

// queryIn returns the part of a statement that can have parameters, or nil.
func queryIn(node *pg.Node) *pg.Node {
	switch n := node.GetNode().(type) {
	case *pg.Node_ExplainStmt:
		return queryIn(n.ExplainStmt.Query)
	case *pg.Node_CallStmt:
		return node
	case *pg.Node_DeclareCursorStmt:
		return n.DeclareCursorStmt.Query
	case *pg.Node_CreateTableAsStmt:
		return queryIn(n.CreateTableAsStmt.Query)
	}
	if isPlannable(node) || node.GetSelectStmt() != nil {
		return node
	}
	return nil
}

// analyze finds a statement's parameters and shape, and leaves the plan of its query in r.
func (r *run) analyze(statement *prepared) error {
	// DDL plans its own query. That is done here only for the sake of parameters.
	if query := queryIn(statement.node); query != nil && (!statement.simple || !ddl.Handles(statement.node)) {
		if err := r.planQuery(statement, query); err != nil {
			return err
		}
	}
	shape, err := r.describe(statement)
	if err != nil {
		return err
	}
	// What EXECUTE and FETCH return depends on what has their name at the time.
	followsName := statement.node.GetExecuteStmt() != nil || statement.node.GetFetchStmt() != nil
	if statement.analyzed && !statement.simple && !followsName && !sameTypes(shape, statement.shape) {
		return errResultChanged
	}
	statement.shape, statement.analyzed = shape, true
	return nil
}

func (r *run) planQuery(statement *prepared, query *pg.Node) error {
	current := r.snapshot().Catalog
	if statement.plan == nil || statement.readsFiles || statement.settings != r.settings || !current.Agrees(statement.reads) {
		r.planner.FixedParams = statement.simple
		var planned *plan.Plan
		reads, err := current.Record(func() (err error) {
			planned, err = r.planner.Plan(statement.syntax, query, statement.params)
			return err
		})
		if err != nil {
			return err
		}
		statement.plan, statement.params = planned, planned.Params
		statement.reads, statement.settings = reads, r.settings
		statement.callsRoutines, statement.readsFiles = r.callsRoutines, r.listings.consulted
	}
	if statement.callsRoutines {
		r.onRoutine()
	}
	r.plan = statement.plan
	return nil
}

func (r *run) describe(statement *prepared) (Shape, error) {
	switch n := statement.node.GetNode().(type) {
	case *pg.Node_VariableShowStmt:
		shape, _, err := r.session.show(n.VariableShowStmt.Name)
		return shape, err
	case *pg.Node_ExplainStmt:
		options, err := explainOptionsOf(n.ExplainStmt)
		return options.shape(), err
	case *pg.Node_CallStmt:
		var shape Shape
		for _, field := range r.plan.Procedure.Fields {
			shape.ReturnsRows = true
			shape.Columns = append(shape.Columns, Column{Name: field.Name, Type: field.Type.Underlying(), Mod: field.Mod})
		}
		return shape, nil
	case *pg.Node_FetchStmt:
		return r.session.fetchShape(n.FetchStmt), nil
	case *pg.Node_ExecuteStmt:
		if target := r.session.statements[n.ExecuteStmt.Name]; target != nil {
			return target.shape, nil
		}
	}
	if !isPlannable(statement.node) || !r.plan.ReturnsRows {
		return Shape{}, nil
	}
	shape := Shape{ReturnsRows: true, Columns: make([]Column, len(r.plan.Columns))}
	for i, c := range r.plan.Columns {
		shape.Columns[i] = Column{c.Name, c.Of, c.Mod, c.Table, int16(c.Attribute)}
		if c.Of.Base != nil { // Clients are told of a domain's base type.
			shape.Columns[i].Type, shape.Columns[i].Mod = c.Of.Underlying(), c.Of.BaseMod
		}
	}
	return shape, nil
}

func sameTypes(a, b Shape) bool {
	return a.ReturnsRows == b.ReturnsRows &&
		slices.EqualFunc(a.Columns, b.Columns, func(a, b Column) bool {
			return a.Name == b.Name && a.Type.OID == b.Type.OID && a.Mod == b.Mod
		})
}

// prepareSQL runs PREPARE.
func (r *run) prepareSQL(stmt *pg.PrepareStmt) error {
	statement := newPrepared(r.statement.syntax, stmt.Query)
	statement.fromSQL = true
	r.params = nil // Any that the PREPARE itself was given are not those of its statement.
	r.snapshot()
	for _, name := range stmt.Argtypes {
		t, _, err := r.planner.ResolveType(name.GetTypeName())
		if err != nil {
			return err
		}
		if t == types.Unknown {
			t = nil
		}
		statement.params = append(statement.params, t)
	}
	return r.prepare(stmt.Name, statement)
}

// follow turns r to the statement that an EXECUTE names, with its arguments.
func (r *run) follow(stmt *pg.ExecuteStmt) (*prepared, error) {
	target, err := r.session.statement(stmt.Name)
	if err != nil {
		return nil, err
	}
	if len(target.params) > 0 && len(stmt.Params) != len(target.params) {
		return nil, pgerr.New(pgerr.SyntaxError, `wrong number of parameters for prepared statement "%s"`, stmt.Name).
			WithDetail("Expected %d parameters but got %d.", len(target.params), len(stmt.Params))
	}
	if target.node.GetExecuteStmt() != nil {
		return nil, pgerr.Unsupported("EXECUTE of an EXECUTE")
	}
	r.snapshot()
	args := make([]*vector.Vector, len(target.params))
	for i, t := range target.params {
		if args[i], err = r.argument(stmt.Params[i], i, t); err != nil {
			return nil, err
		}
	}
	r.params, r.statement, r.plan = args, target, nil
	return target, nil
}

func (r *run) argument(node *pg.Node, index int, t *types.Type) (*vector.Vector, error) {
	given, err := r.planner.BindExpr(node, nil, nil, planner.ArgumentExpr)
	if err != nil {
		return nil, err
	}
	converted, err := r.planner.Assign(given, t, types.NoMod)
	if pgerr.Is(err, pgerr.DatatypeMismatch) {
		err = pgerr.New(pgerr.DatatypeMismatch, "parameter $%d of type %s cannot be coerced to the expected type %s", index+1, given.Type(), t).
			WithHint("You will need to rewrite or cast the expression.")
	}
	if err != nil {
		return nil, err
	}
	return eval.Scalar(r.executor().Context(), converted)
}

// deallocate runs DEALLOCATE, and returns the command tag.
func (s *Session) deallocate(name string) (string, error) {
	if name == "" {
		maps.DeleteFunc(s.statements, func(name string, _ *prepared) bool { return name != "" })
		return "DEALLOCATE ALL", nil
	}
	_, err := s.statement(name)
	s.CloseStatement(name)
	return "DEALLOCATE", err
}
