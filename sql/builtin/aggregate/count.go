package aggregate

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

var countRules = rules[int64]{
	add:    func(count *int64, _ []*vector.Vector, _ int) error { *count++; return nil },
	merge:  func(count, from *int64) error { *count += *from; return nil },
	result: func(count *int64, out *vector.Vector) error { return intOrNull(out, *count, true) },
}

func registerCounts(r *function.Registry) {
	newCounts := func(*function.AggregateCall) function.States { return &counts{states[int64]{rules: countRules}} }
	define(r, "count", types.Int8, newCounts).OrderFree = true
	define(r, "count", types.Int8, newCounts, types.Any).OrderFree = true
	define(r, "regr_count", types.Int8, countRules.newStates, types.Float8, types.Float8).OrderFree = true
}

// counts serves count(*), which has no argument, and count(x).
type counts struct{ states[int64] }

func (c *counts) Add(slots []int32, args []*vector.Vector) error {
	counts := c.slots
	if len(args) == 0 || !args[0].MayHaveNulls() {
		for _, slot := range slots {
			counts[slot]++
		}
		return nil
	}
	for row, isNull := range args[0].Nulls[:len(slots)] {
		counts[slots[row]] += oneIf(!isNull)
	}
	return nil
}

func (c *counts) AddRange(slot int, args []*vector.Vector, lo, hi int) error {
	count := int64(hi - lo)
	if len(args) > 0 && args[0].MayHaveNulls() {
		for _, isNull := range args[0].Nulls[lo:hi] {
			count -= oneIf(isNull)
		}
	}
	c.slots[slot] += count
	return nil
}

func (c *counts) Merge(slot int, from function.States, fromSlot int) error {
	c.slots[slot] += from.(*counts).slots[fromSlot]
	return nil
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
