package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// pushFilters applies conditions to the output of a node as far down as gives the same rows.
// The result has all the columns that the node had, and may have more, or have them in another order.
func (o *optimizer) pushFilters(node plan.Node, conditions []plan.Expr) plan.Node {
	conditions = o.normalize(conditions)
	// With true gone, a constant is false or NULL, and lets no row pass.
	if slices.ContainsFunc(conditions, isConst) && !writes(node) {
		return &plan.Values{Columns: node.Output()}
	}
	var below []plan.Expr
	switch n := node.(type) {
	case *plan.Filter:
		if !n.Pinned {
			return o.pushFilters(n.Input, append(plan.Conjuncts(n.Condition), conditions...))
		}
	case *plan.Join:
		return o.pushIntoJoin(n, conditions)
	case *plan.AsOfJoin:
		return o.pushIntoAsOf(n, conditions)
	case *plan.With:
		n.Definition, n.Input = o.pushWithin(n.Definition, nil), o.pushFilters(n.Input, conditions)
		return n
	case *plan.Recursive:
		n.Seed, n.Step = o.pushWithin(n.Seed, nil), o.pushWithin(n.Step, nil)
		return filtered(n, conditions)
	case *plan.SetOp:
		return o.pushIntoSetOperation(n, conditions)
	case *plan.Sort:
		below, conditions = movable(conditions, nil)
	case *plan.Project:
		below, conditions = o.through(conditions, n.Items, nil)
	case *plan.ProjectSet:
		below, conditions = movable(conditions, plan.SetOf(plan.ItemColumns(n.Sets)))
	case *plan.Aggregate:
		// An aggregate with no keys yields a row even for no input, and grouping sets make up NULL keys.
		if n.Sets == nil && len(n.Keys) > 0 {
			below, conditions = o.through(conditions, n.Keys, plan.SetOf(n.Output()[len(n.Keys):]))
		}
	case *plan.Window:
		// A condition on the partition keys keeps or drops whole partitions; any other would
		// change what the surviving rows see.
		below, conditions = movable(conditions, allBut(n, plan.KeyExprs(n.Partition)))
	case *plan.Match:
		below, conditions = movable(conditions, allBut(n, plan.KeyExprs(n.Partition)))
	case *plan.GapFill:
		if len(n.Series) > 0 { // Otherwise it makes rows even of none.
			below, conditions = movable(conditions, allBut(n, n.Series))
		}
	case *plan.Distinct:
		below, conditions = movable(conditions, allBut(n, n.Keys))
	}
	for _, input := range node.Inputs() {
		*input = o.pushFilters(*input, below)
	}
	return filtered(node, conditions)
}

// pushWithin is pushFilters for a plan whose consumer takes its columns by position.
func (o *optimizer) pushWithin(node plan.Node, conditions []plan.Expr) plan.Node {
	columns := node.Output()
	return plan.Exactly(o.pushFilters(node, conditions), columns)
}

// normalize splits conditions into their smallest conjuncts, of which none is the constant true.
func (o *optimizer) normalize(conditions []plan.Expr) (conjuncts []plan.Expr) {
	for _, condition := range conditions {
		for _, conjunct := range plan.Conjuncts(condition) {
			if o.AsWritten {
				conjuncts = append(conjuncts, conjunct)
			} else {
				conjuncts = append(conjuncts, factor(conjunct)...)
			}
		}
	}
	return slices.DeleteFunc(conjuncts, func(e plan.Expr) bool { return is(e, true) })
}

// allBut returns the output columns of n that are not among keys.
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
func (o *optimizer) through(conditions []plan.Expr, items []plan.Item, fixed plan.ColumnSet) (moved, kept []plan.Expr) {
	if len(conditions) == 0 {
		return nil, nil
	}
	if fixed == nil {
		fixed = plan.ColumnSet{}
	}
	definitions := inlinable(items, fixed)
	for _, condition := range conditions {
		inlined := plan.Substitute(condition, definitions)
		switch {
		case fixed.ReadBy(condition) || plan.IsVolatile(condition):
			kept = append(kept, condition)
		case inlined == condition:
			moved = append(moved, condition)
		case isLarge(inlined):
			kept = append(kept, condition)
		default:
			moved = append(moved, o.refold(inlined))
		}
	}
	return moved, kept
}

// pushIntoSetOperation gives the conditions on a UNION ALL to each branch.
func (o *optimizer) pushIntoSetOperation(n *plan.SetOp, conditions []plan.Expr) plan.Node {
	var moved []plan.Expr
	if n.Operator == plan.Union {
		moved, conditions = movable(conditions, nil)
	}
	for i, branch := range n.Branches {
		n.Branches[i] = o.pushWithin(branch, renamed(moved, n.Columns, branch.Output()))
	}
	return filtered(n, conditions)
}

// renamed returns conditions with each column of from replaced by that of to at the same position.
func renamed(conditions []plan.Expr, from, to []*plan.Column) []plan.Expr {
	if len(conditions) == 0 {
		return nil
	}
	names := map[*plan.Column]plan.Expr{}
	for i, column := range from {
		names[column] = to[i]
	}
	return substituted(conditions, names)
}

func substituted(list []plan.Expr, definitions map[*plan.Column]plan.Expr) []plan.Expr {
	result := make([]plan.Expr, len(list))
	for i, e := range list {
		result[i] = plan.Substitute(e, definitions)
	}
	return result
}

// filtered applies conditions right above n.
func filtered(n plan.Node, conditions []plan.Expr) plan.Node {
	if len(conditions) == 0 {
		return n
	}
	return &plan.Filter{Unary: over(n), Condition: cheapestFirst(conditions)}
}

// cheapestFirst joins conditions with AND, once each. As in PostgreSQL, those that cost alike keep their order.
func cheapestFirst(conditions []plan.Expr) plan.Expr {
	var distinct []plan.Expr
	for _, condition := range conditions {
		// Only a recent one is looked for, so that thousands of conditions take linear time.
		recent := distinct[max(len(distinct)-maxCompared, 0):]
		repeats := slices.ContainsFunc(recent, func(other plan.Expr) bool { return plan.Equal(other, condition) })
		if !repeats || plan.IsVolatile(condition) {
			distinct = append(distinct, condition)
		}
	}
	slices.SortStableFunc(distinct, func(a, b plan.Expr) int { return plan.Calls(a) - plan.Calls(b) })
	return plan.Conjunction(distinct)
}

// writes reports whether a plan changes a table, and so must run even if none of its rows is wanted.
func writes(root plan.Node) (found bool) {
	plan.EachNode(root, func(n plan.Node) { _, modifies := n.(*plan.Modify); found = found || modifies })
	return found
}
