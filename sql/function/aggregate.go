package function

import (
	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Aggregate describes an aggregate once, for both grouping and window frames.
type Aggregate struct {
	NewStates func(call *AggregateCall) States
	// NewRunningStates is set if adding a row costs much less than sorting it.
	NewRunningStates func() RunningStates

	Kind AggregateKind
	// Spread is set for a variance or a standard deviation, and Regression for a statistic of pairs.
	Spread     *moments.Spread
	Regression moments.Regression
	// Idempotent promises that a repeated value changes nothing.
	Idempotent bool
	// OrderFree promises the same result, to the byte, for any order of the rows.
	OrderFree bool
	// Collects says that a state grows with its rows (array_agg), so merging is not O(1).
	Collects bool
	// SkipsNulls promises, of one that Collects, that a row whose first argument is NULL changes nothing.
	SkipsNulls bool

	// Stepwise marks a user's aggregate, whose result may show each step that was taken. It is Unmergeable
	// if its States can be merged only into empty ones. NewMovingStates is set if it has an inverse.
	Stepwise, Unmergeable bool
	NewMovingStates       func() MovingStates

	// WithinGroup marks an ordered-set aggregate. The first DirectArgs of its Args stand before
	// WITHIN GROUP, and are the same on all rows of a group. Rows are added in sorted order.
	WithinGroup bool
	DirectArgs  int
	// Hypothetical marks rank and its relatives, which take one direct argument for each sort key.
	Hypothetical bool
}

// AggregateCall is what an aggregate knows of its call site.
type AggregateCall struct {
	Env      *types.Env
	ArgTypes []*types.Type
	Result   *types.Type
	// Order is the direction of each WITHIN GROUP key.
	Order []vector.Direction
	// Buffers grows the states of an aggregate that Collects. It may be nil.
	Buffers *overflow.Buffers
}

// States is a column of running states of one aggregate, addressed by slot: a slot for each
// group, or for each node of a tree over a frame. States deal with NULL arguments themselves,
// and keep no reference to the vectors that they are given.
type States interface {
	// Grow adds empty states until there are n.
	Grow(n int)
	// Clear empties one state.
	Clear(slot int)
	// Add adds row i of args to the state slots[i], for each i in order.
	Add(slots []int32, args []*vector.Vector) error
	// AddRange adds rows [lo, hi) of args, in order, to one state.
	AddRange(slot int, args []*vector.Vector, lo, hi int) error
	// Merge adds the rows behind another state, as if they came after those already added.
	// from belongs to the same call and may be the receiver; its state is only read.
	Merge(slot int, from States, fromSlot int) error
	// Result appends the aggregate's value to out. The state stays usable.
	Result(slot int, out *vector.Vector) error
	// Footprint estimates the bytes held, in constant time.
	Footprint() int
}

// PlainStates can tell whether their slots are independent.
type PlainStates interface {
	States
	// IsPlain reports whether Merge changes nothing but its slot, so that workers may merge into different ones at once.
	IsPlain() bool
}

// RunningStates is a column of states that give a result after each row, and are never merged.
type RunningStates interface {
	// Grow adds empty states until there are n.
	Grow(n int)
	// Run adds row i of args to the state slots[i], for each i in order, and resets out to the results after each.
	Run(slots []int32, args []*vector.Vector, out *vector.Vector) error
	// Clone returns a copy that shares nothing.
	Clone() RunningStates
	// Footprint estimates the bytes held, in constant time.
	Footprint() int
}

// MovingStates can also give up the rows that leave a frame.
type MovingStates interface {
	States
	// Remove takes out of a state the row that was added first. If it cannot, the state must be rebuilt.
	Remove(slot int, args []*vector.Vector, row int) (ok bool, err error)
}
