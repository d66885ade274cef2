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

// This file analyses the statements inside routines, whose names can mean variables.

// Body is what a statement of a routine can see besides the database.
type Body struct {
	Variables Variables
	Conflict  Conflict
	// Assigned is set for an assignment to a part of a variable, which comes as an UPDATE of this value.
	Assigned plan.Expr
	// Frozen says what names meant when a body in RETURN or BEGIN ATOMIC was written.
	// Recording collects that for a new one.
	Frozen, Recording *plan.StoredSQL
}

// Variables resolves the variables of a routine.
type Variables interface {
	// Named returns the variable that a dotted name starts with, and the number of parts that takes.
	// It returns nil if there is none. A last part that is empty stands for a star.
	Named(path []string) (value plan.Expr, used int, err error)
	// Numbered returns $n, or nil.
	Numbered(n int) plan.Expr
}

// Conflict says what a name means that is both a column and a variable.
type Conflict uint8

// The choices.
const (
	RefuseConflict Conflict = iota
	UseVariable
	UseColumn
)

// BodyStatement is one statement of a routine. Node is that of Syntax, or one inside it.
type BodyStatement struct {
	Syntax *parser.Statement
	Node   *pg.Node
}

// arguments are the variables of a routine in SQL.
type arguments struct {
	routine string
	names   []string
	values  []plan.Expr
}

func (v *arguments) Named(path []string) (plan.Expr, int, error) {
	if len(path) > 1 && path[0] == v.routine && path[1] != "" && slices.Contains(v.names, path[1]) {
		return v.values[slices.Index(v.names, path[1])], 2, nil
	}
	i := slices.Index(v.names, path[0])
	if i < 0 || path[0] == "" || len(path) > 1 && !v.values[i].Type().Underlying().IsRow() {
		return nil, 0, nil
	}
	return v.values[i], 1, nil
}

func (v *arguments) Numbered(n int) plan.Expr {
	if n < 1 || n > len(v.values) {
		return nil
	}
	return v.values[n-1]
}

// ParseBody returns the statements of a routine in SQL. args stand for its inputs.
func ParseBody(r *plan.Routine, args []plan.Expr) ([]BodyStatement, *Body, error) {
	variables := &arguments{routine: r.Name, values: args}
	for _, param := range r.Inputs() {
		variables.names = append(variables.names, param.Name)
	}
	body := &Body{Variables: variables, Conflict: UseColumn, Frozen: r.Body}
	text, grammar := r.Source, parser.CurrentGrammar
	if r.Body != nil {
		text, grammar = r.Body.Text, r.Body.Grammar
	}
	list, err := grammar.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	var statements []BodyStatement
	for _, syntax := range list {
		statements = append(statements, BodyStatement{syntax, syntax.Node})
	}
	if r.Body != nil {
		create := list[0].Node.GetCreateFunctionStmt()
		variables.routine = lastName(create.Funcname) // It may have been renamed since.
		statements = standardBody(list[0], create.SqlBody)
	}
	return statements, body, nil
}

// standardBody returns the statements of BEGIN ATOMIC, or RETURN as a SELECT.
func standardBody(syntax *parser.Statement, body *pg.Node) (list []BodyStatement) {
	nodes := []*pg.Node{body}
	if block := body.GetList(); block != nil {
		nodes = block.Items[0].GetList().GetItems()
	}
	for _, node := range nodes {
		if value := node.GetReturnStmt().GetReturnval(); value != nil {
			node = &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{
				TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(value, start(value))}, Op: pg.SetOperation_SETOP_NONE,
			}}}
		}
		list = append(list, BodyStatement{syntax, node})
	}
	return list
}

func (a *analyzer) enterBody(body *Body) {
	if body != nil {
		a.body, a.frozen, a.recording = body, body.Frozen, body.Recording
	}
}

// bodyStatement analyses what a statement can be, at its top, besides a query or a write.
func (a *analyzer) bodyStatement(node *pg.Node) *plan.Query {
	switch {
	case node.GetCallStmt() != nil:
		return a.procedureCall(node.GetCallStmt().Funccall)
	case a.body != nil && a.body.Assigned != nil:
		return a.partAssignment(node.GetUpdateStmt().TargetList[0].GetResTarget())
	}
	return a.statement(node, nil)
}

