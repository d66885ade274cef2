package analyze

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
)

// setClause returns the new value of every column.
func (w *write) setClause(nodes []*pg.Node, old []*plan.Column) []plan.Expr {
	defer w.scope.enter(clause{name: "UPDATE"})()
	values, whole := plan.Exprs(old), make([]bool, len(old))
	var pending []plan.Expr
	for _, node := range nodes {
		target := node.GetResTarget()
		ordinal := w.ordinal(target, privilege.Update)
		column := &w.Table.Columns[ordinal]
		if multiple := target.Val.GetMultiAssignRef(); multiple == nil {
			pending = w.valuesOrDefaults([]*pg.Node{target.Val}, false)
		} else if multiple.Colno == 1 {
			pending = w.multipleValues(multiple)
		}
		value := pending[0]
		pending = pending[1:]
		if whole[ordinal] || target.Indirection == nil && values[ordinal] != old[ordinal] {
			panic(failure(nowhere, pgerr.SyntaxError, `multiple assignments to same column "%s"`, column.Name))
		}
		whole[ordinal] = target.Indirection == nil
		switch {
		case value == nil && whole[ordinal]:
			values[ordinal] = w.columnDefault(w.Table, ordinal)
		case column.Generated != nil || column.Identity == plan.IdentityAlways:
			panic(failure(nowhere, pgerr.GeneratedAlways, `column "%s" can only be updated to DEFAULT`, column.Name).detail("%s", whyGenerated(column)))
		case whole[ordinal]:
			values[ordinal] = w.assign(value, column, "expression", start(target.Val))
		default:
			values[ordinal] = w.assignPart(values[ordinal], value, partOf(column, target))
		}
	}
	return values
}

func whyGenerated(column *plan.TableColumn) string {
	if column.Generated != nil {
		return `Column "` + column.Name + `" is a generated column.`
	}
	return `Column "` + column.Name + `" is an identity column defined as GENERATED ALWAYS.`
}

// valuesOrDefaults analyses a list in which DEFAULT is allowed, and comes back as nil.
func (w *write) valuesOrDefaults(nodes []*pg.Node, expand bool) (list []plan.Expr) {
	for i, node := range nodes {
		switch {
		case node.GetSetToDefault() != nil:
			list = append(list, nil)
		case expand:
			list = append(list, w.expanded(w.scope, nodes[i:i+1])...)
		default:
			list = append(list, w.expr(w.scope, node))
		}
	}
	return list
}

// multipleValues analyses the right side of SET (a, b) = ….
func (w *write) multipleValues(multiple *pg.MultiAssignRef) (list []plan.Expr) {
	at := start(multiple.Source)
	switch row, link := multiple.Source.GetRowExpr(), multiple.Source.GetSubLink(); {
	case row != nil:
		list = w.valuesOrDefaults(row.Args, true)
	case link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK:
		fields, _ := w.rowSubquery(w.scope, link)
		list = fields.Args
	default:
		panic(failure(at, pgerr.FeatureNotSupported, "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression"))
	}
	if len(list) != int(multiple.Ncolumns) {
		panic(failure(at, pgerr.SyntaxError, "number of columns does not match number of values"))
	}
	return list
}
