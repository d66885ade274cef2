// Package windowexec evaluates SQL window functions over sorted columns, with PostgreSQL 18's
// answers and at a cost that does not grow with the width of a frame.
//
// Describe a [Window], and give [Evaluate] a batch that is sorted by its partition and order keys.
// For input that is large, or not in memory, or to use several cores, [Compile] the window, and
// let each goroutine's [Worker] take blocks of a prepared [Input].
//
// The batch may hold any number of partitions, of any size. A partition is read a block at a time,
// so it need not fit in memory. Only DISTINCT, ordered and collecting aggregates hold a few frames'
// worth of rows.
//
// Floats in running and whole-partition frames, and in frames of up to 32 rows, are added in row
// order, as PostgreSQL adds them. In other frames they may associate differently, in a way that
// depends only on their positions in the partition and on [Window.RowBytes], and they are never subtracted.
package windowexec

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Window is some calls over one order of rows.
type Window struct {
	// Partition and Order are the keys by which the input is sorted.
	Partition []Operand
	Order     []Key
	Calls     []Call

	Strategy Strategy
	// Top, if set, says that only some rows will be used, so that the others raise no errors.
	Top *Top
	// RowBytes is the average length of the text in a row, if known. Wide rows are read in lower blocks.
	RowBytes int
	// Env has the time zone in which RANGE counts days and months. Nil means UTC.
	Env *types.Env
	// Fault returns the error that a code stands for. See [Operand.Failing].
	Fault func(code int64) error
}

// Operand is a column of the input, or a constant. The zero Operand is absent.
type Operand struct{ op block.Operand }

// Column returns the operand that reads a column of the input.
func Column(index int, t *types.Type) Operand { return Operand{block.Operand{Column: index, Type: t}} }

// Constant returns the operand whose value is always the first row of v.
func Constant(v *vector.Vector, t *types.Type) Operand {
	return Operand{block.Operand{Constant: v, Type: t}}
}

// Failing returns an argument or filter that could not be computed on some rows. On those, the
// integer column codes is not NULL, and its error is raised if, and only if, a call uses the row.
func (o Operand) Failing(codes int) Operand {
	o.op.Faults = &block.Operand{Column: codes, Type: types.Int8}
	return o
}

// Key is one key of an order.
type Key struct {
	Operand
	vector.Direction
}

// Call is one call of a window function or an aggregate.
type Call struct {
	// Function is the name in SQL. Arguments must have the types that PostgreSQL would cast them to.
	Function string
	// Args of an ordered-set aggregate are its direct arguments, and then the operands of OrderBy.
	Args        []Operand
	IgnoreNulls bool

	// Filter and Distinct are for aggregates. A window function with an OrderBy looks at its frame in that order.
	Filter   Operand
	Distinct bool
	OrderBy  []Key

	// IgnoredKeys is how many of the last order keys play no part in this call's peers.
	IgnoredKeys int
	// Frame is nil for SQL's default, which ends with the current row's last peer.
	Frame *Frame

	// Aggregate and Result are for the server, which has resolved the call already.
	// They are not a part of the API.
	Aggregate *function.Aggregate
	Result    *types.Type
}

// Top is the rows where one call, which must be a rank, is at most K.
type Top struct {
	Call int
	K    int64
}

// Frame is a frame clause.
type Frame struct {
	Mode       Mode
	Start, End Bound
	Exclusion  Exclusion
}

// Mode is the unit in which a frame's offsets count.
type Mode uint8

// The modes.
const (
	Range  = Mode(frame.Range)
	Rows   = Mode(frame.Rows)
	Groups = Mode(frame.Groups)
)

// Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// Offset is set for Preceding and Following, and may be a column. It is an integer for Rows and
	// Groups. For Range it is of the order key's kind, or an interval for a date or a time.
	Offset Operand
}

// BoundKind places one end of a frame.
type BoundKind uint8

// The bounds, in the order of the rows.
const (
	UnboundedPreceding = BoundKind(frame.UnboundedPreceding)
	Preceding          = BoundKind(frame.Preceding)
	CurrentRow         = BoundKind(frame.CurrentRow)
	Following          = BoundKind(frame.Following)
	UnboundedFollowing = BoundKind(frame.UnboundedFollowing)
)

// Exclusion is a frame's EXCLUDE clause.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNothing    = Exclusion(frame.ExcludeNothing)
	ExcludeCurrentRow = Exclusion(frame.ExcludeCurrentRow)
	ExcludeGroup      = Exclusion(frame.ExcludeGroup)
	ExcludeTies       = Exclusion(frame.ExcludeTies)
)

// Strategy forces a way to evaluate aggregates, wherever it applies.
type Strategy uint8

// The strategies.
const (
	// Auto takes the cheapest algorithm for each call.
	Auto Strategy = iota
	// SegmentTree evaluates every mergeable aggregate in O(log n) a row.
	SegmentTree
	// Naive recomputes each frame, in O(w) a row.
	Naive
)
