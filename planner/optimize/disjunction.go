package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// maxCompared bounds the lists in which each condition is compared with each other.
const maxCompared = 64

// disjuncts returns the conditions that e joins with OR.
func disjuncts(e plan.Expr) []plan.Expr {
	form, ok := e.(*plan.Form)
	if !ok || form.Kind != plan.Or {
		return []plan.Expr{e}
	}
	var list []plan.Expr
	for _, arg := range form.Args {
		list = append(list, disjuncts(arg)...)
	}
	return list
}

func disjunction(list []plan.Expr) plan.Expr {
	if len(list) == 1 {
		return list[0]
	}
	return plan.NewForm(plan.Or, types.Bool, list...)
}

// factor takes the conjuncts that all arms of an OR have out of it: (a AND b) OR (a AND c) is
// a AND (b OR c), also with NULLs. A join key that was repeated in each arm is then seen as one.
func factor(condition plan.Expr) []plan.Expr {
	arms := disjuncts(condition)
	if len(arms) == 1 || len(plan.Conjuncts(arms[0])) > maxCompared || plan.IsVolatile(condition) {
		return []plan.Expr{condition}
	}
	common := plan.Conjuncts(arms[0])
	for _, arm := range arms[1:] {
		own := plan.Conjuncts(arm)
		common = slices.DeleteFunc(common, func(e plan.Expr) bool { return !containsCondition(own, e) })
	}
	if len(common) == 0 {
		return []plan.Expr{condition}
	}
	for i, arm := range arms {
		rest := slices.DeleteFunc(plan.Conjuncts(arm), func(e plan.Expr) bool { return containsCondition(common, e) })
		if len(rest) == 0 {
			return common // a OR (a AND c) is a.
		}
		arms[i] = plan.Conjunction(rest)
	}
	return append(common, disjunction(arms))
}

// containsCondition takes a = b and b = a as the same.
func containsCondition(list []plan.Expr, e plan.Expr) bool {
	left, test, right := plan.AsComparison(e)
	return slices.ContainsFunc(list, func(other plan.Expr) bool {
		otherLeft, otherTest, otherRight := plan.AsComparison(other)
		commuted := test != function.NoComparison && test == otherTest.Commuted()
		return plan.Equal(e, other) || commuted && plan.Equal(left, otherRight) && plan.Equal(right, otherLeft)
	})
}

// implied returns a condition on columns alone that holds wherever e does, or nil.
// It cannot fail, and so can be tested early, besides e.
func implied(e plan.Expr, columns plan.ColumnSet) plan.Expr {
	if readsOnly(e, columns) && !plan.CanFail(e) && !plan.IsVolatile(e) {
		return e
	}
	form, ok := e.(*plan.Form)
	if !ok || form.Kind != plan.And && form.Kind != plan.Or {
		return nil
	}
	var parts []plan.Expr
	for _, arg := range form.Args {
		part := implied(arg, columns)
		if part == nil && form.Kind == plan.Or {
			return nil
		}
		if part != nil && !containsCondition(parts[:min(len(parts), maxCompared)], part) {
			parts = append(parts, part)
		}
	}
	if form.Kind == plan.Or {
		return disjunction(parts)
	}
	return plan.Conjunction(parts)
}

// readsOnly reports whether e reads no column but those given. With nil, that is no column at all.
func readsOnly(e plan.Expr, columns plan.ColumnSet) bool {
	only := true
	plan.EachUse(e, func(column *plan.Column) { only = only && columns[column] })
	return only
}

// impliedFor returns what the ORs among conditions, which also read other columns, imply for columns.
func impliedFor(conditions []plan.Expr, columns plan.ColumnSet) (list []plan.Expr) {
	for _, condition := range conditions {
		if form, ok := condition.(*plan.Form); !ok || form.Kind != plan.Or || readsOnly(condition, columns) {
			continue
		}
		if own := implied(condition, columns); own != nil && columns.ReadBy(own) {
			list = append(list, own)
		}
	}
	return list
}
