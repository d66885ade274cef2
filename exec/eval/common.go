package eval

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// ShareCommon finds the expressions that list computes more than once for every row. It returns a column
// for each, and list over those columns. Aggregates repeat themselves so: sum(a * b), sum(a * b * c).
func ShareCommon(list []plan.Expr) (shared []plan.Item, rewritten []plan.Expr) {
	// Each part is compared with each other.
	const mostParts = 256
	var seen []plan.Expr
	var visit func(e plan.Expr)
	visit = func(e plan.Expr) {
		same := func(other plan.Expr) bool { return plan.Equal(other, e) }
		switch {
		case len(seen) == mostParts || plan.Exceeds(e, mostParts) || plan.Calls(e) == 0 || plan.IsVolatile(e):
		case !slices.ContainsFunc(seen, same):
			seen = append(seen, e)
			for _, operand := range plan.EagerOperands(e) {
				visit(operand)
			}
		case !slices.ContainsFunc(shared, func(item plan.Item) bool { return same(item.Expr) }):
			shared = append(shared, plan.Item{Column: plan.NewColumn("", e), Expr: e})
		}
	}
	for _, e := range list {
		visit(e)
	}
	if shared == nil {
		return nil, list
	}
	for _, e := range list {
		rewritten = append(rewritten, plan.Replace(e, func(e plan.Expr) plan.Expr {
			if i := slices.IndexFunc(shared, func(item plan.Item) bool { return plan.Equal(item.Expr, e) }); i >= 0 {
				return shared[i].Column
			}
			return nil
		}))
	}
	return shared, rewritten
}
