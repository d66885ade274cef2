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
	switch t := e.Type(); {
	case value.Format.GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT || t == types.Bytea && hasFormat(value.Format):
		panic(unsupported(at, "JSON in a bytea"))
	case !hasFormat(value.Format) || isJSONType(t):
		return e
	case t.Category != types.CategoryString:
		panic(failure(at, pgerr.DatatypeMismatch, "cannot use non-string types with explicit FORMAT JSON clause"))
	}
	return a.explicit(e, types.JSON, types.NoMod, at)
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

// jsonConstructor is any constructor of an object or an array. build gets the name of the type to
// make, which by default is jsonb if one of values is.
func (a *analyzer) jsonConstructor(output *pg.JsonOutput, values []plan.Expr, at int32, build func(family string) plan.Expr) plan.Expr {
	family := types.JSON
	if slices.Contains(plan.TypesOf(values), types.JSONB) {
		family = types.JSONB
	}
	t, mod := a.jsonOutput(output, family)
	if family = types.JSON; t == types.JSONB {
		family = t
	}
	return a.jsonResult(build(family.Name), t, mod, at)
}

func (a *analyzer) jsonResult(e plan.Expr, t *types.Type, mod types.Mod, at int32) plan.Expr {
	if e.Type() == t {
		return e
	}
	if t.Category == types.CategoryString {
		return a.coerce(e, t, mod, function.Assignment)
	}
	return a.explicit(e, t, mod, at)
}

// strictIf returns the suffix of the functions that leave NULLs out.
func strictIf(absentOnNull bool) string {
	if absentOnNull {
		return "_strict"
	}
	return ""
}

func refuseUniqueKeys(unique bool, at int32) {
	if unique {
		panic(unsupported(at, "WITH UNIQUE KEYS in a constructor"))
	}
}

func (a *analyzer) jsonPair(s *scope, pair *pg.JsonKeyValue) []plan.Expr {
	return []plan.Expr{a.known(a.expr(s, pair.Key)), a.jsonValue(s, pair.Value)}
}

func (a *analyzer) jsonObject(s *scope, c *pg.JsonObjectConstructor) plan.Expr {
	refuseUniqueKeys(c.Unique, c.Location)
	var args []plan.Expr
	for _, pair := range c.Exprs {
		args = append(args, a.jsonPair(s, pair.GetJsonKeyValue())...)
	}
	return a.jsonConstructor(c.Output, args, c.Location, func(family string) plan.Expr {
		return a.builtin(family+"_build_object"+strictIf(c.AbsentOnNull), c.Location, args...)
	})
}

func (a *analyzer) jsonArray(s *scope, c *pg.JsonArrayConstructor) plan.Expr {
	var args []plan.Expr
	for _, value := range c.Exprs {
		args = append(args, a.jsonValue(s, value.GetJsonValueExpr()))
	}
	return a.jsonConstructor(c.Output, args, c.Location, func(family string) plan.Expr {
		return a.builtin(family+"_build_array"+strictIf(c.AbsentOnNull), c.Location, args...)
	})
}

// jsonAggregate is JSON_ARRAYAGG or JSON_OBJECTAGG.
func (a *analyzer) jsonAggregate(s *scope, c *pg.JsonAggConstructor, suffix string, arguments func() []plan.Expr) plan.Expr {
	site := a.newSite(s, &pg.FuncCall{AggOrder: c.AggOrder, AggFilter: c.AggFilter, Over: c.Over, Location: c.Location})
	args := arguments()
	return a.jsonConstructor(c.Output, args, c.Location, func(family string) plan.Expr {
		site.name = family + suffix
		return a.aggregateOrWindow(s, site, a.builtin(site.name, c.Location, args...))
	})
}

func (a *analyzer) jsonArrayAgg(s *scope, c *pg.JsonArrayAgg) plan.Expr {
	return a.jsonAggregate(s, c.Constructor, "_agg"+strictIf(c.AbsentOnNull), func() []plan.Expr { return []plan.Expr{a.jsonValue(s, c.Arg)} })
}

func (a *analyzer) jsonObjectAgg(s *scope, c *pg.JsonObjectAgg) plan.Expr {
	refuseUniqueKeys(c.Unique, c.Constructor.Location)
	return a.jsonAggregate(s, c.Constructor, "_object_agg"+strictIf(c.AbsentOnNull), func() []plan.Expr { return a.jsonPair(s, c.Arg) })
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
	return a.explicit(a.jsonValue(s, c.Expr), types.JSON, types.NoMod, start(c.Expr.RawExpr))
}

func (a *analyzer) jsonSerialize(s *scope, c *pg.JsonSerializeExpr) plan.Expr {
	document := a.explicit(a.jsonValue(s, c.Expr), types.JSON, types.NoMod, start(c.Expr.RawExpr))
	t, mod := a.jsonOutput(c.Output, types.Text)
	if t.Category != types.CategoryString {
		panic(failure(nowhere, pgerr.DatatypeMismatch, "cannot use type %s in RETURNING clause of JSON_SERIALIZE()", t).
			hint("Try returning a string type or bytea."))
	}
	return a.jsonResult(document, t, mod, c.Location)
}

func (a *analyzer) jsonScalar(s *scope, c *pg.JsonScalarExpr) plan.Expr {
	return a.builtin("to_json", c.Location, a.known(a.expr(s, c.Expr)))
}
