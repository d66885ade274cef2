package analyze

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// jsonQueries describes JSON_EXISTS, JSON_VALUE and JSON_QUERY: the result's type by default, and
// what can be asked for ON EMPTY and ON ERROR.
var jsonQueries = map[pg.JsonExprOp]struct {
	name      string
	result    *types.Type
	behaviors string
}{
	pg.JsonExprOp_JSON_EXISTS_OP: {"json_exists", types.Bool, "ERROR, TRUE, FALSE, or UNKNOWN"},
	pg.JsonExprOp_JSON_VALUE_OP:  {"json_value", types.Text, "ERROR, NULL, or DEFAULT expression"},
	pg.JsonExprOp_JSON_QUERY_OP:  {"json_query", types.JSONB, "ERROR, NULL, EMPTY ARRAY, EMPTY OBJECT, or DEFAULT expression"},
}

// jsonQuery reads one of jsonQueries as a call of the function that sql/builtin/json has for it.
func (a *analyzer) jsonQuery(s *scope, q *pg.JsonFuncExpr) plan.Expr {
	kind, at := jsonQueries[q.Op], q.Location
	t, mod := a.jsonOutput(q.Output, kind.result)
	if q.Op == pg.JsonExprOp_JSON_VALUE_OP && hasFormat(q.Output.GetReturning().GetFormat()) {
		panic(failure(q.Output.Returning.Format.Location, pgerr.SyntaxError, "cannot specify FORMAT JSON in RETURNING clause of JSON_VALUE()"))
	}
	document := a.explicit(a.jsonValue(s, q.ContextItem), types.JSONB, types.NoMod, start(q.ContextItem.RawExpr))
	written := a.expr(s, q.Pathspec)
	path := a.coerce(written, types.JSONPath, types.NoMod, function.Explicit)
	if path == nil {
		panic(failure(start(q.Pathspec), pgerr.DatatypeMismatch, "JSON path expression must be of type jsonpath, not of type %s", written.Type()))
	}
	var variables []plan.Expr
	for _, node := range q.Passing {
		argument := node.GetJsonArgument()
		variables = append(variables, textConstant(argument.Name), a.jsonValue(s, argument.Val))
	}
	clauses := wrapperAndQuotes(q)
	fallback := func(behavior *pg.JsonBehavior, event string) plan.Expr {
		if behavior.GetBtype() == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR {
			clauses = append(clauses, "ERROR "+event)
		}
		return a.jsonFallback(s, q.Op, behavior, event, t, mod)
	}
	onEmpty, onError := fallback(q.OnEmpty, "ON EMPTY"), fallback(q.OnError, "ON ERROR")
	call := a.builtin("sql_"+kind.name, at, document, path, a.builtin("jsonb_build_object", at, variables...),
		textConstant(strings.Join(clauses, ", ")), onEmpty, onError, plan.Int(types.Int4, int64(mod)), textConstant(q.ColumnName))
	return a.coerce(call, t, mod, function.Assignment)
}

func wrapperAndQuotes(q *pg.JsonFuncExpr) []string {
	wraps := q.Wrapper == pg.JsonWrapper_JSW_CONDITIONAL || q.Wrapper == pg.JsonWrapper_JSW_UNCONDITIONAL
	switch omits := q.Quotes == pg.JsonQuotes_JS_QUOTES_OMIT; {
	case wraps && omits:
		panic(failure(q.Location, pgerr.SyntaxError, "SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used"))
	case wraps:
		return []string{strings.TrimPrefix(q.Wrapper.String(), "JSW_") + " WRAPPER"}
	case omits:
		return []string{"OMIT QUOTES"}
	}
	return nil
}

// jsonFallback returns the value that a behavior, which may be absent, gives.
func (a *analyzer) jsonFallback(s *scope, op pg.JsonExprOp, behavior *pg.JsonBehavior, event string, t *types.Type, mod types.Mod) plan.Expr {
	kind, at := jsonQueries[op], behavior.GetLocation()
	keyword := strings.ReplaceAll(strings.TrimPrefix(behavior.GetBtype().String(), "JSON_BEHAVIOR_"), "_", " ")
	switch {
	case behavior == nil && op == pg.JsonExprOp_JSON_EXISTS_OP:
		keyword = "FALSE"
	case behavior != nil && !strings.Contains(kind.behaviors, keyword):
		panic(failure(at, pgerr.SyntaxError, "invalid %s behavior", event).
			detail("Only %s is allowed in %s for %s().", kind.behaviors, event, strings.ToUpper(kind.name)))
	}
	var value plan.Expr = plan.Null(t)
	switch keyword {
	case "TRUE", "FALSE":
		value = plan.Bool(keyword == "TRUE")
	case "EMPTY ARRAY":
		if value = plan.NewConst(types.Unknown, vector.OfStrings("[]")); t.Elem != nil {
			value = plan.NewForm(plan.MakeArray, t)
		}
	case "EMPTY OBJECT":
		value = plan.NewConst(types.Unknown, vector.OfStrings("{}"))
	case "DEFAULT":
		mark := len(a.uses)
		if value = a.expr(s, behavior.Expr); len(a.uses) > mark {
			panic(failure(start(behavior.Expr), pgerr.DatatypeMismatch, "can only specify a constant, non-aggregate function, or operator expression for DEFAULT"))
		}
	}
	if coerced := a.coerce(value, t, mod, function.Assignment); coerced != nil {
		return coerced
	}
	return a.explicit(value, t, mod, at)
}