// reference resolves a name that may mean a column or a variable.
func (a *analyzer) reference(s *scope, ref *pg.ColumnRef) plan.Expr {
	if a.body == nil {
		return a.columnRef(s, ref)
	}
	path := parser.Names(ref.Fields)
	var variable, column plan.Expr
	variableErr := attempt(func() { variable = a.variable(path, ref.Location) })
	if variable == nil && variableErr == nil {
		return a.columnRef(s, ref)
	}
	columnErr := error(pgerr.New(pgerr.UndefinedColumn, ""))
	if a.body.Conflict != UseVariable {
		mark := len(a.uses)
		columnErr = attempt(func() { column = a.columnRef(s, ref) })
		if column == nil {
			a.uses = a.uses[:mark]
		}
	}
	switch {
	case pgerr.Is(columnErr, pgerr.UndefinedColumn) || pgerr.Is(columnErr, pgerr.UndefinedTable):
		check(nowhere, variableErr)
		return variable
	case columnErr == nil && variable != nil && a.body.Conflict == RefuseConflict:
		panic(ambiguousColumn(strings.Join(path, "."), ref.Location).
			detail("It could refer to either a PL/pgSQL variable or a table column."))
	}
	check(nowhere, columnErr)
	return column
}

// attempt returns the error with which some analysis bails out.
func attempt(analyse func()) (err error) {
	defer catch(&err)
	analyse()
	return nil
}

// variable returns a variable, or a field of it, or nil.
func (a *analyzer) variable(path []string, at int32) plan.Expr {
	e, used, err := a.body.Variables.Named(path)
	check(nowhere, err)
	for i := used; e != nil && i < len(path) && path[i] != ""; i++ {
		e = a.selectField(e, path[i], at)
	}
	return e
}

// starredVariable returns the variable in v.*, unless a relation has that name, or nil.
func (a *analyzer) starredVariable(s *scope, ref *pg.ColumnRef) plan.Expr {
	path := parser.Names(ref.GetFields())
	if a.body == nil || len(path) < 2 || !endsInStar(ref.Fields) || s.findRelation(path[:len(path)-1], ref.Location) != nil {
		return nil
	}
	return a.variable(path, ref.Location)
}

func (a *analyzer) numberedVariable(ref *pg.ParamRef) plan.Expr {
	e := a.body.Variables.Numbered(int(ref.Number))
	if e == nil {
		panic(failure(ref.Location, pgerr.UndefinedParameter, "there is no parameter $%d", ref.Number))
	}
	return e
}

// partAssignment is a query of a variable's new value, after an assignment to an element or a field.
func (a *analyzer) partAssignment(target *pg.ResTarget) *plan.Query {
	s, whole := newScope(nil), a.body.Assigned
	s.clause = clause{name: "assignments"}
	w := &write{analyzer: a, scope: s}
	column := &plan.TableColumn{Name: target.Name, Type: whole.Type(), Mod: plan.ModOf(whole)}
	value := w.assignPart(whole, a.expr(s, target.Val), partOf(column, target))
	s.query.Targets = []plan.Item{{Column: plan.NewColumn(target.Name, value), Expr: value}}
	return s.query
}

// Convert is Assign as PL/pgSQL does it: where there is no such cast, the value goes through its text.
func (env *Environment) Convert(e plan.Expr, to *types.Type, mod types.Mod) (converted plan.Expr, err error) {
	defer catch(&err)
	a := env.newAnalyzer(nil)
	converted = a.coerce(e, to, mod, function.Assignment)
	if converted != nil {
		return converted, nil
	}
	text := &plan.Cast{Operation: plan.Op(types.Text, e), Method: plan.CastText, Mod: types.NoMod}
	read := &plan.Cast{Operation: plan.Op(to.Underlying(), text), Method: plan.CastText, Mod: types.NoMod}
	return a.coerce(read, to, mod, function.Assignment), nil
}

// BorrowedType returns the type of column%TYPE or, if row is set, of table%ROWTYPE.
func (env *Environment) BorrowedType(path []string, row bool) (t *types.Type, mod types.Mod, err error) {
	defer catch(&err)
	a, relation := env.newAnalyzer(nil), path
	if !row {
		relation = path[:len(path)-1]
	}
	if len(relation) == 0 {
		return nil, 0, pgerr.New(pgerr.UndefinedObject, `variable "%s" does not exist`, strings.Join(path, "."))
	}
	schema, name := a.splitName(relation, nowhere)
	table := a.lookUp(&pg.RangeVar{Schemaname: schema, Relname: name, Location: nowhere}).table
	if row {
		t = a.Catalog.TypeByOID(table.RowTypeOID())
		if t == nil {
			return nil, 0, pgerr.New(pgerr.WrongObjectType, `relation "%s" does not have a composite type`, name)
		}
		return t, types.NoMod, nil
	}
	i := table.OrdinalOf(path[len(path)-1])
	if i < 0 {
		return nil, 0, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, path[len(path)-1], name)
	}
	return table.Columns[i].Type, table.Columns[i].Mod, nil
}
