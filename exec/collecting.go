package exec

import (
	"slices"
	"sync/atomic"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// The state of an aggregate such as string_agg grows with its rows, so spilling the rows of new groups
// does not bound it: the groups that are held go on growing. The rows are therefore put aside and
// measured first. If their states would not fit together, they are sorted by key, and a bucket of groups
// at a time is made, handed on and dropped.

// stateBytesPerByte allows for the room that a growing state keeps, and for the copy that growing takes.
const stateBytesPerByte = 3

func (c callLayout) collects() bool { return c.Function.Aggregate.Collects }

// groupCollecting is groupBy for calls of which some collect their rows. It takes over in.
func (a *aggregation) groupCollecting(in *flow.Source, sets [][]int, workers int) (*flow.Source, error) {
	var collected atomic.Int64
	rows, err := a.spoolAll(in.Through(func() flow.Stage {
		return func(b *vector.Batch, emit flow.Emit) error {
			collected.Add(int64(a.collectedBytes(b)))
			return emit(b)
		}
	}), a.stats)
	if err != nil {
		return nil, err
	}
	all := alsoReleasing(rows.source(), rows.close)
	switch {
	case a.hasRoomFor(stateBytesPerByte * len(sets) * int(collected.Load())):
		return a.groupBy(all, sets, workers, 0)
	case len(sets) == 1:
		return a.groupOneAtATime(all, sets[0])
	}
	defer rows.close()
	out := a.newSpool(a.stats)
	for _, set := range sets {
		var groups *flow.Source
		groups, err = a.groupOneAtATime(rows.source(), set)
		if err == nil {
			err = a.consume(groups, out.add)
		}
		if err != nil {
			break
		}
	}
	return out.handOver(err)
}

func (a *aggregation) groupOneAtATime(in *flow.Source, set []int) (*flow.Source, error) {
	if len(set) == 0 {
		return a.groupBy(in, [][]int{set}, 1, 0)
	}
	return a.groupBySort(in, set)
}

// collectedBytes estimates what the states keep of a batch of the flattened input.
func (a *aggregation) collectedBytes(b *vector.Batch) int {
	const wordBytes = 8
	total := 0
	for _, call := range a.calls {
		if !call.collects() {
			continue
		}
		for _, arg := range b.Columns[call.args:][:len(call.Args)] {
			total += wordBytes*b.Rows + arg.VariableBytes(0, b.Rows)
		}
	}
	return total
}

// mayOutgrowMemory reports whether the aggregation has groups whose states grow with their rows.
func (a *aggregation) mayOutgrowMemory() bool {
	return len(a.node.Keys) > 0 && slices.ContainsFunc(a.calls, callLayout.collects)
}
