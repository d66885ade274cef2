package optimize

import "github.com/orieldb/oriel/planner/plan"

// dedupeBranches groups the branches of an INTERSECT or EXCEPT that have many duplicates. All workers do
// that, and one does the rest. Groups come in the order of their first rows, so the result is the same.
func (o *optimizer) dedupeBranches(node plan.Node) plan.Node {
	n, ok := node.(*plan.SetOp)
	if !ok || n.Operator == plan.Union || n.All || len(n.Columns) == 0 {
		return node
	}
	const leastCopies = 2
	for i, branch := range n.Branches {
		rows := o.model.Estimate(branch).Rows
		copies := rows / o.model.Groups(branch, plan.Exprs(branch.Output()))
		if rows <= smallRows || copies < leastCopies {
			continue
		}
		distinct := &plan.Aggregate{Unary: over(branch)}
		for _, column := range branch.Output() {
			distinct.Keys = append(distinct.Keys, plan.Item{Column: new(*column), Expr: column})
		}
		n.Branches[i] = distinct
	}
	return n
}
