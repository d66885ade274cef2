package analyze

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
)

// columnName returns the name of an output that has no alias. e is the node, analysed.
func columnName(node *pg.Node, e plan.Expr) string {
	if name, _ := suggestName(node, e); name != "" {
		return name
	}
	return "?column?"
}

// suggestName also says whether the name is firm; a cast or a CASE replaces one that is not.
func suggestName(node *pg.Node, e plan.Expr) (name string, firm bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return lastName(n.ColumnRef.Fields), true
	case *pg.Node_AIndirection:
		if name := lastName(n.AIndirection.Indirection); name != "" {
			return name, true
		}
		return suggestName(n.AIndirection.Arg, e)
	case *pg.Node_FuncCall:
		return lastName(n.FuncCall.Funcname), true
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_TypeCast:
		if name, firm := suggestName(n.TypeCast.Arg, e); firm {
			return name, true
		}
		return lastName(n.TypeCast.TypeName.Names), false
	case *pg.Node_CollateClause:
		return suggestName(n.CollateClause.Arg, e)
	case *pg.Node_CaseExpr:
		if result, ok := e.(*plan.Case); ok {
			e = result.Args[len(result.Args)-1]
		}
		if name, firm := suggestName(n.CaseExpr.Defresult, e); firm {
			return name, true
		}
		return "case", false
	case *pg.Node_SubLink:
		return subqueryName(n.SubLink, e)
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_")), true
	case *pg.Node_SqlvalueFunction:
		return strings.ToLower(valueFunctionKeyword(n.SqlvalueFunction)), true
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_MergeSupportFunc:
		return "merge_action", true
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_RowExpr:
		return "row", true
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	}
	name = jsonName(node)
	return name, name != ""
}

func subqueryName(link *pg.SubLink, e plan.Expr) (name string, firm bool) {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists", true
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array", true
	case pg.SubLinkType_EXPR_SUBLINK:
		firm = plan.Contains(e, func(e plan.Expr) bool {
			subquery, ok := e.(*plan.Subquery)
			if ok = ok && subquery.Kind == plan.ScalarSubquery; ok {
				name = subquery.Query.Output()[0].Name
			}
			return ok
		})
	}
	return name, firm
}

func lastName(nodes []*pg.Node) string {
	for _, node := range slices.Backward(nodes) {
		if name := node.GetString_(); name != nil {
			return name.Sval
		}
	}
	return ""
}
