package analyze

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (a *analyzer) exprs(s *scope, nodes []*pg.Node) []plan.Expr {
	list := make([]plan.Expr, len(nodes))
	for i, node := range nodes {
		list[i] = a.expr(s, node)
	}
	return list
}

// exprIn analyses an expression of another clause.
func (a *analyzer) exprIn(s *scope, c clause, node *pg.Node) plan.Expr {
	defer s.enter(c)()
	return a.expr(s, node)
}

// condition analyses a boolean clause, which may be absent.
func (a *analyzer) condition(s *scope, c clause, construct string, node *pg.Node) plan.Expr {
	if node == nil {
		return nil
	}
	return a.require(a.exprIn(s, c, node), types.Bool, construct, start(node))
}

func (a *analyzer) expr(s *scope, node *pg.Node) plan.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_ColumnRef:
		if s.pattern != nil {
			return a.patternReference(s, n.ColumnRef)
		}
		return a.reference(s, n.ColumnRef)
	case *pg.Node_AConst:
		return a.constant(n.AConst)
	case *pg.Node_ParamRef:
		return a.param(n.ParamRef)
	case *pg.Node_AExpr:
		return a.operatorExpr(s, n.AExpr)
	case *pg.Node_FuncCall:
		if s.pattern != nil {
			return a.patternCall(s, n.FuncCall)
		}
		return a.call(s, n.FuncCall)
	case *pg.Node_TypeCast:
		return a.typeCast(s, n.TypeCast)
	case *pg.Node_BoolExpr:
		return a.boolExpr(s, n.BoolExpr)
	case *pg.Node_NullTest:
		return a.nullTest(s, n.NullTest)
	case *pg.Node_BooleanTest:
		kind := plan.IsTrue + plan.FormKind(n.BooleanTest.Booltesttype-pg.BoolTestType_IS_TRUE)
		return plan.NewForm(kind, types.Bool, a.condition(s, s.clause, kind.String(), n.BooleanTest.Arg))
	case *pg.Node_CaseExpr:
		return a.caseExpr(s, n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		defer s.refuseSets(len(s.sets), "set-returning functions are not allowed in COALESCE")
		return a.choice(s, plan.Coalesce, n.CoalesceExpr.Args, n.CoalesceExpr.Location)
	case *pg.Node_MinMaxExpr:
		if n.MinMaxExpr.Op == pg.MinMaxOp_IS_GREATEST {
			return a.choice(s, plan.Greatest, n.MinMaxExpr.Args, n.MinMaxExpr.Location)
		}
		return a.choice(s, plan.Least, n.MinMaxExpr.Args, n.MinMaxExpr.Location)
	case *pg.Node_SubLink:
		return a.subLink(s, n.SubLink)
	case *pg.Node_AArrayExpr:
		return a.array(s, n.AArrayExpr, nil, types.NoMod)
	case *pg.Node_RowExpr:
		return a.row(s, n.RowExpr)
	case *pg.Node_AIndirection:
		return a.indirection(s, n.AIndirection.Arg, n.AIndirection.Indirection)
	case *pg.Node_CollateClause:
		return a.collate(s, n.CollateClause)
	case *pg.Node_SqlvalueFunction:
		return a.valueFunction(n.SqlvalueFunction)
	case *pg.Node_GroupingFunc:
		return a.grouping(s, n.GroupingFunc)
	case *pg.Node_MergeSupportFunc:
		for level := s; level != nil; level = level.parent {
			if level.verb != nil {
				return a.use(level.verb, n.MergeSupportFunc.Location)
			}
		}
		panic(failure(start(node), pgerr.SyntaxError, "MERGE_ACTION() can only be used in the RETURNING list of a MERGE command"))
	case *pg.Node_SetToDefault:
		panic(failure(start(node), pgerr.SyntaxError, "DEFAULT is not allowed in this context"))
	}
	switch name := nodeName(node); {
	case strings.HasPrefix(name, "Json"):
		return a.jsonExpr(s, node)
	case strings.HasPrefix(name, "Xml"):
		panic(unsupported(start(node), "XML"))
	case name == "CurrentOfExpr":
		panic(unsupported(start(node), "WHERE CURRENT OF"))
	default:
		panic(unsupported(start(node), "an expression of kind %s", name))
	}
}

