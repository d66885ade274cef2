package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// hoistProjections computes the columns of a simple view or subquery after the join that reads it.
// That lets the tables inside it be ordered with those outside, and, as in PostgreSQL, a column that
// can fail is then computed only for the rows that the join keeps.
func hoistProjections(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	// A NullAware join needs its key, which a constant in place of a column would take away.
	if !ok || join.Lateral || join.NullAware {
		return node
	}
	columns := join.Columns
	hoisted := slices.Concat(
		takeProjection(join, &join.Left, join.Kind.KeepsRight()),
		takeProjection(join, &join.Right, join.Kind.KeepsLeft()))
	if hoisted == nil {
		return join
	}
	items := plan.PassOn(columns)
	for _, item := range hoisted {
		if position := slices.Index(columns, item.Column); position >= 0 {
			items[position] = item
		}
	}
	join.Columns = join.Available()
	return &plan.Project{Unary: over(join), Items: items}
}

// takeProjection removes the Project on one side of a join, and returns the columns that it defined.
// On a side that the join pads with NULLs, each definition must give NULL for those.
func takeProjection(join *plan.Join, side *plan.Node, padded bool) (items []plan.Item) {
	project, ok := (*side).(*plan.Project)
	if !ok {
		return nil
	}
	fixed := plan.ColumnSet{}
	definitions := inlinable(project.Items, fixed)
	inner := plan.SetOf(project.Input.Output())
	canFail := false
	for _, item := range project.Items {
		if item.Expr == item.Column {
			continue
		}
		if fixed[item.Column] || padded && !propagatesNull(item.Expr, inner) {
			return nil
		}
		canFail = canFail || plan.CanFail(item.Expr)
		items = append(items, item)
	}
	// Moving pays if it opens up joins for ordering, or keeps a definition that can fail from some rows.
	switch belowFilters(project.Input).(type) {
	case *plan.Join:
	case *plan.Scan, *plan.SharedScan, *plan.Values, *plan.FunctionScan:
		if !canFail {
			return nil
		}
	default:
		return nil
	}
	*side = project.Input
	for _, e := range join.Exprs() {
		*e = plan.Substitute(*e, definitions)
	}
	return items
}

func belowFilters(node plan.Node) plan.Node {
	for {
		filter, ok := node.(*plan.Filter)
		if !ok {
			return node
		}
		node = filter.Input
	}
}
