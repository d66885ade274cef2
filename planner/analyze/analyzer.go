// Package analyze resolves the names and types of a syntax tree, by PostgreSQL's rules, into a
// plan.Query. It is a part of the server, not an API.
//
// A mistake in the user's SQL can surface at any depth of a very recursive walk, so it travels as
// a panic of type bailout, which every exported function turns back into an error.
package analyze

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Environment is what names are resolved against.
type Environment struct {
	Catalog   plan.Catalog
	Functions *function.Registry
	Env       *types.Env
	// Files describes what read_parquet names.
	Files plan.Files
	// RowOffsets allows frame offsets that read the row.
	RowOffsets bool
	// FixedParams refuses parameters beyond those given.
	FixedParams bool
	// Printing keeps, as calls of plan.Spelling, the syntax that is otherwise rewritten. The result cannot be run.
	Printing bool
	// Body is set for a statement inside a routine.
	Body *Body
	// OnRoutine, if set, is told of each call of a user's routine that is not inlined.
	OnRoutine func()
}

// Result is an analysed statement.
type Result struct {
	Query  *plan.Query
	Params []*types.Type
	Writes bool
	// IdleCommand names a write that can change nothing, for which Query stands with no rows.
	IdleCommand string
	// Procedure is set for a CALL, of whose arguments Query is then a query.
	Procedure *plan.Call
	Needs     []*plan.Need
}

// Statement analyses a SELECT, INSERT, UPDATE, DELETE or MERGE inside stmt.
// Parameters that have no type in params get one from their use.
func (env *Environment) Statement(stmt *parser.Statement, node *pg.Node, params []*types.Type) (result *Result, err error) {
	defer catch(&err)
	a := env.newAnalyzer(stmt)
	if a.maxParam = maxParams; env.FixedParams {
		a.maxParam = len(params)
	}
	for _, t := range params {
		if t == nil {
			t = types.Unknown
		}
		if !t.IsBuiltin() { // The type may have changed since the statement was prepared.
			t = cmp.Or(a.Catalog.TypeByOID(t.OID), t)
		}
		a.paramTypes = append(a.paramTypes, t)
	}
	a.enterBody(env.Body)
	query := a.bodyStatement(node)
	a.settleParams()
	return a.result(query), nil
}

// analyzer holds the state of one statement's analysis.
type analyzer struct {
	*Environment
	text

	maxParam   int
	paramTypes []*types.Type
	params     []*plan.Param

	// uses logs each reference to a column, so that a construct can see what its parts read.
	uses []use
	// definitions says where each column in scope comes from.
	definitions map[*plan.Column]definition

	writes bool
	// idleCommand is Result.IdleCommand.
	idleCommand string
	procedure   *plan.Call
	// inlined counts the bodies of functions that have been taken in.
	inlined *int
	// volatiles counts the calls of volatile functions so far.
	volatiles int
	// collates is set once a COLLATE clause has been met. Until then no two can clash.
	collates bool
	// expanding lists the views and functions being expanded, outermost first.
	expanding []types.OID

	needs   []*plan.Need
	watched map[*plan.Column]watchedColumn
	// rights is Need.Through for the text being analysed.
	rights types.OID
}

// text is the piece of SQL being analysed, which changes inside a view or a stored expression.
type text struct {
	stmt *parser.Statement
	// frozen says what names meant when the text was stored; recording collects that for new text.
	frozen, recording *plan.StoredSQL
	// body is set if the text is inside a routine.
	body *Body
}

func (env *Environment) newAnalyzer(stmt *parser.Statement) *analyzer {
	if stmt == nil {
		stmt = new(parser.Statement)
	}
	return &analyzer{Environment: env, text: text{stmt: stmt}, definitions: map[*plan.Column]definition{}}
}

func (a *analyzer) result(query *plan.Query) *Result {
	return &Result{
		Query: query, Params: a.paramTypes, Writes: a.writes, IdleCommand: a.idleCommand, Procedure: a.procedure,
		Needs: a.needs,
	}
}