func (a *analyzer) constant(c *pg.A_Const) plan.Expr {
	switch value := c.Val.(type) {
	case nil:
		return plan.Null(types.Unknown)
	case *pg.A_Const_Ival:
		return plan.Int(types.Int4, int64(value.Ival.Ival))
	case *pg.A_Const_Boolval:
		return plan.Bool(value.Boolval.Boolval)
	case *pg.A_Const_Sval:
		literal := plan.NewConst(types.Unknown, vector.OfStrings(value.Sval.Sval))
		literal.Location = c.Location
		return literal
	case *pg.A_Const_Fval:
		// The scanner leaves here every number that is not a small integer.
		text, integer := []byte(value.Fval.Fval), vector.New(vector.Int)
		if slices.Contains(text, '.') || types.Int8.Codec.Parse(a.Env, text, types.NoMod, integer) != nil {
			return plan.NewConst(types.Numeric, a.parseValue(text, types.Numeric, types.NoMod, c.Location))
		}
		if n := integer.Ints[0]; n >= math.MinInt32 && n <= math.MaxInt32 {
			return plan.Int(types.Int4, n)
		}
		return plan.NewConst(types.Int8, integer)
	}
	return plan.NewConst(types.Bit, a.parseValue([]byte(c.GetBsval().Bsval), types.Bit, types.NoMod, c.Location))
}

func (a *analyzer) typeCast(s *scope, cast *pg.TypeCast) plan.Expr {
	t, mod := a.resolveType(cast.TypeName)
	if array := cast.Arg.GetAArrayExpr(); array != nil && t.IsArray() {
		return a.array(s, array, t, mod)
	} else if array != nil && t.Underlying().IsArray() {
		return a.explicit(a.array(s, array, t.Underlying(), t.BaseMod), t, mod, cast.Location)
	}
	return a.explicit(a.expr(s, cast.Arg), t, mod, cast.Location)
}

func (a *analyzer) explicit(e plan.Expr, to *types.Type, mod types.Mod, at int32) plan.Expr {
	if row, ok := e.(*plan.Row); ok && row.Result == types.Record && to.Category == types.CategoryComposite {
		e = a.coerceRow(row, to.Underlying(), function.Explicit, at)
	}
	coerced := a.coerce(e, to, mod, function.Explicit)
	if coerced == nil || to.IsPolymorphic() || to == types.Any {
		panic(failure(at, pgerr.CannotCoerce, "cannot cast type %s to %s", e.Type(), to))
	}
	return coerced
}

func (a *analyzer) boolExpr(s *scope, e *pg.BoolExpr) plan.Expr {
	kind := plan.And + plan.FormKind(e.Boolop-pg.BoolExprType_AND_EXPR)
	args := make([]plan.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = a.condition(s, s.clause, kind.String(), arg)
	}
	return plan.NewForm(kind, types.Bool, args...)
}

func (a *analyzer) nullTest(s *scope, test *pg.NullTest) plan.Expr {
	if test.Nulltesttype == pg.NullTestType_IS_NULL {
		return plan.NewForm(plan.IsNull, types.Bool, a.expr(s, test.Arg))
	}
	return plan.NewForm(plan.IsNotNull, types.Bool, a.expr(s, test.Arg))
}

// refuseSets fails if a set-returning function was called since s.sets had the given length.
func (s *scope) refuseSets(before int, message string) {
	if len(s.sets) > before {
		panic(failure(s.sets[len(s.sets)-1], pgerr.FeatureNotSupported, "%s", message).
			hint("You might be able to move the set-returning function into a LATERAL FROM item."))
	}
}

func (a *analyzer) caseExpr(s *scope, e *pg.CaseExpr) plan.Expr {
	defer s.refuseSets(len(s.sets), "set-returning functions are not allowed in CASE")
	result := new(plan.Case)
	if e.Arg != nil {
		subject := a.known(a.expr(s, e.Arg))
		result.Args, result.Subject = []plan.Expr{subject}, plan.NewColumn("", subject)
	}
	// ELSE comes first, as it counts first towards the common type.
	conditions, values := make([]plan.Expr, len(e.Args)), []plan.Expr{plan.Null(types.Unknown)}
	written := []*pg.Node{e.Defresult}
	for i, node := range e.Args {
		when := node.GetCaseWhen()
		condition := a.expr(s, when.Expr)
		if e.Arg != nil {
			condition = a.operator("=", when.Location, result.Subject, condition)
		}
		conditions[i] = a.require(condition, types.Bool, "CASE/WHEN", start(when.Expr))
		values, written = append(values, a.expr(s, when.Result)), append(written, when.Result)
	}
	if e.Defresult != nil {
		values[0] = a.expr(s, e.Defresult)
	}
	result.Result = a.unify(values, "CASE", written)
	for i, condition := range conditions {
		result.Args = append(result.Args, condition, values[i+1])
	}
	result.Args = append(result.Args, values[0])
	return result
}

