package optimize

import (
	"maps"
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// pruneTo drops the columns and calls that nothing reads, and yields exactly columns.
func pruneTo(n plan.Node, columns []*plan.Column) plan.Node {
	return exactly(prune(n, plan.SetOf(columns)), columns)
}

func exactly(n plan.Node, columns []*plan.Column) plan.Node {
	if slices.Equal(n.Output(), columns) {
		return n
	}
	return &plan.Project{Unary: over(n), Items: plan.PassOn(columns)}
}

// narrow prunes the input of an operator that holds its rows, and so pays for every column.
func narrow(n plan.Node, needed plan.ColumnSet) plan.Node {
	n = prune(n, needed)
	return exactly(n, needed.Only(n.Output()))
}

// alsoUses returns needed with the columns that n itself reads.
func alsoUses(needed plan.ColumnSet, n plan.Node) plan.ColumnSet {
	uses := plan.ColumnSet{}
	maps.Copy(uses, needed)
	for _, e := range n.Exprs() {
		uses.AddUses(*e)
	}
	return uses
}

// pick returns the entries of list whose column is needed.
func pick[T any](list []T, columns []*plan.Column, needed plan.ColumnSet) []T {
	picked := make([]T, 0, len(list))
	for i, column := range columns {
		if needed[column] {
			picked = append(picked, list[i])
		}
	}
	return picked
}

// prune returns n with an output that includes those of needed that it had.
func prune(node plan.Node, needed plan.ColumnSet) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		n.Ordinals, n.Columns = pick(n.Ordinals, n.Columns, needed), needed.Only(n.Columns)
	case *plan.SharedScan:
		n.Ordinals, n.Columns = pick(n.Ordinals, n.Columns, needed), needed.Only(n.Columns)
	case *plan.Values, *plan.FunctionScan:
	case *plan.Project:
		// A volatile expression runs for its effects, as in PostgreSQL.
		n.Items = slices.DeleteFunc(n.Items, func(item plan.Item) bool { return !needed[item.Column] && !plan.IsVolatile(item.Expr) })
		n.Input = prune(n.Input, alsoUses(nil, n))
		if !slices.ContainsFunc(n.Items, func(item plan.Item) bool { return item.Expr != item.Column }) {
			return n.Input
		}
	case *plan.Aggregate:
		n.Calls = slices.DeleteFunc(n.Calls, func(call *plan.Invocation) bool { return !needed[call.Output] })
		n.Input = prune(n.Input, alsoUses(nil, n))
	case *plan.Window:
		n.Calls = slices.DeleteFunc(n.Calls, func(call *plan.WindowCall) bool { return !needed[call.Output] })
		if len(n.Calls) == 0 {
			return prune(n.Input, needed)
		}
		n.Input = narrow(n.Input, alsoUses(needed, n))
		n.Keep = needed.Only(n.Input.Output())
	case *plan.Join:
		uses := alsoUses(needed, n)
		n.Left, n.Right = prune(n.Left, uses), narrow(n.Right, uses)
		n.Columns = needed.Only(slices.Concat(n.Left.Output(), n.Right.Output()))
	case *plan.SetOp:
		if n.Operator != plan.Union {
			needed = plan.SetOf(n.Columns)
		}
		for i, branch := range n.Branches {
			n.Branches[i] = pruneTo(branch, pick(branch.Output(), n.Columns, needed))
		}
		n.Columns = needed.Only(n.Columns)
	case *plan.Recursive:
		n.Seed, n.Step = pruneTo(n.Seed, n.Seed.Output()), pruneTo(n.Step, n.Step.Output())
	case *plan.With:
		n.Definition, n.Input = pruneTo(n.Definition, n.Definition.Output()), prune(n.Input, needed)
	case *plan.Modify:
		n.Input = narrow(n.Input, withTarget(alsoUses(needed, n), n.RowID, n.Old))
		n.Keep = needed.Only(n.Input.Output())
	case *plan.Lock:
		n.Input = narrow(n.Input, withTarget(alsoUses(needed, n), n.RowID, n.Old))
	case *plan.Sort, *plan.Lookup, *plan.ProjectSet:
		input := n.Inputs()[0]
		*input = narrow(*input, alsoUses(needed, n))
	default:
		input := n.Inputs()[0]
		*input = prune(*input, alsoUses(needed, n))
	}
	return node
}

func withTarget(needed plan.ColumnSet, rowID *plan.Column, old []*plan.Column) plan.ColumnSet {
	if rowID != nil {
		needed[rowID] = true
		maps.Copy(needed, plan.SetOf(old))
	}
	return needed
}
