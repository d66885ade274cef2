package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// This file reads the constructors of SQL/JSON as calls of PostgreSQL's older functions.

func hasFormat(format *pg.JsonFormat) bool {
	return format.GetFormatType() > pg.JsonFormatType_JS_FORMAT_DEFAULT
}

func isJSONType(t *types.Type) bool { return t == types.JSON || t == types.JSONB }

// jsonValue analyses a value; FORMAT JSON makes a document of its text.
func (a *analyzer) jsonValue(s *scope, value *pg.JsonValueExpr) plan.Expr {
	e, at := a.known(a.expr(s, value.RawExpr)), start(value.RawExpr)
	switch t := e.Type().Underlying(); {
	case value.Format.GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT || t == types.Bytea && hasFormat(value.Format):
		panic(unsupported(at, "JSON in a bytea"))
	case !hasFormat(value.Format) || isJSONType(t):
		return e
	case t.Category != types.CategoryString:
		panic(failure(at, pgerr.DatatypeMismatch, "cannot use non-string types with explicit FORMAT JSON clause"))
	}
	return a.written(a.explicit(e, types.JSON, types.NoMod, at), spell(e, " FORMAT JSON"))
}

// jsonOutput returns the type of a RETURNING clause, which may be absent.
func (a *analyzer) jsonOutput(output *pg.JsonOutput, otherwise *types.Type) (*types.Type, types.Mod) {
	if output == nil {
		return otherwise, types.NoMod
	}
	t, mod := a.resolveType(output.TypeName)
	switch at := output.TypeName.Location; {
	case t.Category == types.CategoryPseudo || t == types.Unknown:
		panic(failure(nowhere, pgerr.FeatureNotSupported, "returning pseudo-types is not supported in SQL/JSON functions"))
	case t == types.Bytea || output.Returning.GetFormat().GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT:
		panic(unsupported(at, "JSON in a bytea"))
	}
	return t, mod
}

// jsonResult is the type that a constructor of an object or an array returns.
type jsonResult struct {
	t   *types.Type
	mod types.Mod
	// family is the type that is built first: json or jsonb.
	family *types.Type
}

// jsonResultOf reads a RETURNING clause. By default the result is jsonb if one of values is.
func (a *analyzer) jsonResultOf(output *pg.JsonOutput, values []plan.Expr) jsonResult {
	result := jsonResult{t: types.JSON, family: types.JSON}
	if slices.Contains(plan.TypesOf(values), types.JSONB) {
		result.t = types.JSONB
	}
	result.t, result.mod = a.jsonOutput(output, result.t)
	if result.t == types.JSONB {
		result.family = types.JSONB
	}
	return result
}

func (a *analyzer) spellReturning(t *types.Type, mod types.Mod) string {
	return " RETURNING " + plan.TypeName(a.Catalog, t, mod)
}

func (a *analyzer) returned(e plan.Expr, result jsonResult, at int32) plan.Expr {
	switch {
	case e.Type() == result.t:
		return e
	case result.t.Category == types.CategoryString:
		return a.coerce(e, result.t, result.mod, function.Assignment)
	}
	return a.explicit(e, result.t, result.mod, at)
}

// jsonShape says how objects, or arrays, are built and spelled.
type jsonShape struct {
	keyword string
	// scalar and aggregate are the names of the functions, after json or jsonb.
	scalar, aggregate string
	// absentOnNull is what is done with a NULL by default.
	absentOnNull bool
}

var (
	jsonObjects = jsonShape{"JSON_OBJECT", "_build_object", "_object_agg", false}
	jsonArrays  = jsonShape{"JSON_ARRAY", "_build_array", "_agg", true}
)

// items spells the arguments of a constructor.
func (shape jsonShape) items(args []plan.Expr) *spelling {
	sp := spell()
	for i, arg := range args {
		isValue := shape == jsonObjects && i%2 == 1
		sp.addIf(isValue, " : ").addIf(!isValue && i > 0, ", ").add(arg)
	}
	return sp
}

// onNull returns the suffix of the function's name, and the clause if it is not the default.
func (shape jsonShape) onNull(absent bool) (suffix, clause string) {
	suffix, clause = "", " NULL ON NULL"
	if absent {
		suffix, clause = "_strict", " ABSENT ON NULL"
	}
	if absent == shape.absentOnNull {
		clause = ""
	}
	return suffix, clause
}

func refuseUniqueKeys(unique bool, at int32) {
	if unique {
		panic(unsupported(at, "WITH UNIQUE KEYS in a constructor"))
	}
}

func (a *analyzer) jsonPair(s *scope, pair *pg.JsonKeyValue) []plan.Expr {
	key := a.expr(s, pair.Key)
	if !a.Printing { // A literal is printed bare.
		key = a.known(key)
	}
	return []plan.Expr{key, a.jsonValue(s, pair.Value)}
}

func (a *analyzer) jsonObject(s *scope, c *pg.JsonObjectConstructor) plan.Expr {
	refuseUniqueKeys(c.Unique, c.Location)
	var args []plan.Expr
	for _, pair := range c.Exprs {
		args = append(args, a.jsonPair(s, pair.GetJsonKeyValue())...)
	}
	return a.jsonConstructor(jsonObjects, args, c.AbsentOnNull, c.Output, c.Location)
}