// statement analyses any statement that can stand in a WITH.
func (a *analyzer) statement(node *pg.Node, parent *scope) *plan.Query {
	s := newScope(parent)
	var q *plan.Query
	switch n := node.Node.(type) {
	case *pg.Node_SelectStmt:
		q = a.resolved(a.query(n.SelectStmt, s))
	case *pg.Node_InsertStmt:
		q = a.insert(n.InsertStmt, s)
	case *pg.Node_UpdateStmt:
		q = a.update(n.UpdateStmt, s)
	case *pg.Node_DeleteStmt:
		q = a.delete(n.DeleteStmt, s)
	case *pg.Node_MergeStmt:
		q = a.merge(n.MergeStmt, s)
	default:
		panic(unsupported(nowhere, "%s in this place", nodeName(node)))
	}
	a.settleAsOfs(s)
	return q
}

// maxParams is the most parameters that the protocol can bind.
const maxParams = 65535

func (a *analyzer) param(ref *pg.ParamRef) plan.Expr {
	if a.body != nil {
		return a.numberedVariable(ref)
	}
	if a.frozen != nil || ref.Number < 1 || int(ref.Number) > a.maxParam {
		panic(failure(ref.Location, pgerr.UndefinedParameter, "there is no parameter $%d", ref.Number))
	}
	for len(a.paramTypes) < int(ref.Number) {
		a.paramTypes = append(a.paramTypes, types.Unknown)
	}
	param := &plan.Param{Operation: plan.Op(a.paramTypes[ref.Number-1]), Index: int(ref.Number) - 1}
	a.params = append(a.params, param)
	return param
}

// settleParams gives the references that came before a parameter's type was known that type.
func (a *analyzer) settleParams() {
	for i, t := range a.paramTypes {
		if t == types.Unknown {
			panic(failure(nowhere, pgerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1))
		}
	}
	for _, param := range a.params {
		param.Result = a.paramTypes[param.Index]
	}
}

// bailout carries an error out of the walk.
type bailout struct{ err *pgerr.Error }

// nowhere is the location of an error that points at no text.
const nowhere int32 = -1

func failure(at int32, code pgerr.Code, format string, args ...any) bailout {
	return bailout{pgerr.New(code, format, args...).At(at)}
}

func unsupported(at int32, feature string, args ...any) bailout {
	return bailout{pgerr.Unsupported(feature, args...).At(at)}
}

func (b bailout) hint(format string, args ...any) bailout {
	return bailout{b.err.WithHint(format, args...)}
}

func (b bailout) detail(format string, args ...any) bailout {
	return bailout{b.err.WithDetail(format, args...)}
}

// check bails out if err, which comes from another package, is not nil.
func check(at int32, err error) {
	if err != nil {
		panic(bailout{pgerr.From(err).At(at)})
	}
}

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case bailout:
		*err = caught.err
	default:
		panic(caught)
	}
}

// inner returns the message that a node wraps.
func inner(node *pg.Node) protoreflect.Message {
	wrapper := node.ProtoReflect()
	return wrapper.Get(wrapper.WhichOneof(wrapper.Descriptor().Oneofs().Get(0))).Message()
}

func nodeName(node *pg.Node) string { return string(inner(node).Descriptor().Name()) }

// startOf is start for an entry of a list, which may be shorter.
func startOf(nodes []*pg.Node, i int) int32 {
	if i >= len(nodes) {
		return nowhere
	}
	return start(nodes[i])
}

// start returns where an expression begins in the text.
func start(node *pg.Node) int32 {
	switch n := node.GetNode().(type) {
	case nil:
		return nowhere
	case *pg.Node_AConst:
		return n.AConst.Location
	case *pg.Node_ColumnRef:
		return n.ColumnRef.Location
	case *pg.Node_AExpr:
		if n.AExpr.Lexpr != nil {
			return start(n.AExpr.Lexpr)
		}
	case *pg.Node_TypeCast:
		if n.TypeCast.Location < 0 {
			return n.TypeCast.TypeName.Location
		}
		return min(start(n.TypeCast.Arg), n.TypeCast.Location)
	case *pg.Node_AIndirection:
		return start(n.AIndirection.Arg)
	}
	message := inner(node)
	if field := message.Descriptor().Fields().ByName("location"); field != nil {
		return int32(message.Get(field).Int())
	}
	return nowhere
}
