package exec

import (
	"hash/maphash"
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// aggregation runs a plan.Aggregate. Its input is first flattened to the values of the keys
// followed by those of each call, so that rows can be spilled and fed again with no expressions.
type aggregation struct {
	*scope
	node  *plan.Aggregate
	stats *flow.Stats
	calls []callLayout
	// flat are the types of the flattened input.
	flat []*types.Type
	out  *spool
}

// callLayout says where a call's values are in the flattened input.
type callLayout struct {
	*plan.Invocation
	// args is the position of the first argument; the sort keys follow the arguments.
	args int
	// filter is the position of the FILTER condition, or -1.
	filter int
}

// sorts reports whether the call must see its rows sorted.
func (c callLayout) sorts() bool { return c.Distinct || len(c.OrderBy) > 0 }

func (x *scope) aggregate(n *plan.Aggregate, in *flow.Source) (*flow.Source, error) {
	a := &aggregation{scope: x, node: n, stats: x.stats(n)}
	a.out = x.newSpool(a.stats)
	in = a.flatten(in)
	sets := n.Sets
	if sets == nil {
		sets = [][]int{make([]int, len(n.Keys))}
		for i := range n.Keys {
			sets[0][i] = i
		}
	}
	return a.out.handOver(a.run(in, sets, a.workersFor(in), 0))
}

// flatten evaluates the filters, and then everything else, so that an argument is never computed
// for a row that its filter rejects.
func (a *aggregation) flatten(in *flow.Source) *flow.Source {
	columns := slices.Clip(a.node.Input.Output())
	input, withFilters, flat := columns, plan.Exprs(columns), plan.ItemExprs(a.node.Keys)
	for _, call := range a.node.Calls {
		layout := callLayout{Invocation: call, args: len(flat), filter: -1}
		flat = slices.Concat(flat, call.Args, plan.KeyExprs(call.OrderBy))
		if call.Filter != nil {
			passes := plan.NewColumn("", call.Filter)
			columns, withFilters = append(columns, passes), append(withFilters, call.Filter)
			for i, e := range flat[layout.args:] {
				if plan.CanFail(e) {
					flat[layout.args+i] = &plan.Case{Operation: plan.Op(e.Type(), passes, e, plan.Null(e.Type()))}
				}
			}
			layout.filter, flat = len(flat), append(flat, passes)
		}
		a.calls = append(a.calls, layout)
	}
	if len(columns) > len(input) {
		in = a.project(in, input, withFilters)
	}
	a.flat = plan.TypesOf(flat)
	return a.project(in, columns, flat)
}

// reorderRows is the size from which sums of floats may be split among workers, as PostgreSQL's
// parallel plans split them. Below it they are added in order, and equal PostgreSQL's to the bit.
const reorderRows = 1 << 18

func (a *aggregation) workersFor(in *flow.Source) int {
	large := in.Rows > reorderRows || in.Rows == flow.UnknownRows && plan.Estimate(a.node.Input) > reorderRows/4
	for _, call := range a.calls {
		if aggregate := call.Function.Aggregate; call.sorts() || aggregate.Collects || !aggregate.OrderFree && !large {
			return 1
		}
	}
	return a.Query.WorkersFor(in)
}

// run groups in, which it closes, by each of sets. depth counts how often the rows were spilled.
func (a *aggregation) run(in *flow.Source, sets [][]int, workers, depth int) error {
	seed := maphash.MakeSeed()
	partial := make([][]*groups, workers)
	for worker := range partial {
		for _, set := range sets {
			g := a.newGroups(set, seed, depth < maxDivisions)
			defer g.close()
			partial[worker] = append(partial[worker], g)
		}
	}
	err := a.Query.Drain(in, workers, func(worker int) flow.Emit {
		return func(b *vector.Batch) error {
			for _, g := range partial[worker] {
				if err := g.add(b); err != nil {
					return err
				}
			}
			return nil
		}
	})
	in.Close()
	for i := 0; err == nil && i < len(sets); i++ {
		parts := make([]*groups, workers)
		for worker := range parts {
			parts[worker] = partial[worker][i]
		}
		err = a.finish(parts, depth)
	}
	return err
}

// finish merges what the workers made of one grouping set, emits it, and then groups what they spilled.
func (a *aggregation) finish(parts []*groups, depth int) error {
	g := parts[0]
	if len(parts) > 1 && slices.ContainsFunc(parts, func(part *groups) bool { return part.spilled != nil }) {
		return a.finishSpilled(parts, depth)
	}
	for _, other := range parts[1:] {
		if err := g.merge(other); err != nil {
			return err
		}
	}
	return a.emitAndRecurse(g, depth)
}

// finishSpilled is finish where one worker may have spilled rows of a group that another holds.
func (a *aggregation) finishSpilled(parts []*groups, depth int) error {
	g := parts[0]
	var spilled []*divider
	for _, part := range parts {
		if part.spilled != nil {
			defer part.spilled.close()
			spilled, part.spilled = append(spilled, part.spilled), nil
		}
		if part != g {
			if err := g.merge(part); err != nil {
				return err
			}
		}
	}
	g.full = true
	for _, pieces := range spilled {
		for _, piece := range pieces.pieces {
			source, err := piece.handOver(nil)
			if err == nil {
				err = a.consume(g.withoutKeys(source), g.add)
			}
			if err != nil {
				return err
			}
		}
	}
	return a.emitAndRecurse(g, depth)
}

func (a *aggregation) emitAndRecurse(g *groups, depth int) error {
	if err := g.emit(a.out.add); err != nil || g.spilled == nil {
		return err
	}
	for _, piece := range g.spilled.pieces {
		source, err := piece.handOver(nil)
		if err == nil {
			err = a.run(g.withoutKeys(source), [][]int{g.set}, 1, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