func (a *analyzer) jsonArray(s *scope, c *pg.JsonArrayConstructor) plan.Expr {
	var args []plan.Expr
	for _, value := range c.Exprs {
		args = append(args, a.jsonValue(s, value.GetJsonValueExpr()))
	}
	return a.jsonConstructor(jsonArrays, args, c.AbsentOnNull, c.Output, c.Location)
}

func (a *analyzer) jsonConstructor(shape jsonShape, args []plan.Expr, absent bool, output *pg.JsonOutput,
	at int32) plan.Expr {
	result := a.jsonResultOf(output, args)
	suffix, onNull := shape.onNull(absent)
	built := a.builtin(result.family.Name+shape.scalar+suffix, at, args...)
	sp := spell(shape.keyword, "(", shape.items(args), onNull, a.spellReturning(result.t, result.mod), ")")
	return a.written(a.returned(built, result, at), sp)
}

// jsonAggregate is JSON_ARRAYAGG or JSON_OBJECTAGG.
func (a *analyzer) jsonAggregate(s *scope, shape jsonShape, c *pg.JsonAggConstructor, absent bool,
	arguments func() []plan.Expr) plan.Expr {
	site := a.newSite(s, &pg.FuncCall{AggOrder: c.AggOrder, AggFilter: c.AggFilter, Over: c.Over, Location: c.Location})
	args := arguments()
	result := a.jsonResultOf(c.Output, args)
	suffix, onNull := shape.onNull(absent)
	site.name = result.family.Name + shape.aggregate + suffix
	call := a.builtin(site.name, c.Location, args...)
	if a.Printing {
		call.Result = result.t
		call.Words = spell(shape.keyword, "AGG(", shape.items(args), onNull, a.spellReturning(result.t, result.mod),
			")").words
	}
	return a.returned(a.aggregateOrWindow(s, site, call), result, c.Location)
}

func (a *analyzer) jsonArrayAgg(s *scope, c *pg.JsonArrayAgg) plan.Expr {
	arguments := func() []plan.Expr { return []plan.Expr{a.jsonValue(s, c.Arg)} }
	return a.jsonAggregate(s, jsonArrays, c.Constructor, c.AbsentOnNull, arguments)
}

func (a *analyzer) jsonObjectAgg(s *scope, c *pg.JsonObjectAgg) plan.Expr {
	refuseUniqueKeys(c.Unique, c.Constructor.Location)
	return a.jsonAggregate(s, jsonObjects, c.Constructor, c.AbsentOnNull,
		func() []plan.Expr { return a.jsonPair(s, c.Arg) })
}

// jsonArrayOfQuery reads JSON_ARRAY(query) as (SELECT JSON_ARRAYAGG(a) FROM (query) q (a)).
func (a *analyzer) jsonArrayOfQuery(s *scope, c *pg.JsonArrayQueryConstructor) plan.Expr {
	aggregate := &pg.JsonArrayAgg{
		Constructor: &pg.JsonAggConstructor{Output: c.Output, Location: c.Location}, AbsentOnNull: c.AbsentOnNull,
		Arg: &pg.JsonValueExpr{RawExpr: columnNode("a"), Format: c.Format},
	}
	query := selectNode([]*pg.Node{outputNode("", &pg.Node{Node: &pg.Node_JsonArrayAgg{JsonArrayAgg: aggregate}})}, subqueryNode(c.Query, aliasNode("q", "a")))
	e := a.subLink(s, &pg.SubLink{SubLinkType: pg.SubLinkType_EXPR_SUBLINK, Subselect: query, Location: c.Location})
	if subquery, ok := e.(*plan.Subquery); ok && len(subquery.Query.From[0].Naming().Columns) > 1 {
		panic(failure(c.Location, pgerr.SyntaxError, "subquery must return only one column"))
	}
	return e
}

// jsonParse is JSON(text).
func (a *analyzer) jsonParse(s *scope, c *pg.JsonParseExpr) plan.Expr {
	refuseUniqueKeys(c.UniqueKeys, c.Location)
	text := a.jsonValue(s, c.Expr)
	return a.written(a.explicit(text, types.JSON, types.NoMod, start(c.Expr.RawExpr)), spell("JSON(", text, ")"))
}

func (a *analyzer) jsonSerialize(s *scope, c *pg.JsonSerializeExpr) plan.Expr {
	value := a.jsonValue(s, c.Expr)
	document := a.explicit(value, types.JSON, types.NoMod, start(c.Expr.RawExpr))
	t, mod := a.jsonOutput(c.Output, types.Text)
	if t.Category != types.CategoryString {
		panic(failure(nowhere, pgerr.DatatypeMismatch, "cannot use type %s in RETURNING clause of JSON_SERIALIZE()", t).
			hint("Try returning a string type or bytea."))
	}
	text := a.returned(document, jsonResult{t: t, mod: mod}, c.Location)
	return a.written(text, spell("JSON_SERIALIZE(", value, a.spellReturning(t, mod), ")"))
}

func (a *analyzer) jsonScalar(s *scope, c *pg.JsonScalarExpr) plan.Expr {
	value := a.known(a.expr(s, c.Expr))
	return a.written(a.builtin("to_json", c.Location, value), spell("JSON_SCALAR(", value, ")"))
}
