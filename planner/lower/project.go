package lower

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// define makes the columns of items available above input. bind lowers their expressions.
// One that input already has becomes an alias.
func (l *lowerer) define(input plan.Node, items []plan.Item, bind func(plan.Expr) plan.Expr) plan.Node {
	if len(items) == 0 {
		return input
	}
	available := plan.SetOf(input.Output())
	var computed []plan.Item
	for _, item := range items {
		e := bind(item.Expr)
		existing, _ := e.(*plan.Column)
		if existing == nil {
			existing = alreadyComputed(input, e)
		}
		if available[existing] {
			l.aliases[item.Column] = existing
		} else {
			computed = append(computed, plan.Item{Column: item.Column, Expr: e})
		}
	}
	return extend(input, computed)
}

// alreadyComputed returns a column of the same rows that holds the value of e, or nil.
func alreadyComputed(node plan.Node, e plan.Expr) *plan.Column {
	if plan.IsVolatile(e) {
		return nil
	}
	for {
		switch n := node.(type) {
		case *plan.Project:
			for _, item := range n.Items {
				if plan.Equal(item.Expr, e) {
					return item.Column
				}
			}
		case *plan.Window, *plan.Filter, *plan.Sort, *plan.Limit, *plan.Distinct:
		default:
			return nil
		}
		node = *node.Inputs()[0]
	}
}

// extend adds computed columns. Set-returning calls come out into ProjectSets, innermost first.
func extend(input plan.Node, items []plan.Item) plan.Node {
	if len(items) == 0 {
		return input
	}
	for {
		var sets []plan.Item
		for i := range items {
			items[i].Expr = plan.Replace(items[i].Expr, func(e plan.Expr) plan.Expr {
				nested := func(operand plan.Expr) bool { return plan.Contains(operand, plan.ReturnsSet) }
				if !plan.ReturnsSet(e) || slices.ContainsFunc(e.Operands(), nested) {
					return nil
				}
				same := slices.IndexFunc(sets, func(set plan.Item) bool { return plan.Equal(set.Expr, e) })
				if same < 0 || plan.IsVolatile(e) {
					same, sets = len(sets), append(sets, plan.Item{Column: plan.NewColumn(items[i].Column.Name, e), Expr: e})
				}
				return sets[same].Column
			})
		}
		if sets == nil {
			return &plan.Project{Unary: plan.Unary{Input: input}, Items: append(plan.PassOn(input.Output()), items...)}
		}
		input = &plan.ProjectSet{Unary: plan.Unary{Input: input}, Sets: sets}
	}
}
