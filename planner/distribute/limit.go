package distribute

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// limit has each task send only as many rows as the server's Limit can take.
func (d *distributor) limit(n *plan.Limit) fragment {
	sort, sorted := n.Input.(*plan.Sort)
	if !sorted {
		return d.limitUnsorted(n, d.cut(n.Input))
	}
	in := d.cut(sort.Input)
	if early := d.earlyLimit(n); in.spread && early != nil && d.CanSend(sort) {
		early.Input = withInputs(sort, in.node)
		in = fragment{node: early, spread: true}
	}
	return d.onServer(n, d.onServer(sort, in))
}

func (d *distributor) limitUnsorted(n *plan.Limit, in fragment) fragment {
	early := d.earlyLimit(n)
	switch {
	case !in.spread || early == nil || n.Ties != nil:
	case in.streams && !in.filters && !d.Eager: // The server is likely to be done before a job has started.
		in = fragment{node: in.original}
	default:
		early.Input = in.node
		in = fragment{node: early, spread: true}
	}
	return d.onServer(n, in)
}

// earlyLimit returns a Limit, with no input yet, of all the rows that n skips or yields, or else nil.
func (d *distributor) earlyLimit(n *plan.Limit) *plan.Limit {
	const most = 1 << 40
	if n.Count == nil {
		return nil
	}
	var total int64
	for _, e := range []plan.Expr{n.Count, n.Offset} {
		if e == nil {
			continue
		}
		value, ok := d.integer(e)
		if !ok || value < 0 || value > most {
			return nil
		}
		total += value
	}
	return &plan.Limit{Count: plan.Int(types.Int8, total), Ties: n.Ties}
}

// integer returns the value of an integer that is known, and not NULL.
func (env Environment) integer(e plan.Expr) (int64, bool) {
	value := env.Constant(plan.Unwrap(e))
	if value == nil || value.IsNull(0) {
		return 0, false
	}
	return value.Ints[0], true
}

// distinct places DISTINCT ON. The server sorts what is left once more, as the query counts on that order.
func (d *distributor) distinct(n *plan.Distinct) fragment {
	sort, sorted := n.Input.(*plan.Sort)
	if !sorted {
		return d.onServer(n, d.cut(n.Input))
	}
	in := d.cut(sort.Input)
	if !in.spread || !d.CanSend(n) || !d.CanSend(sort) {
		return d.onServer(n, d.onServer(sort, in))
	}
	firsts := withInputs(n, withInputs(sort, d.together(in, n.Keys).node))
	return d.onServer(sort, fragment{node: firsts, spread: true})
}
