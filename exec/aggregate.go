package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// aggregation runs a plan.Aggregate. Its input is first flattened to the values of the keys
// followed by those of each call, so that rows can be spilled and fed again with no expressions.
//
// Each worker groups one range of the input by itself (groups.go). The groups that several have are
// then found and merged by all workers (merge.go). Groups come out in the order of their first rows.
// Where nearly every row has a key of its own, the rows are sorted instead (sortgroup.go).
// So are those of calls that collect more than fits into memory (collecting.go).
type aggregation struct {
	*scope
	node  *plan.Aggregate
	stats *flow.Stats
	calls []callLayout
	// flat are the types of the flattened input.
	flat []*types.Type
	// originals has, for each of its columns, the first that has the same values.
	originals []int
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
	in = Copyable(a.flatten(in))
	all := make([]int, len(n.Keys))
	for i := range all {
		all[i] = i
	}
	if a.maySort(in) {
		same, varied, err := a.trial(in)
		if err != nil {
			return nil, err
		}
		if varied {
			return a.groupBySort(same, all)
		}
		in = same
	}
	mergeable := a.isMergeable(in)
	workers := 1
	if mergeable {
		workers = x.Query.WorkersFor(in)
	}
	sets := n.Sets
	if sets == nil {
		sets = [][]int{all}
	}
	if a.mayOutgrowMemory() {
		return a.groupCollecting(in, sets, workers)
	}
	hasAll := slices.ContainsFunc(sets, func(set []int) bool { return isSubset(all, set) })
	if n.Sets != nil && hasAll && mergeable && !slices.ContainsFunc(a.calls, callLayout.sorts) {
		return a.rollUp(in, all, workers)
	}
	return a.groupBy(in, sets, workers, 0)
}

// flatten evaluates the filters, and then everything else, so that an argument is never computed
// for a row that its filter rejects.
func (a *aggregation) flatten(in *flow.Source) *flow.Source {
	input := a.node.Input.Output()
	items := plan.PassOn(input)
	flat := plan.ItemExprs(a.node.Keys)
	for _, call := range a.node.Calls {
		layout := callLayout{Invocation: call, args: len(flat), filter: -1}
		flat = slices.Concat(flat, call.Args, plan.KeyExprs(call.OrderBy))
		if call.Filter != nil {
			passes := plan.NewColumn("", call.Filter)
			items = append(items, plan.Item{Column: passes, Expr: call.Filter})
			for i, e := range flat[layout.args:] {
				if plan.CanFail(e) {
					flat[layout.args+i] = &plan.Case{Operation: plan.Op(e.Type(), passes, e, plan.Null(e.Type()))}
				}
			}
			layout.filter, flat = len(flat), append(flat, passes)
		}
		a.calls = append(a.calls, layout)
	}
	a.flat, a.originals = plan.TypesOf(flat), originalsOf(flat)
	in = a.project(in, input, plan.ItemExprs(items))
	input = plan.ItemColumns(items)
	if in.Rows != flow.UnknownRows && in.Rows < vector.BatchRows {
		return a.project(in, input, flat)
	}
	shared, flat := eval.ShareCommon(flat)
	items = append(plan.PassOn(input), shared...)
	return a.project(a.project(in, input, plan.ItemExprs(items)), plan.ItemColumns(items), flat)
}

// originalsOf finds the columns that are listed again, as a price is in the four aggregates of a bar.
func originalsOf(list []plan.Expr) []int {
	originals := make([]int, len(list))
	for i, e := range list {
		originals[i] = i
		if _, isColumn := e.(*plan.Column); isColumn {
			originals[i] = slices.Index(list, e)
		}
	}
	return originals
}

// reorderRows is the size from which sums of floats may be split among workers, as PostgreSQL's
// parallel plans split them. Below it they are added in order, and equal PostgreSQL's to the bit.
const reorderRows = 1 << 18

// isMergeable reports whether the calls may be computed on parts of the rows, and then merged.
func (a *aggregation) isMergeable(in *flow.Source) bool {
	for _, call := range a.calls {
		aggregate := call.Function.Aggregate
		if call.sorts() || aggregate.OrderFree {
			continue
		}
		large := in.Rows > reorderRows || in.Rows == flow.UnknownRows && cost.LargestInput(a.node.Input) > reorderRows
		if aggregate.Collects || aggregate.Unmergeable || !large {
			return false
		}
	}
	return true
}

// groupBy groups in, which it closes, by each of sets. depth counts how often the rows were spilled.
func (a *aggregation) groupBy(in *flow.Source, sets [][]int, workers, depth int) (*flow.Source, error) {
	partial, err := a.groupRanges(in, sets, workers, depth)
	var results []*flow.Source
	for _, parts := range partial {
		if err != nil {
			parts.close()
			continue
		}
		var result *flow.Source
		result, err = a.finish(parts, depth)
		if err == nil {
			results = append(results, result)
		}
	}
	return concatenateUnless(results, err)
}

// concatenateUnless is concatenate, but closes the sources if there was an error.
func concatenateUnless(sources []*flow.Source, err error) (*flow.Source, error) {
	all := concatenate(sources)
	if err != nil {
		all.Close()
		return nil, err
	}
	return all, nil
}

// groupRanges reads in, and closes it. It returns, for each set, the groups of each range, also after an error.
func (a *aggregation) groupRanges(in *flow.Source, sets [][]int, ranges, depth int) ([]partialGroups, error) {
	defer in.Close()
	partial := make([]partialGroups, len(sets))
	for i, set := range sets {
		for range ranges {
			partial[i] = append(partial[i], a.newGroups(set, depth))
		}
	}
	return partial, a.Query.Drain(in, ranges, func(index int) flow.Emit {
		return func(b *vector.Batch) error {
			for _, parts := range partial {
				if err := parts[index].add(b); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// finish turns the groups of one set, which it takes over, into rows.
func (a *aggregation) finish(parts partialGroups, depth int) (*flow.Source, error) {
	rest := parts.spilled()
	merged, err := a.merge(parts)
	if rest == nil {
		if err == nil {
			err = merged.addSorted()
		}
		if err != nil {
			merged.close()
			return nil, err
		}
		return alsoReleasing(merged.source(), merged.close), nil
	}
	out := a.newSpool(a.stats)
	if err == nil {
		err = a.finishSpilled(merged, rest, depth, out.add)
	}
	merged.close()
	return out.handOver(err)
}

// finishSpilled emits the groups that are in memory, gives that back, and then groups the spilled rows.
func (a *aggregation) finishSpilled(merged *mergedGroups, rest spilled, depth int, emit flow.Emit) error {
	if err := rest.flush(); err != nil {
		return err
	}
	// One worker may have spilled rows of a group that another holds.
	if len(merged.parts) > 1 {
		unknown := spilled{a.newPartitioner(merged.parts[0].key, depth, a.stats)}
		defer unknown.close()
		for i := range fanOut {
			err := a.consume(rest.take(i), func(b *vector.Batch) error { return merged.addKnown(b, unknown[0].add) })
			if err != nil {
				return err
			}
		}
		if err := unknown.flush(); err != nil {
			return err
		}
		rest = unknown
	}
	if err := merged.addSorted(); err != nil {
		return err
	}
	if err := a.consume(merged.source(), emit); err != nil {
		return err
	}
	merged.release()
	for i := range fanOut {
		rows, err := a.groupBy(rest.take(i), [][]int{merged.set}, 1, depth+1)
		if err == nil {
			err = a.consume(rows, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
