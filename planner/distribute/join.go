package distribute

import (
	"slices"

	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

func asJoin(n plan.Node) *plan.Join {
	if asOf, ok := n.(*plan.AsOfJoin); ok {
		return &asOf.Join
	}
	return n.(*plan.Join)
}

// join places a Join or an AsOfJoin. It broadcasts a small side, and otherwise hashes both by their keys.
func (d *distributor) join(original plan.Node) fragment {
	n := asJoin(original)
	left := d.cut(n.Left)
	if n.Lateral || n.Reuse {
		return d.onServer(original, left, fragment{node: n.Right})
	}
	right := d.cut(n.Right)
	if !left.spread && !right.spread {
		return d.onServer(original, left, right)
	}
	needed := plan.SetOf(n.Columns).With(n)
	left, right = narrow(left, needed), narrow(right, needed)
	sent, ok := d.forTasks(original)
	canHash := func(side fragment) bool { return side.spread || d.canBroadcast(side) }
	switch {
	case !ok:
	case left.spread && followsLeft(n.Kind) && d.canBroadcast(right):
		return fragment{node: withInputs(sent, left.node, d.broadcast(right)), spread: true, hashedBy: left.hashedBy}
	case right.spread && followsLeft(n.Kind.Mirrored()) && n.Range == nil && d.canBroadcast(left):
		return fragment{node: withInputs(sent, d.broadcast(left), right.node), spread: true, hashedBy: right.hashedBy}
	case len(n.Keys) > 0 && !n.NullAware && canHash(left) && canHash(right):
		return d.joinByHash(sent, left, right)
	}
	return d.onServer(original, left, right)
}

// followsLeft reports whether a join's output is just what it makes of each left row by itself.
func followsLeft(kind plan.JoinKind) bool { return kind.YieldsLeft() && !kind.KeepsRight() }

func (d *distributor) joinByHash(node plan.Node, left, right fragment) fragment {
	n := asJoin(node)
	leftKeys, rightKeys := plan.LeftKeys(n.Keys), plan.RightKeys(n.Keys)
	// partners returns the keys of the other side that a side's hash keys are compared with.
	partners := func(side fragment, own, other []plan.Expr) (keys []plan.Expr) {
		for _, key := range side.hashedBy {
			keys = append(keys, other[indexOf(own, key)])
		}
		return keys
	}
	hashed := func(side fragment, keys []plan.Expr) fragment {
		if plan.EqualLists(side.hashedBy, keys) {
			return side
		}
		return d.byHash(side, keys)
	}
	switch {
	case left.keepsTogether(leftKeys):
		right = hashed(right, partners(left, leftKeys, rightKeys))
	case right.keepsTogether(rightKeys):
		left = hashed(left, partners(right, rightKeys, leftKeys))
	default:
		left, right = d.byHash(left, leftKeys), d.byHash(right, rightKeys)
	}
	out := fragment{node: withInputs(node, left.node, right.node), spread: true}
	if followsLeft(n.Kind) {
		out.hashedBy = left.hashedBy
	} else if followsLeft(n.Kind.Mirrored()) {
		out.hashedBy = right.hashedBy
	}
	return out
}

// canBroadcast reports whether the rows of f are few, and can be computed ahead of their need.
func (d *distributor) canBroadcast(f fragment) bool {
	return d.isSmall(f.original, d.Model.Estimate(f.original).Rows) && d.canComputeEarly(f.original)
}

func (d *distributor) isSmall(n plan.Node, rows float64) bool {
	return max(rows, 1)*float64(max(d.Model.Width(n), 1)) <= d.BroadcastBytes
}

func (d *distributor) canComputeEarly(root plan.Node) bool {
	writes := false
	plan.EachNode(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Modify, *plan.Lock:
			writes = true
		case *plan.Scan:
			writes = writes || slices.Contains(n.Ordinals, plan.RowID)
		}
	})
	return !writes && plan.Invariant(root) && d.CanSend(&plan.Values{Columns: root.Output()})
}

// broadcast returns a node that yields all rows of f in every task.
func (d *distributor) broadcast(f fragment) plan.Node {
	return &plan.Exchange{Unary: over(d.gatherUnlessSmall(f)), Kind: plan.Broadcast, Tasks: d.Tasks}
}

// gatherUnlessSmall is gather, but has the server read small files itself, which spares a job.
func (d *distributor) gatherUnlessSmall(f fragment) plan.Node {
	if f.streams && d.isSmall(f.original, cost.LargestInput(f.original)) {
		return f.original
	}
	return d.gather(f)
}

// broadcastSubquery has the server run a subquery for the tasks, unless it may have many rows.
func (d *distributor) broadcastSubquery(e *plan.Subquery, rows fragment) {
	if !d.canComputeEarly(rows.original) {
		return
	}
	switch e.Kind {
	case plan.ExistsSubquery:
		rows = d.first(rows, 1)
	case plan.ScalarSubquery:
		rows = d.first(rows, 2) // A second row is an error.
	case plan.AnySubquery, plan.ArraySubquery:
		if !d.canBroadcast(rows) {
			return
		}
	}
	e.Query, e.Plan = nil, d.broadcast(rows)
}

func (d *distributor) first(rows fragment, count int64) fragment {
	return d.limitUnsorted(&plan.Limit{Count: plan.Int(types.Int8, count)}, rows)
}

// setOperation leaves the rows of a union where they are, and otherwise brings equal rows together.
func (d *distributor) setOperation(n *plan.SetOp) fragment {
	branches := make([]fragment, len(n.Branches))
	for i, branch := range n.Branches {
		branches[i] = d.cut(branch)
	}
	if !all(branches, func(f fragment) bool { return f.spread }) || !d.CanSend(n) {
		return d.onServer(n, branches...)
	}
	if n.Operator != plan.Union && len(n.Columns) == 0 {
		return d.onServer(n, branches...)
	}
	inputs := make([]plan.Node, len(branches))
	for i, branch := range branches {
		if n.Operator != plan.Union {
			branch = d.byHash(branch, plan.Exprs(branch.node.Output()))
		}
		inputs[i] = branch.node
	}
	return fragment{node: withInputs(n, inputs...), spread: true}
}
