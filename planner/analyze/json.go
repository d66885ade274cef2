package analyze

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func textConstant(text string) plan.Expr { return plan.NewConst(types.Text, vector.OfStrings(text)) }

// jsonExpr is any construct of SQL/JSON.
func (a *analyzer) jsonExpr(s *scope, node *pg.Node) plan.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_JsonIsPredicate:
		return a.isJSON(s, n.JsonIsPredicate)
	case *pg.Node_JsonFuncExpr:
		return a.jsonQuery(s, n.JsonFuncExpr)
	case *pg.Node_JsonObjectConstructor:
		return a.jsonObject(s, n.JsonObjectConstructor)
	case *pg.Node_JsonArrayConstructor:
		return a.jsonArray(s, n.JsonArrayConstructor)
	case *pg.Node_JsonArrayQueryConstructor:
		return a.jsonArrayOfQuery(s, n.JsonArrayQueryConstructor)
	case *pg.Node_JsonObjectAgg:
		return a.jsonObjectAgg(s, n.JsonObjectAgg)
	case *pg.Node_JsonArrayAgg:
		return a.jsonArrayAgg(s, n.JsonArrayAgg)
	case *pg.Node_JsonParseExpr:
		return a.jsonParse(s, n.JsonParseExpr)
	case *pg.Node_JsonSerializeExpr:
		return a.jsonSerialize(s, n.JsonSerializeExpr)
	case *pg.Node_JsonScalarExpr:
		return a.jsonScalar(s, n.JsonScalarExpr)
	}
	panic(unsupported(start(node), "SQL/JSON syntax (%s)", nodeName(node)))
}

// jsonName returns the name of the column that a construct of SQL/JSON gives, if node is one.
func jsonName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_JsonFuncExpr:
		return jsonQueries[n.JsonFuncExpr.Op].name
	case *pg.Node_JsonObjectConstructor:
		return "json_object"
	case *pg.Node_JsonArrayConstructor, *pg.Node_JsonArrayQueryConstructor:
		return "json_array"
	case *pg.Node_JsonObjectAgg:
		return "json_objectagg"
	case *pg.Node_JsonArrayAgg:
		return "json_arrayagg"
	case *pg.Node_JsonParseExpr:
		return "json"
	case *pg.Node_JsonSerializeExpr:
		return "json_serialize"
	case *pg.Node_JsonScalarExpr:
		return "json_scalar"
	}
	return ""
}

func (a *analyzer) isJSON(s *scope, test *pg.JsonIsPredicate) plan.Expr {
	value, at := a.known(a.expr(s, test.Expr)), test.Location
	switch t := value.Type().Underlying(); {
	case t == types.Bytea:
		value = a.builtin("convert_from", at, value, textConstant("UTF8"))
	case t != types.JSON && t != types.JSONB && t.Category != types.CategoryString:
		panic(failure(nowhere, pgerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", t))
	}
	kind := strings.TrimSuffix(strings.TrimPrefix(test.ItemType.String(), "JS_TYPE_"), "ANY")
	call := a.builtin("is_json", at, a.require(value, types.Text, "IS JSON", at), textConstant(kind), plan.Bool(test.UniqueKeys))
	call.SQLSyntax = true
	return call
}
