package analyze

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// valuesRows analyses the rows of VALUES with each, and checks that they are of one length.
func valuesRows(lists []*pg.Node, each func(items []*pg.Node) []plan.Expr) [][]plan.Expr {
	rows := make([][]plan.Expr, len(lists))
	for i, list := range lists {
		items := list.GetList().Items
		if rows[i] = each(items); len(rows[i]) != len(rows[0]) {
			panic(failure(start(items[0]), pgerr.SyntaxError, "VALUES lists must all be the same length"))
		}
	}
	return rows
}

func (a *analyzer) values(s *scope, lists []*pg.Node) {
	defer s.enter(valuesClause)()
	values := &plan.Values{Rows: valuesRows(lists, func(items []*pg.Node) []plan.Expr { return a.expanded(s, items) })}
	cells, written := make([]plan.Expr, len(lists)), make([]*pg.Node, len(lists))
	for i := range values.Rows[0] {
		for row := range cells {
			items := lists[row].GetList().Items
			cells[row], written[row] = values.Rows[row][i], items[min(i, len(items)-1)]
		}
		a.unify(cells, "VALUES", written)
		for row, cell := range cells {
			values.Rows[row][i] = cell
		}
		column := &plan.Column{Name: "column" + strconv.Itoa(i+1), Of: cells[0].Type(), Mod: plan.CommonMod(cells), Fields: plan.FieldsOf(cells[0])}
		column.Collation = plan.CommonCollation(cells).AsColumn()
		values.Columns = append(values.Columns, column)
	}
	s.query.Values = values
	a.exposeBody(s, "*VALUES*", values.Columns)
}

// exposeBody makes the columns of VALUES or a set operation the query's output, and visible to ORDER BY.
func (a *analyzer) exposeBody(s *scope, name string, columns []*plan.Column) {
	s.query.Targets = plan.PassOn(columns)
	s.visible = []*relation{a.declare(s, &relation{name: name, names: namesOf(columns), columns: columns})}
}

func namesOf(columns []*plan.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}
