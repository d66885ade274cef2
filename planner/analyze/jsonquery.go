package analyze

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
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

// pathVariables names the function for PASSING. SQL cannot call it, as its result is not quite a jsonb.
const pathVariables = "jsonpath_variables"

// jsonQuery reads one of jsonQueries as a call of the function that sql/builtin/json has for it.
func (a *analyzer) jsonQuery(s *scope, q *pg.JsonFuncExpr) plan.Expr {
	kind, at := jsonQueries[q.Op], q.Location
	t, mod := a.jsonOutput(q.Output, kind.result)
	if q.Op == pg.JsonExprOp_JSON_VALUE_OP && hasFormat(q.Output.GetReturning().GetFormat()) {
		panic(failure(q.Output.Returning.Format.Location, pgerr.SyntaxError,
			"cannot specify FORMAT JSON in RETURNING clause of JSON_VALUE()"))
	}
	context := a.jsonValue(s, q.ContextItem)
	document := a.explicit(context, types.JSONB, types.NoMod, start(q.ContextItem.RawExpr))
	path := a.jsonPath(s, q.Pathspec)
	variables, passing := a.jsonPassing(s, q.Passing)
	options := a.jsonOptions(s, q, t, mod)
	call := a.builtin("sql_"+kind.name, at,
		document, path, a.builtin(pathVariables, at, variables...), textConstant(strings.Join(options.clauses, ", ")),
		options.onEmpty.value, options.onError.value, plan.Int(types.Int4, int64(options.mod)),
		textConstant(q.ColumnName),
		options.onEmpty.item, options.onError.item)
	sp := spell(strings.ToUpper(kind.name), "(", context, ", ", a.spellPath(path))
	sp.addIf(len(passing) > 0, " PASSING ", commas(passing))
	sp.addIf(q.Op != pg.JsonExprOp_JSON_EXISTS_OP, a.spellReturning(t, mod))
	return a.written(a.coerce(call, t, mod, function.Assignment), sp.add(options.spelling, ")"))
}

func (a *analyzer) jsonPath(s *scope, node *pg.Node) plan.Expr {
	written := a.expr(s, node)
	path := a.coerce(written, types.JSONPath, types.NoMod, function.Explicit)
	if path == nil {
		panic(failure(start(node), pgerr.DatatypeMismatch,
			"JSON path expression must be of type jsonpath, not of type %s", written.Type()))
	}
	return path
}

// spellPath gives a constant path as a bare literal, which is all that JSON_TABLE takes.
func (a *analyzer) spellPath(path plan.Expr) *spelling {
	if constant, ok := path.(*plan.Const); ok && !constant.Value.IsNull(0) {
		return spell(parser.QuoteLiteral(string(types.JSONPath.Codec.Format(a.Env, nil, constant.Value, 0))))
	}
	return spell(path)
}

// jsonPassing returns the names and values of PASSING in turn, and the spelling of each entry.
func (a *analyzer) jsonPassing(s *scope, nodes []*pg.Node) (variables []plan.Expr, entries []*spelling) {
	for _, node := range nodes {
		argument := node.GetJsonArgument()
		value := a.jsonValue(s, argument.Val)
		variables = append(variables, textConstant(argument.Name), value)
		entries = append(entries, spell(value, " AS ", parser.QuoteIdent(argument.Name)))
	}
	return variables, entries
}

// jsonOptions are the clauses of a query that follow RETURNING.
type jsonOptions struct {
	// clauses has the keywords that the function needs to know of.
	clauses          []string
	onEmpty, onError jsonFallback
	// mod is that of the result's underlying type.
	mod      types.Mod
	spelling *spelling
}

// jsonFallback is the result ON EMPTY or ON ERROR: a value of the result's type, or else an item of
// JSON, which is converted only when it is needed, and as one that the path has found would be.
type jsonFallback struct{ value, item plan.Expr }

func (a *analyzer) jsonOptions(s *scope, q *pg.JsonFuncExpr, t *types.Type, mod types.Mod) *jsonOptions {
	o := &jsonOptions{clauses: wrapperAndQuotes(q), mod: mod, spelling: spell()}
	if t.Base != nil {
		t, o.mod = t.Underlying(), t.BaseMod
	}
	switch {
	case q.Op != pg.JsonExprOp_JSON_QUERY_OP:
	case len(o.clauses) == 0:
		o.spelling.add(" WITHOUT WRAPPER KEEP QUOTES")
	case q.Quotes == pg.JsonQuotes_JS_QUOTES_OMIT:
		o.spelling.add(" WITHOUT WRAPPER OMIT QUOTES")
	default:
		o.spelling.add(" WITH ", o.clauses[0], " KEEP QUOTES")
	}
	o.onEmpty = a.jsonBehavior(s, o, q.Op, q.OnEmpty, "ON EMPTY", t)
	o.onError = a.jsonBehavior(s, o, q.Op, q.OnError, "ON ERROR", t)
	return o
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

// jsonItems are the items that the keywords of behaviors stand for.
var jsonItems = map[string]string{"TRUE": "true", "FALSE": "false", "EMPTY ARRAY": "[]", "EMPTY OBJECT": "{}"}

// jsonBehavior reads a behavior, which may be absent, and adds its keywords to o.
func (a *analyzer) jsonBehavior(
	s *scope, o *jsonOptions, op pg.JsonExprOp, behavior *pg.JsonBehavior, event string, t *types.Type,
) jsonFallback {
	kind, at := jsonQueries[op], behavior.GetLocation()
	usual := "NULL"
	if op == pg.JsonExprOp_JSON_EXISTS_OP {
		usual = "FALSE"
	}
	keyword := usual
	if behavior != nil {
		keyword = strings.ReplaceAll(strings.TrimPrefix(behavior.Btype.String(), "JSON_BEHAVIOR_"), "_", " ")
	}
	if !strings.Contains(kind.behaviors, keyword) {
		panic(failure(at, pgerr.SyntaxError, "invalid %s behavior", event).
			detail("Only %s is allowed in %s for %s().", kind.behaviors, event, strings.ToUpper(kind.name)))
	}
	fallback := jsonFallback{value: plan.Null(t), item: plan.Null(types.JSONB)}
	o.spelling.addIf(keyword != usual, " ", keyword)
	switch keyword {
	case "NULL", "UNKNOWN":
	case "ERROR":
		o.clauses = append(o.clauses, "ERROR "+event)
	case "DEFAULT":
		value := a.jsonDefault(s, behavior.Expr, t)
		o.spelling.add(" ", value)
		o.clauses = append(o.clauses, "DEFAULT "+event)
		if value.Type() == types.JSONB {
			fallback.item = value
		} else if fallback.value = a.coerce(value, t, o.mod, function.Assignment); fallback.value == nil {
			fallback.value = a.explicit(value, t, o.mod, at)
		}
	default:
		fallback.item = plan.NewConst(types.JSONB,
			a.parseValue([]byte(jsonItems[keyword]), types.JSONB, types.NoMod, at))
	}
	o.spelling.addIf(keyword != usual, " ", event)
	return fallback
}

func (a *analyzer) jsonDefault(s *scope, node *pg.Node, t *types.Type) plan.Expr {
	mark := len(a.uses)
	value := a.expr(s, node)
	if len(a.uses) > mark || plan.HasSubquery(value) && a.frozen == nil {
		panic(failure(start(node), pgerr.DatatypeMismatch,
			"can only specify a constant, non-aggregate function, or operator expression for DEFAULT"))
	}
	if value.Type() == types.Unknown {
		return a.implicit(value, t)
	}
	return value
}
