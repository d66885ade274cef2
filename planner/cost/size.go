package cost

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// unknownSet is the number of rows that a function, or a round of a recursion, is taken to yield.
const unknownSet = 100

// LargestInput returns the size of the largest relation that a plan or its subqueries read.
// It needs no statistics, and so tells whether they are worth consulting.
func LargestInput(root plan.Node) float64 {
	largest := 0.0
	plan.EachNode(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Scan:
			largest = max(largest, float64(n.Table.Rows))
		case *plan.Values:
			largest = max(largest, float64(len(n.Rows)))
		case *plan.FunctionScan:
			largest = max(largest, setRows(n.Calls[0].Expr))
		}
	})
	return largest
}

// setRows returns the number of rows that a call in FROM or in a select list yields.
func setRows(e plan.Expr) float64 {
	if !plan.ReturnsSet(e) {
		return 1
	}
	call := e.(*plan.Call)
	if !call.Function.CountsUp {
		return unknownSet
	}
	first, firstKnown := integer(call.Args[0])
	last, lastKnown := integer(call.Args[1])
	if !firstKnown || !lastKnown {
		return unknownSet
	}
	return max(last-first+1, 0)
}

// integer returns the value of a constant of the Int kind. e may be nil.
func integer(e plan.Expr) (value float64, ok bool) {
	if e == nil {
		return 0, false
	}
	constant, ok := plan.Unwrap(e).(*plan.Const)
	if !ok || constant.Value.Kind != vector.Int || constant.Value.IsNull(0) {
		return 0, false
	}
	return float64(constant.Value.Ints[0]), true
}
