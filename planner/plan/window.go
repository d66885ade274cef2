package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// FrameMode is the unit in which a frame's offsets count.
type FrameMode uint8

// The modes.
const (
	Range FrameMode = iota
	Rows
	Groups
)

func (m FrameMode) String() string { return [...]string{"RANGE", "ROWS", "GROUPS"}[m] }

// BoundKind places one end of a frame.
type BoundKind uint8

// The bounds, in the order of the rows.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

func (k BoundKind) String() string {
	return [...]string{"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING", "UNBOUNDED FOLLOWING"}[k]
}

// Exclusion is a frame's EXCLUDE clause.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNothing Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

func (e Exclusion) String() string {
	return [...]string{"NO OTHERS", "CURRENT ROW", "GROUP", "TIES"}[e]
}

// Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// Offset is set for Preceding and Following. It is a bigint for ROWS and GROUPS. For RANGE it is
	// an integer for an integer key, a double precision for a float, a numeric for a numeric, and
	// an interval for any date or time. Nothing has checked its value.
	Offset Expr
	// PerRow says that Offset reads the row. Otherwise it is evaluated once, with no input.
	PerRow bool
}

// Frame is a frame clause.
type Frame struct {
	Mode       FrameMode
	Start, End Bound
	Exclusion  Exclusion
}

// DefaultFrame is the frame of a window that names none.
var DefaultFrame = Frame{Mode: Range, End: Bound{Kind: CurrentRow}}

// Same reports whether two frames are written the same way.
func (f Frame) Same(other Frame) bool {
	return f.Mode == other.Mode && f.Exclusion == other.Exclusion &&
		f.Start.Kind == other.Start.Kind && Equal(f.Start.Offset, other.Start.Offset) &&
		f.End.Kind == other.End.Kind && Equal(f.End.Offset, other.End.Offset)
}

// WindowCall is one call in a Window. Its expressions are over the Window's input.
// An argument's error on a row must be raised only if some frame uses that row.
type WindowCall struct {
	Invocation
	IgnoreNulls bool
	// OrderKeys is how many of the Window's Order keys this call sees; they decide its peers.
	OrderKeys int
	Frame     Frame
}

// Exprs lists the expressions of the call.
func (c *WindowCall) Exprs() []*Expr {
	return append(c.Invocation.Exprs(), &c.Frame.Start.Offset, &c.Frame.End.Offset)
}

// TopK says that only the rows where one ranking call is at most K are wanted.
// A Filter above applies the condition exactly, so a Window may yield more.
type TopK struct {
	// Call is row_number, rank or dense_rank.
	Call *WindowCall
	// LooksBeyond says that some call may read the other rows, so they cannot be dropped early.
	// An error that only they would raise is still not raised.
	LooksBeyond bool
	// K is an integer that reads no column. It may be NULL or negative, which keeps no row.
	K Expr
}

// Window sorts its input once, as a Sort does, by Partition and then Order, and evaluates Calls.
// It yields Keep and then a column for each call, in that order of rows.
//
// The executor runs it with
//
//	window.Open(ctx *eval.Context, node *Window, in *flow.Source, strategy string, stats *flow.Stats) (*flow.Source, error)
//
// which takes over in, and EXPLAIN names each call's strategy with
//
//	window.Strategy(node *Window, call *WindowCall, strategy string) string
type Window struct {
	Unary
	// Partition and Order are columns of the input. A column may appear more than once.
	Partition, Order []SortKey
	Calls            []*WindowCall
	// Keep are the columns of the input that are passed on.
	Keep []*Column
	// Sorted is how many leading keys, of Partition and then Order, the input is already sorted by.
	Sorted int
	Top    *TopK
	// Unsorted says that the input may be read twice in place of being sorted. Rows then come in any order.
	Unsorted bool
	// Stable keeps rows that tie in the order of the input, however few there are.
	Stable bool
}

// Keys returns the whole sort order.
func (w *Window) Keys() []SortKey { return slices.Concat(w.Partition, w.Order) }

// Output implements Node.
func (w *Window) Output() []*Column {
	columns := slices.Clone(w.Keep)
	for _, call := range w.Calls {
		columns = append(columns, call.Output)
	}
	return columns
}

// Exprs implements Node.
func (w *Window) Exprs() []*Expr {
	list := append(keyPointers(w.Partition), keyPointers(w.Order)...)
	for _, call := range w.Calls {
		list = append(list, call.Exprs()...)
	}
	if w.Top != nil {
		list = append(list, &w.Top.K)
	}
	return list
}

// Defines implements Node.
func (w *Window) Defines() []*Column { return w.Output()[len(w.Keep):] }

// Prune implements Node.
func (w *Window) Prune(needed ColumnSet) Node {
	w.Calls = slices.DeleteFunc(w.Calls, func(call *WindowCall) bool { return !needed[call.Output] })
	if len(w.Calls) == 0 {
		return w.Input.Prune(needed)
	}
	w.Input = Narrow(w.Input, needed.With(w))
	w.Keep = needed.Only(w.Input.Output())
	return w
}

// Clone implements Node.
func (w *Window) Clone(r *Renaming) Node {
	clone := *w
	clone.Partition, clone.Order = slices.Clone(w.Partition), slices.Clone(w.Order)
	clone.Keep, clone.Calls = r.Columns(w.Keep), nil
	for _, call := range w.Calls {
		own := *call
		own.Invocation = call.clone(r)
		clone.Calls = append(clone.Calls, &own)
		if w.Top != nil && w.Top.Call == call {
			clone.Top = &TopK{Call: &own, LooksBeyond: w.Top.LooksBeyond, K: w.Top.K}
		}
	}
	return &clone
}

// Rounds reports whether the last bits of an aggregate's result depend on the order of its additions.
func (c *WindowCall) Rounds() bool {
	a := c.Function.Aggregate
	return c.Output.Of.Kind == vector.Float && !a.OrderFree && a.Kind != function.Min && a.Kind != function.Max
}
