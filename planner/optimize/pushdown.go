package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// pushFilters applies conditions to the output of a node as far down as gives the same rows.
func pushFilters(node plan.Node, conditions []plan.Expr) plan.Node {
	var below []plan.Expr
	switch n := node.(type) {
	case *plan.Filter:
		return pushFilters(n.Input, slices.Concat(plan.Conjuncts(n.Condition), conditions))
	case *plan.Join:
		return pushIntoJoin(n, conditions)
	case *plan.With:
		n.Definition, n.Input = pushFilters(n.Definition, nil), pushFilters(n.Input, conditions)
		return n
	case *plan.SetOp:
		if n.Operator == plan.Union {
			return pushIntoUnion(n, conditions)
		}
	case *plan.Sort:
		below, conditions = movable(conditions, nil)
	case *plan.Project:
		below, conditions = through(conditions, n.Items, nil)
	case *plan.ProjectSet:
		below, conditions = movable(conditions, plan.SetOf(plan.ItemColumns(n.Sets)))
	case *plan.Aggregate:
		if n.Sets == nil && len(n.Keys) > 0 {
			below, conditions = through(conditions, n.Keys, plan.SetOf(n.Output()[len(n.Keys):]))
		}
	case *plan.Window:
		// A condition on the partition keys keeps or drops whole partitions; any other would
		// change what the surviving rows see.
		below, conditions = movable(conditions, allBut(n, plan.KeyExprs(n.Partition)))
	case *plan.Distinct:
		below, conditions = movable(conditions, allBut(n, n.Keys))
	}
	for _, input := range node.Inputs() {
		*input = pushFilters(*input, below)
	}
	return filtered(node, conditions)
}

func allBut(n plan.Node, keys []plan.Expr) plan.ColumnSet {
	others := plan.SetOf(n.Output())
	for _, key := range keys {
		if column, ok := key.(*plan.Column); ok {
			delete(others, column)
		}
	}
	return others
}

// movable splits off the conditions that read none of fixed, and give the same answer wherever they run.
func movable(conditions []plan.Expr, fixed plan.ColumnSet) (moved, kept []plan.Expr) {
	for _, condition := range conditions {
		if fixed.ReadBy(condition) || plan.IsVolatile(condition) {
			kept = append(kept, condition)
		} else {
			moved = append(moved, condition)
		}
	}
	return moved, kept
}

// maxInlined bounds a definition that is copied into a condition, as a stack of projections
// could otherwise double it at every level.
const maxInlined = 100

// inlinable returns the definitions of items that can be computed twice, and adds the rest to fixed.
func inlinable(items []plan.Item, fixed plan.ColumnSet) map[*plan.Column]plan.Expr {
	definitions := map[*plan.Column]plan.Expr{}
	for _, item := range items {
		switch {
		case item.Expr == item.Column:
		case plan.IsVolatile(item.Expr) || plan.HasSubquery(item.Expr) || isLarge(item.Expr):
			fixed[item.Column] = true
		default:
			definitions[item.Column] = item.Expr
		}
	}
	return definitions
}

func isLarge(e plan.Expr) bool { return plan.Exceeds(e, maxInlined) }

// through is movable for a node that defines items: the conditions that move get the definitions.
func through(conditions []plan.Expr, items []plan.Item, fixed plan.ColumnSet) (moved, kept []plan.Expr) {
	if len(conditions) == 0 {
		return nil, nil
	}
	if fixed == nil {
		fixed = plan.ColumnSet{}
	}
	definitions := inlinable(items, fixed)
	for _, condition := range conditions {
		inlined := plan.Substitute(condition, definitions)
		if fixed.ReadBy(condition) || plan.IsVolatile(condition) || inlined != condition && isLarge(inlined) {
			kept = append(kept, condition)
		} else {
			moved = append(moved, inlined)
		}
	}
	return moved, kept
}

func pushIntoUnion(n *plan.SetOp, conditions []plan.Expr) plan.Node {
	moved, kept := movable(conditions, nil)
	for i, branch := range n.Branches {
		columns, renamed := branch.Output(), map[*plan.Column]plan.Expr{}
		for position, column := range n.Columns {
			renamed[column] = columns[position]
		}
		own := make([]plan.Expr, len(moved))
		for j, condition := range moved {
			own[j] = plan.Substitute(condition, renamed)
		}
		n.Branches[i] = plan.Exactly(pushFilters(branch, own), columns)
	}
	return filtered(n, kept)
}

// filtered applies conditions right above n, those that run a subquery last.
func filtered(n plan.Node, conditions []plan.Expr) plan.Node {
	var cheap, costly []plan.Expr
	for _, condition := range conditions {
		switch {
		case is(condition, true):
		case isConst(condition) && !writes(n):
			return &plan.Values{Columns: n.Output()}
		case plan.HasSubquery(condition):
			costly = append(costly, condition)
		default:
			cheap = append(cheap, condition)
		}
	}
	if len(cheap)+len(costly) == 0 {
		return n
	}
	return &plan.Filter{Unary: over(n), Condition: plan.Conjunction(append(cheap, costly...))}
}

func writes(root plan.Node) (found bool) {
	plan.EachNode(root, func(n plan.Node) { _, modifies := n.(*plan.Modify); found = found || modifies })
	return found
}
