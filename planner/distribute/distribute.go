// Package distribute decides which parts of a finished plan run in the tasks of a cluster, and puts
// exchanges between them. It is a part of the server, not an API.
//
// It works from the leaves up. The rows of a scan of files start out spread over the tasks. An operator
// stays with them if it can be sent and needs only the rows of one task, perhaps after an exchange.
// Otherwise the rows are gathered, and it runs on the server, as does all above it but a broadcast.
package distribute

import (
	"slices"

	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// Environment is what Plan is given besides a plan.
type Environment struct {
	Model     *cost.Model
	Functions *function.Registry
	Tasks     int
	// BroadcastBytes is the most that the rows of a broadcast may be expected to take.
	BroadcastBytes float64
	// Eager sends a scan to the cluster even if that spares the server nothing.
	Eager bool
	// CanSend reports whether a task could run a node, whatever its inputs are.
	CanSend func(plan.Node) bool
	// Constant returns the value of a literal or a parameter, and nil for any other expression.
	Constant func(plan.Expr) *vector.Vector
	// LargestShare estimates the share of a scan's rows that have the commonest value of some keys.
	LargestShare func(scan *plan.Scan, keys []plan.Expr) float64
}

// Plan returns a plan with the columns and the rows of root, which it does not change.
func Plan(root plan.Node, env Environment) plan.Node {
	env.Model.Estimate(root) // It learns of the results of WITH.
	d := &distributor{Environment: env, subplans: map[plan.Node]fragment{}}
	return d.gather(d.cut(root))
}

type distributor struct {
	Environment
	// subplans has the plans of the subqueries that have been cut.
	subplans map[plan.Node]fragment
}

// fragment is a part of a plan that has been cut.
type fragment struct {
	node plan.Node
	// original is the node that it was made of, if it yields the same rows. Estimates are of that.
	original plan.Node
	// spread says that the rows are in the tasks, and not on the server.
	spread bool
	// streams says that the tasks only scan, filter and project, and filters that they do filter.
	streams, filters bool
	// hashedBy, if set, are the keys of the hash that decides which task has a row.
	hashedBy []plan.Expr
}

func over(input plan.Node) plan.Unary { return plan.Unary{Input: input} }

func (d *distributor) cut(node plan.Node) fragment {
	f := d.cutNode(node)
	f.original = node
	return f
}

func (d *distributor) cutNode(node plan.Node) fragment {
	switch n := node.(type) {
	case *plan.Scan:
		spread := n.Table.Kind == plan.External && d.CanSend(n)
		return fragment{node: n, spread: spread, streams: spread}
	case *plan.Filter:
		return d.filter(n, d.cut(n.Input))
	case *plan.Project, *plan.ProjectSet:
		return d.rowByRow(n, d.cut(*n.Inputs()[0]))
	case *plan.Aggregate:
		return d.aggregate(n, d.cut(n.Input))
	case *plan.Window:
		return d.window(n, d.cut(n.Input))
	case *plan.Match:
		return d.match(n, d.cut(n.Input))
	case *plan.Join:
		return d.join(n)
	case *plan.AsOfJoin:
		return d.join(n)
	case *plan.SetOp:
		return d.setOperation(n)
	case *plan.Limit:
		return d.limit(n)
	case *plan.Distinct:
		return d.distinct(n)
	case *plan.With:
		if !n.Result.Varies {
			return d.onServer(n, d.cut(n.Definition), d.cut(n.Input))
		}
	case *plan.Sort, *plan.GapFill, *plan.Modify, *plan.Lock:
		return d.onServer(n, d.cut(*n.Inputs()[0]))
	}
	return fragment{node: node} // A leaf, or something whose inputs may run many times.
}

// gather returns a node that yields the rows of f on the server.
func (d *distributor) gather(f fragment) plan.Node {
	switch {
	case !f.spread:
		return f.node
	case f.streams && !f.filters && !d.Eager && f.original != nil:
		return f.original
	}
	return &plan.Exchange{Unary: over(f.node), Kind: plan.Gather, Tasks: d.Tasks}
}

// onServer runs a node on the server, over some inputs.
func (d *distributor) onServer(n plan.Node, inputs ...fragment) fragment {
	gathered := make([]plan.Node, len(inputs))
	for i, input := range inputs {
		gathered[i] = d.gather(input)
	}
	clone := withInputs(n, gathered...)
	d.replaceSubqueries(clone, func(e *plan.Subquery, rows fragment) { e.Plan = d.gather(rows) })
	return fragment{node: clone}
}

// forTasks returns a copy of n in which subqueries are broadcast, and whether tasks can run that.
func (d *distributor) forTasks(n plan.Node) (plan.Node, bool) {
	clone := n.Clone(new(plan.Renaming))
	d.replaceSubqueries(clone, d.broadcastSubquery)
	return clone, d.CanSend(clone)
}

// replaceSubqueries lets change a copy of each subquery in n that runs once, and gives it the cut plan of that.
func (d *distributor) replaceSubqueries(n plan.Node, change func(*plan.Subquery, fragment)) {
	var replace func(plan.Expr) plan.Expr
	replace = func(e plan.Expr) plan.Expr {
		e = plan.MapOperands(e, replace)
		subquery, ok := e.(*plan.Subquery)
		if !ok || len(subquery.Outer) > 0 || subquery.Varies {
			return e
		}
		rows, known := d.subplans[subquery.Plan]
		if !known {
			rows = d.cut(subquery.Plan)
			d.subplans[subquery.Plan] = rows
		}
		changed := *subquery
		change(&changed, rows)
		return &changed
	}
	for _, e := range n.Exprs() {
		if plan.HasSubquery(*e) {
			*e = replace(*e)
		}
	}
}

// rowByRow places a node that looks at one row at a time.
func (d *distributor) rowByRow(n plan.Node, in fragment) fragment {
	if in.spread {
		sent, ok := d.forTasks(n)
		if ok {
			in.node, in.original = withInputs(sent, in.node), nil
			return in
		}
	}
	return d.onServer(n, in)
}

// filter keeps in the tasks those of the conditions that can be sent and cannot fail, if not all can be sent.
func (d *distributor) filter(n *plan.Filter, in fragment) fragment {
	f := d.rowByRow(n, in)
	if f.spread || !in.spread || plan.IsVolatile(n.Condition) {
		f.filters = f.spread
		return f
	}
	var early, late []plan.Expr
	for _, condition := range plan.Conjuncts(n.Condition) {
		if !plan.CanFail(condition) && d.CanSend(&plan.Filter{Unary: n.Unary, Condition: condition}) {
			early = append(early, condition)
		} else {
			late = append(late, condition)
		}
	}
	if early == nil || late == nil {
		return f
	}
	filtered := fragment{node: &plan.Filter{Unary: over(in.node), Condition: plan.Conjunction(early)}, spread: true}
	return d.onServer(&plan.Filter{Unary: n.Unary, Condition: plan.Conjunction(late)}, filtered)
}

// keepsTogether reports whether rows with equal keys are in the same task.
func (f fragment) keepsTogether(keys []plan.Expr) bool {
	return f.hashedBy != nil && !slices.ContainsFunc(f.hashedBy, func(e plan.Expr) bool { return indexOf(keys, e) < 0 })
}

func indexOf(list []plan.Expr, e plan.Expr) int {
	return slices.IndexFunc(list, func(other plan.Expr) bool { return plan.Equal(plan.Unwrap(other), plan.Unwrap(e)) })
}

// together returns f with rows of equal keys in the same task.
func (d *distributor) together(f fragment, keys []plan.Expr) fragment {
	if f.keepsTogether(keys) {
		return f
	}
	return d.byHash(f, keys)
}

// byHash takes rows that are spread, or that can be broadcast.
func (d *distributor) byHash(f fragment, keys []plan.Expr) fragment {
	if !f.spread {
		f.node = d.broadcast(f) // A stage that reads nothing else has only one task.
	}
	exchange := &plan.Exchange{Unary: over(f.node), Kind: plan.ByHash, Tasks: d.Tasks}
	for _, key := range keys {
		exchange.Keys = append(exchange.Keys, plan.SortKey{Expr: key})
	}
	return fragment{node: exchange, spread: true, hashedBy: keys}
}

// narrow drops the columns that are not needed, so that they do not travel.
func narrow(f fragment, needed plan.ColumnSet) fragment {
	if f.spread {
		f.node = plan.Exactly(f.node, needed.Only(f.node.Output()))
	}
	return f
}

// withInputs is plan.WithInputs, but the copy does not count on an order that an exchange has undone.
func withInputs(n plan.Node, inputs ...plan.Node) plan.Node {
	clone := plan.WithInputs(n, inputs...)
	if !slices.ContainsFunc(inputs, hasLostOrder) {
		return clone
	}
	switch c := clone.(type) {
	case *plan.Sort:
		c.Presorted = false
	case *plan.Window:
		c.Sorted = 0
	case *plan.Match:
		c.Sorted = 0
	case *plan.AsOfJoin:
		c.LeftSorted, c.RightSorted = false, false
	}
	return clone
}

// hasLostOrder reports whether rows that the optimizer took for sorted may not be so, where they are.
func hasLostOrder(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Sort, *plan.Match:
		return false
	case *plan.Window:
		return n.Unsorted
	case *plan.Filter, *plan.Project, *plan.GapFill, *plan.Limit, *plan.Distinct:
		return hasLostOrder(*n.Inputs()[0])
	}
	return plan.HasExchange(node)
}