// choice is COALESCE, GREATEST or LEAST.
func (a *analyzer) choice(s *scope, kind plan.FormKind, nodes []*pg.Node, at int32) plan.Expr {
	args := a.exprs(s, nodes)
	common := a.unify(args, kind.String(), nodes)
	if kind != plan.Coalesce && common.Unordered {
		panic(failure(at, pgerr.UndefinedFunction, "could not identify a comparison function for type %s", common))
	}
	if kind == plan.Coalesce || !common.Collatable() {
		return plan.NewForm(kind, common, args...)
	}
	// The operands are compared as values of the result's type.
	ordered := common.Collated(a.operandCollation(args, "string comparison"))
	if ordered == common {
		return plan.NewForm(kind, common, args...)
	}
	for i, arg := range args {
		args[i] = plan.Relabel(arg, ordered)
	}
	return plan.Relabel(plan.NewForm(kind, ordered, args...), common)
}

// array is ARRAY[…]; under a cast, to is the type that it is going to.
func (a *analyzer) array(s *scope, e *pg.A_ArrayExpr, to *types.Type, mod types.Mod) plan.Expr {
	elements, nested := make([]plan.Expr, len(e.Elements)), false
	for i, node := range e.Elements {
		if sub := node.GetAArrayExpr(); sub != nil {
			elements[i] = a.array(s, sub, to, mod)
		} else {
			elements[i] = a.expr(s, node)
		}
		nested = nested || elements[i].Type().IsArray()
	}
	switch {
	case to != nil:
		each := to.Elem
		if nested {
			each = to
		}
		for i, element := range elements {
			elements[i] = a.explicit(element, each, mod, start(e.Elements[i]))
		}
	case len(elements) == 0:
		panic(failure(e.Location, pgerr.IndeterminateDatatype, "cannot determine type of empty array").
			hint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
	default:
		if to = a.unify(elements, "ARRAY", e.Elements); !nested {
			to = arrayOf(to, e.Location)
		}
	}
	return plan.NewForm(plan.MakeArray, to, elements...)
}

// expanded analyses a list in which t.* stands for several entries.
func (a *analyzer) expanded(s *scope, nodes []*pg.Node) (list []plan.Expr) {
	for _, node := range nodes {
		columns, ok := a.expandStar(s, node)
		if !ok {
			list = append(list, a.expr(s, node))
		}
		for _, column := range columns {
			list = append(list, column.expr)
		}
	}
	return list
}

func (a *analyzer) row(s *scope, e *pg.RowExpr) plan.Expr { return a.rowOf(a.expanded(s, e.Args)) }

func (a *analyzer) rowOf(args []plan.Expr) *plan.Row {
	row := &plan.Row{Operation: plan.Op(types.Record, args...)}
	for i, arg := range args {
		row.Fields = append(row.Fields, a.fieldFor("f"+strconv.Itoa(i+1), arg))
	}
	return row
}

// valueFunctions says how to compute CURRENT_DATE and its relatives.
var valueFunctions = map[string]struct {
	function string
	result   *types.Type
}{
	"CURRENT_DATE": {"now", types.Date}, "CURRENT_TIME": {"now", types.TimeTZ}, "CURRENT_TIMESTAMP": {"now", types.TimestampTZ},
	"LOCALTIME": {"now", types.Time}, "LOCALTIMESTAMP": {"now", types.Timestamp},
	"CURRENT_ROLE": {"current_user", types.Name}, "CURRENT_USER": {"current_user", types.Name}, "USER": {"current_user", types.Name},
	"SESSION_USER": {"session_user", types.Name}, "CURRENT_CATALOG": {"current_database", types.Name},
	"CURRENT_SCHEMA": {"current_schema", types.Name},
}

func valueFunctionKeyword(f *pg.SQLValueFunction) string {
	return strings.TrimSuffix(strings.TrimPrefix(f.Op.String(), "SVFOP_"), "_N")
}

func (a *analyzer) valueFunction(f *pg.SQLValueFunction) plan.Expr {
	keyword := valueFunctionKeyword(f)
	how, mod := valueFunctions[keyword], types.NoMod
	call := a.builtin(how.function, f.Location)
	call.Keyword = keyword
	if f.Typmod >= 0 {
		var err error
		mod, err = how.result.Modifier.Pack([]int32{f.Typmod})
		check(f.Location, err)
		call.Keyword = fmt.Sprintf("%s(%d)", keyword, f.Typmod)
	}
	return a.coerce(call, how.result, mod, function.Assignment)
}
