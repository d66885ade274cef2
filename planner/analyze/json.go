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

func (a *analyzer) isJSON(s *scope, test *pg.JsonIsPredicate) plan.Expr {
	value, at := a.known(a.expr(s, test.Expr)), test.Location
	switch t := value.Type(); {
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
